// The filters and the list of cases.
"use strict";

const PAGE = 100;
// Letters that Unicode does not take apart into a plain letter and an accent.
const PLAIN_LETTERS = { Æ: "AE", Đ: "D", Ħ: "H", Ł: "L", Ø: "O", Œ: "OE", "’": "'" };

// Text without its case and accents, so that "tomas" finds "Tomás".
function folded(text) {
  const bare = text.normalize("NFKD").toLowerCase().toUpperCase().replace(/\p{Mn}/gu, "");
  return bare.replace(/[^\0-~]/g, (letter) => PLAIN_LETTERS[letter] ?? letter);
}

function showProblem(message) {
  byId("problem").textContent = message;
  byId("problem").hidden = !message;
}

function fillFilters(index, fields) {
  const offer = (name, values, label = words) => {
    fields[name].append(...[...new Set(values)].map((value) => new Option(label(value), value)));
  };
  const baselines = new Set(index.routes.filter((route) => route.baseline).map((route) => route.name));
  const routeLabel = (name) => (baselines.has(name) ? `${name} (baseline)` : name);
  offer("track", index.cases.map((entry) => entry.track));
  offer("route", index.routes.map((route) => route.name), routeLabel);
  offer("tag", index.tags.map((tag) => tag.join("=")).sort(), (tag) => tag.replace("=", ": "));
  offer("outcome", index.kinds.map((kind) => kind.outcome).sort());
  fields.outcome.append(
    new Option("missed, for any cause", "missed"),
    new Option("missed by every model", "unsolved"),
    new Option("missed by all in the same place", "suspect"),
  );
  offer("cause", index.kinds.map((kind) => kind.cause).filter(Boolean).sort());
}

// A case is listed only if one of its trials matches the route, the outcome and the cause.
function matcher(index, state) {
  const text = folded(state.text.trim());
  const tag = index.tags.findIndex((pair) => pair.join("=") === state.tag);
  const isUnsolved = (entry) => {
    const ofModels = entry.results.filter(([route]) => !index.routes[route].baseline);
    const verdicts = ofModels.map(([, kind]) => index.kinds[kind].correct);
    return verdicts.includes(false) && !verdicts.includes(true);
  };
  const ofCase = new Map([["unsolved", isUnsolved], ["suspect", (entry) => entry.suspect]]).get(state.outcome);
  const hasOutcome = (kind) =>
    state.outcome === "missed" ? kind.correct === false : kind.outcome === state.outcome;
  const kindFits = index.kinds.map(
    (kind) => (!state.outcome || ofCase || hasOutcome(kind)) && (!state.cause || kind.cause === state.cause),
  );
  const routeFits = index.routes.map((route) => !state.route || route.name === state.route);
  return (entry) =>
    (!state.track || entry.track === state.track) &&
    (!state.tag || entry.tags.includes(tag)) &&
    (!text || (entry.folded ??= folded([entry.id, entry.scene, entry.instruction].join("\n"))).includes(text)) &&
    (!ofCase || ofCase(entry)) &&
    entry.results.some(([route, kind]) => routeFits[route] && kindFits[kind]);
}

function listItem(index, entry, state) {
  const shown = entry.results.filter(([route]) => !state.route || index.routes[route].name === state.route);
  const verdicts = shown.map(([, kind]) => index.kinds[kind].correct).filter((correct) => correct !== null);
  const right = verdicts.filter(Boolean).length;
  const tally = verdicts.length > 0 ? `${right}/${verdicts.length} right` : "no answer";
  const link = element(
    "a",
    { href: address(onCase(state, entry.id)) },
    element("b", {}, entry.id),
    element("span", { className: "verdict" }, tally),
    element("small", {}, entry.instruction ?? entry.track),
  );
  return element("li", {}, link);
}

