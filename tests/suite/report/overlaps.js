// Lists the visible pieces of text that cover one another, and says if the page is too wide.
(() => {
  document.querySelectorAll("details").forEach((fold) => (fold.open = true));
  const pieces = [];
  const walker = document.createTreeWalker(document.querySelector("main"), NodeFilter.SHOW_TEXT);
  while (walker.nextNode()) {
    const node = walker.currentNode;
    const parent = node.parentElement;
    if (!node.data.trim() || !parent.checkVisibility() || parent.closest(".unseen, title, .stacked:not(.sortable) thead")) {
      continue;
    }
    const range = document.createRange();
    range.selectNodeContents(node);
    // What is scrolled out of its frame covers nothing outside it.
    const frame = parent.closest(".scroll");
    for (const box of range.getClientRects()) {
      const leading = 0.1 * box.height;
      const [top, bottom] = [box.top + leading, box.bottom - leading];
      pieces.push({ node, frame, top, bottom, left: box.left + 0.5, right: box.right - 0.5 });
    }
  }
  const isInView = ({ frame, left }) => !frame || left < frame.getBoundingClientRect().right;
  pieces.sort((a, b) => a.top - b.top);
  const faults = [];
  pieces.forEach((piece, place) => {
    for (let next = place + 1; pieces[next]?.top < piece.bottom; next++) {
      const other = pieces[next];
      const meets = other.node !== piece.node && other.left < piece.right && piece.left < other.right;
      if (meets && (piece.frame === other.frame || (isInView(piece) && isInView(other)))) {
        faults.push(`${piece.node.data.trim()} | ${other.node.data.trim()}`);
      }
    }
  });
  if (document.documentElement.scrollWidth > window.innerWidth) {
    faults.push("the page is wider than the window");
  }
  return faults;
})();
