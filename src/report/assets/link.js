// The explorer's whole state, read from and written to the address's fragment, so that any view is
// a link. A setting at its default is left out.
"use strict";

const FILTERS = ["text", "track", "route", "tag", "outcome", "cause"];
// `at` is the point in the middle of the stage, as shares of the screen's sides.
const WHOLE_SCREEN = { flip: false, zoom: 1, at: [0.5, 0.5] };

function stateOf(fragment) {
  const given = new URLSearchParams(fragment.slice(1));
  const at = (given.get("at") ?? "").split(",").map((number) => parseFloat(number) / 1000);
  return {
    ...Object.fromEntries([...FILTERS, "case"].map((name) => [name, given.get(name) ?? ""])),
    // The highlighted route. If absent, it is that of the filter; if empty, there is none.
    pick: given.get("pick"),
    repeat: Number(given.get("repeat")) || 1,
    marks: given.get("marks") !== "off",
    flip: given.get("flip") === "on",
    zoom: Math.max(Number(given.get("zoom")) || 1, 1),
    at: at.length === 2 && at.every(Number.isFinite) ? at : WHOLE_SCREEN.at,
  };
}

function address(state) {
  const rounded = (number, digits) => Number(number.toFixed(digits));
  const isZoomed = rounded(state.zoom, 3) > 1;
  const settings = {
    ...Object.fromEntries([...FILTERS, "case"].map((name) => [name, state[name] || null])),
    pick: state.pick,
    repeat: state.repeat > 1 ? state.repeat : null,
    marks: state.marks ? null : "off",
    flip: state.flip ? "on" : null,
    zoom: isZoomed ? rounded(state.zoom, 3) : null,
    at: isZoomed ? state.at.map((share) => rounded(1000 * share, 1)).join(",") : null,
  };
  const query = new URLSearchParams(Object.entries(settings).filter(([, value]) => value !== null));
  return `#${query}`.replaceAll("%2F", "/").replaceAll("%2C", ",");
}

// Zoom and flip belong to one case. The rest carries over to the next.
const onCase = (state, id) => ({ ...state, ...WHOLE_SCREEN, case: id });
