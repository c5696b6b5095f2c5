// How a page's tables are sorted and which folds are open is kept in the address's query, so that
// it survives Back and a reload, and leaves the fragment free for links to sections.
"use strict";

const asked = (key) => new URLSearchParams(location.search).getAll(key);

function remember(key, values) {
  const url = new URL(location.href);
  url.searchParams.delete(key);
  values.forEach((value) => url.searchParams.append(key, value));
  if (url.href !== location.href) {
    history.replaceState(null, "", url);
  }
}

const slug = (text) => (text.toLowerCase().match(/[\p{L}\p{N}]+/gu) ?? []).join("-");

// A heading's words, without the small print after them.
const titleOf = (heading) => heading.dataset.name ?? heading.firstChild?.textContent.trim() ?? "";

// Gives each element a name of its own. Names come from words, not places, so that a link still
// holds after a report is built again with other routes.
function named(elements, wordsOf) {
  const names = new Map();
  const counts = new Map();
  for (const element of elements) {
    const name = slug(wordsOf(element));
    counts.set(name, (counts.get(name) ?? 0) + 1);
    names.set(element, counts.get(name) > 1 ? `${name}_${counts.get(name)}` : name);
  }
  return names;
}

const sectionOf = (element) => element.closest("section")?.id ?? "";

// Keeps in the address the folds and rows that the reader has opened or closed.
"use strict";

{
  const folds = named(document.querySelectorAll("details"), (fold) => `${sectionOf(fold)} ${titleOf(fold.querySelector("summary"))}`);
  const openAtFirst = new Set([...folds.keys()].filter((fold) => fold.open));
  const [opened, closed] = [asked("open"), asked("closed")];
  for (const [fold, name] of folds) {
    fold.open = opened.includes(name) || (fold.open && !closed.includes(name));
  }
  const turned = (isOpen) => [...folds].filter(([fold]) => fold.open === isOpen && openAtFirst.has(fold) !== isOpen).map(([, name]) => name);
  const rememberFolds = () => {
    remember("open", turned(true));
    remember("closed", turned(false));
  };
  document.addEventListener("toggle", rememberFolds, true);
}

// Makes tables sortable. A leaderboard has a body for each route, so that an opened row moves
// with it. Unknown values stay last, whichever the direction.
"use strict";

function keyOf(row, column) {
  const cell = row.cells[column];
  const text = (cell.dataset.key ?? cell.textContent).trim();
  if (cell.tagName === "TH") {
    return text;
  }
  const number = parseFloat(text);
  return Number.isNaN(number) ? null : number;
}

// Ties keep the order in which the page lists them, so a link always gives the same order.
function sortBy(units, header, direction) {
  for (const other of header.parentElement.cells) {
    other.removeAttribute("aria-sort");
  }
  header.setAttribute("aria-sort", direction);

  const sign = direction === "ascending" ? 1 : -1;
  const keyed = units.map((unit) => ({
    unit,
    key: keyOf(unit.rows?.[0] ?? unit, header.cellIndex),
  }));
  keyed.sort(({ key: a }, { key: b }) => {
    if (a === null || b === null) {
      return (a === null) - (b === null);
    }
    return sign * (typeof a === "string" ? a.localeCompare(b, "en", { numeric: true }) : a - b);
  });
  for (const { unit } of keyed) {
    unit.parentElement.append(unit);
  }
}

{
  const foldOf = (table) => table.closest("details")?.querySelector("summary");
  const tables = named(document.querySelectorAll("table.sortable"), (table) => `${sectionOf(table)} ${foldOf(table) ? titleOf(foldOf(table)) : ""}`);
  for (const [table, tableName] of tables) {
    const units = [...(table.classList.contains("board") ? table.tBodies : table.tBodies[0].rows)];
    for (const [header, column] of named(table.tHead.rows[0].cells, titleOf)) {
      const setting = (direction) => `${tableName}.${column}.${direction}`;
      const wanted = ["ascending", "descending"].find((direction) => asked("sort").includes(setting(direction)));
      if (wanted) {
        sortBy(units, header, wanted);
      }
      const button = document.createElement("button");
      button.type = "button";
      button.append(...header.childNodes);
      header.append(button);
      header.addEventListener("click", () => {
        const reverse = { ascending: "descending", descending: "ascending" };
        const direction = reverse[header.getAttribute("aria-sort")] ?? header.dataset.first ?? "descending";
        sortBy(units, header, direction);
        remember("sort", [...asked("sort").filter((other) => !other.startsWith(`${tableName}.`)), setting(direction)]);
      });
    }
  }
}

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
