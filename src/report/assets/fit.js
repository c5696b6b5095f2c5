// Fits each table into its frame, since a table that scrolls sideways cuts a number at its edge, and
// "$25.50" then reads "$2". A leaderboard first drops its minor columns, from the right. A table that
// is still too wide is stacked: each row becomes a block of labelled figures.
"use strict";

{
  const tables = [...document.querySelectorAll(".scroll > table")];
  const cellsOf = (table, column) => [...table.rows].map((row) => row.cells[column]).filter(Boolean);

  function labelCells(table) {
    for (const header of table.tHead.rows[0].cells) {
      const label = header.textContent.replace(/\s+/g, " ").trim();
      const small = header.querySelector("small")?.textContent.trim();
      const cells = cellsOf(table, header.cellIndex).filter((cell) => cell.tagName === "TD" && cell.colSpan === 1);
      cells.forEach((cell) => (cell.dataset.label = small ? `${label.slice(0, -small.length).trim()}\n${small}` : label));
    }
  }

  function fit(table) {
    table.classList.remove("stacked");
    table.querySelectorAll(".dropped").forEach((cell) => cell.classList.remove("dropped"));
    const isTooWide = () => table.offsetWidth > table.parentElement.clientWidth + 1;
    const minor = [...table.tHead.querySelectorAll(".minor")];
    while (minor.length > 0 && isTooWide()) {
      cellsOf(table, minor.pop().cellIndex).forEach((cell) => cell.classList.add("dropped"));
    }
    if (isTooWide()) {
      labelCells(table);
      table.classList.add("stacked");
    }
  }

  const fitWithin = (part) => tables.filter((table) => part.contains(table) && table.checkVisibility()).forEach(fit);
  let width = window.innerWidth;
  window.addEventListener("resize", () => {
    // A phone's window also changes its height while it scrolls.
    if (width !== window.innerWidth) {
      width = window.innerWidth;
      fitWithin(document);
    }
  });
  window.matchMedia("print").addEventListener("change", () => fitWithin(document));
  document.addEventListener("toggle", ({ target }) => fitWithin(target), true);
  fitWithin(document);
}
