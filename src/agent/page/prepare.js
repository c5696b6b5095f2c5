// Readies the page to be looked at, and gives its address.
() => {
  const sheet = new CSSStyleSheet();
  // The system draws an ordinary drop-down list outside the page, where no screenshot shows it.
  // A blinking caret would make two screenshots of an unchanged page differ.
  sheet.replaceSync(`
    select:not([multiple], [size]), ::picker(select) { appearance: base-select; }
    * { caret-animation: manual; }
  `);
  if (!document.adoptedStyleSheets.includes(globalThis.benchSheet)) {
    globalThis.benchSheet = sheet;
    document.adoptedStyleSheets = [...document.adoptedStyleSheets, sheet];
  }
  // A page that shortens a text may cut an emoji in half, and a tree that holds one cannot be read.
  const texts = document.createTreeWalker(document, NodeFilter.SHOW_TEXT);
  for (let text; (text = texts.nextNode()); ) {
    if (!text.data.isWellFormed()) text.data = text.data.toWellFormed();
  }
  return location.href;
};
