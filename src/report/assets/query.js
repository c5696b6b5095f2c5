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
