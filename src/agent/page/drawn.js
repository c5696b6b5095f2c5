// Resolves once the document has loaded and has been drawn again.
async () => {
  if (document.readyState !== "complete") {
    await new Promise((resolve) => {
      addEventListener("load", resolve);
      setTimeout(resolve, 3000);
    });
  }
  await new Promise((resolve) => setTimeout(resolve));
  await new Promise(requestAnimationFrame);
  await new Promise(requestAnimationFrame);
  return null;
};
