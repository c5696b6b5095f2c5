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