function explore(index) {
  index.kinds = index.kinds.map(([outcome, cause, correct]) => ({ outcome, cause, correct }));
  const [form, list, listFrame] = ["filters", "list", "list-frame"].map(byId);
  let [state, matches, current, listedFor] = [{}, [], undefined, undefined];

  function listUpTo(length) {
    const added = matches.slice(list.children.length, length);
    added.forEach((entry) => list.append(listItem(index, entry, state)));
    byId("more").hidden = list.children.length === matches.length;
  }

  function markCurrent() {
    const place = matches.indexOf(current);
    // A link far into a long list opens its case without listing all that come before.
    if (place < list.children.length + PAGE) {
      listUpTo(place + 1);
    }
    list.querySelector("[aria-current]")?.removeAttribute("aria-current");
    const item = list.children[place];
    if (item) {
      item.firstChild.setAttribute("aria-current", "true");
      const lowest = item.offsetTop + item.offsetHeight - listFrame.clientHeight;
      listFrame.scrollTop = Math.min(Math.max(listFrame.scrollTop, lowest), item.offsetTop);
    }
    byId("previous").disabled = place <= 0;
    byId("next").disabled = place === matches.length - 1;
  }

  async function render() {
    state = stateOf(location.hash);
    const filters = JSON.stringify(FILTERS.map((name) => state[name]));
    if (listedFor !== filters) {
      listedFor = filters;
      FILTERS.forEach((name) => (form.elements[name].value = state[name]));
      matches = index.cases.filter(matcher(index, state));
      const [some, all] = [matches, index.cases].map((cases) => cases.length.toLocaleString("en"));
      byId("count").textContent = matches.length > 0 ? `${some} of ${all} cases` : "No case matches.";
      list.replaceChildren();
      listUpTo(PAGE);
    }
    [...list.children].forEach((item, place) => (item.firstChild.href = address(onCase(state, matches[place].id))));
    const entry = state.case ? index.cases.find((other) => other.id === state.case) : matches[0];
    current = entry;
    showProblem(state.case && !entry ? `This run has no case “${state.case}”.` : "");
    markCurrent();
    if (!entry) {
      byId("case").hidden = true;
      return;
    }
    const place = index.cases.indexOf(entry);
    const chunk = await load(`answers-${Math.floor(place / index.chunkLength)}`);
    if (entry === current) {
      const remember = (changes) => {
        state = { ...state, case: entry.id, ...changes };
        history.replaceState(null, "", address(state));
        byId("permalink").href = address(state);
      };
      const change = (changes) => go({ ...state, case: entry.id, ...changes });
      showCase(index, entry, chunk[place % index.chunkLength], state, { remember, change });
    }
  }

  const update = () => render().catch((error) => showProblem(error.message));

  function go(next) {
    history.replaceState(null, "", address(next));
    update();
  }

  function step(by) {
    const entry = matches[matches.indexOf(current) + by];
    if (entry) {
      go(onCase(state, entry.id));
    }
  }

  fillFilters(index, form.elements);
  form.oninput = ({ target }) => {
    const pick = target.name === "route" ? { pick: null, repeat: 1 } : {};
    go({ ...onCase(state, ""), ...Object.fromEntries(new FormData(form)), ...pick });
  };
  form.onsubmit = (event) => event.preventDefault();
  byId("more").onclick = () => listUpTo(list.children.length + PAGE);
  byId("previous").onclick = () => step(-1);
  byId("next").onclick = () => step(1);
  byId("suspects").onclick = (event) => event.target.closest("a") && window.scrollTo(0, 0);
  document.addEventListener("keydown", (event) => {
    const by = { ArrowLeft: -1, ArrowRight: 1 }[event.key];
    const isModified = event.altKey || event.ctrlKey || event.metaKey;
    if (by && !isModified && !event.target.closest("form, #stage")) {
      step(by);
    }
  });
  // The fragment holds the view, so a link within the page moves the focus and leaves the address alone.
  document.querySelector(".skip").onclick = (event) => {
    event.preventDefault();
    byId("content").focus();
  };
  window.addEventListener("hashchange", update);
  byId("explorer").hidden = false;
  return update().then(() => location.hash === "#suspects" && byId("suspects").scrollIntoView());
}

load("cases").then(explore, (error) => showProblem(error.message));
