// Lists the numbers that are broken over two lines, or cut by their card, a frame or the window, and
// the rows of leaderboards whose score or cost is not shown.
(async () => {
  document.querySelectorAll("details").forEach((fold) => (fold.open = true));
  await new Promise((resolve) => requestAnimationFrame(() => setTimeout(resolve)));
  const edges = new Map([[document.body, { left: 0, right: document.documentElement.clientWidth }]]);
  function edgesOf(element) {
    if (!edges.has(element)) {
      const [outer, own] = [edgesOf(element.parentElement), element.getBoundingClientRect()];
      const confines = element.matches(".card, td") || getComputedStyle(element).overflowX !== "visible";
      edges.set(element, confines ? { left: Math.max(outer.left, own.left), right: Math.min(outer.right, own.right) } : outer);
    }
    return edges.get(element);
  }
  const faults = [];
  const walker = document.createTreeWalker(document.querySelector("main"), NodeFilter.SHOW_TEXT);
  const range = document.createRange();
  while (walker.nextNode()) {
    const node = walker.currentNode;
    const parent = node.parentElement;
    if (!/\d/.test(node.data) || !parent.checkVisibility() || parent.closest(".unseen, title, pre, code, #stage, .stacked:not(.sortable) thead")) {
      continue;
    }
    // Digits within a name are not a number.
    for (const { 0: number, index } of node.data.matchAll(/(?<![\w/.-])\$?\d+(?:[.,]\d+)*%?(?![\w-])/g)) {
      range.setStart(node, index);
      range.setEnd(node, index + number.length);
      const boxes = [...range.getClientRects()].filter((box) => box.width > 0);
      const { left, right } = edgesOf(parent);
      if (boxes.some((box) => box.left < left - 1 || box.right > right + 1 || box.top > boxes[0].top + 4)) {
        faults.push(`${number} in ${parent.outerHTML.slice(0, 120)}`);
      }
    }
  }
  for (const body of document.querySelectorAll(".board tbody")) {
    if (![".primary", ".cost"].every((cell) => body.querySelector(cell).checkVisibility())) {
      faults.push(`no score or cost for ${body.querySelector(".who").dataset.key}`);
    }
  }
  return faults;
})();
