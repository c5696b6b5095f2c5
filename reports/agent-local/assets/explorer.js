// Loads the explorer's data. A page opened from a file may not fetch, so each data file is a
// script that calls `receive`.
"use strict";

const received = new Map();
const loading = new Map();

function receive(name, data) {
  received.set(name, data);
}

function load(name) {
  if (!loading.has(name)) {
    const script = document.createElement("script");
    script.src = `data/${name}.js`;
    const loaded = new Promise((resolve, reject) => {
      script.onload = () => resolve(received.get(name));
      script.onerror = () => {
        loading.delete(name);
        reject(new Error(`Cannot load data/${name}.js. Copy the report's whole folder.`));
      };
    });
    loading.set(name, loaded);
    document.head.append(script);
  }
  return loading.get(name);
}

const byId = (id) => document.getElementById(id);
const words = (name) => name.replaceAll("_", " ");

// Children that are strings become text nodes, so nothing that a model wrote is read as HTML.
function element(tag, properties, ...children) {
  const made = Object.assign(document.createElement(tag), properties);
  made.append(...children.filter(Boolean));
  return made;
}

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

// The screen of a case, with zoom. The overlay's units are those of the 0–1000 grid, stretched
// over the picture, so a mark is on the same pixel at every size.
"use strict";

const stage = (() => {
  const [frame, screen, picture, overlay] = ["stage", "screen", "picture", "overlay"].map(byId);
  const [before, earlier] = ["before", "earlier"].map(byId);
  const root = byId("explorer").dataset.root;
  const STEP = 1.6;
  const MOST_SCALE = 8;
  // The screen that is shown, with its truth; the one before a change; and how they are looked at.
  let [truth, earlierScreen, view] = [null, null, null];
  let report = () => {};
  // Where this script last scrolled to, to tell the reader's scrolling from its own.
  let scrolledTo = "";
  let scrollTimer;

  function shape(tag, attributes) {
    const made = document.createElementNS(overlay.namespaceURI, tag);
    Object.entries(attributes).forEach(([name, value]) => made.setAttribute(name, value));
    return made;
  }

  function rectangle([left, top, right, bottom], kind) {
    return shape("rect", { class: kind, x: left, y: top, width: right - left, height: bottom - top });
  }

  // A line of no length with round ends stays round, however the grid is stretched.
  function dot([x, y], kind) {
    return shape("path", { class: kind, d: `M${x} ${y}h0` });
  }

  function fittingScale() {
    const tallest = Math.max(320, 0.64 * window.innerHeight);
    return Math.min(frame.offsetWidth / truth.width, tallest / truth.height);
  }

  // The point of the screen, as shares of its sides, that is in the middle of the frame.
  function middle() {
    const [outer, inner] = [frame, screen].map((box) => box.getBoundingClientRect());
    return [
      (outer.left + frame.clientWidth / 2 - inner.left) / inner.width,
      (outer.top + frame.clientHeight / 2 - inner.top) / inner.height,
    ];
  }

  const scrolling = () => `${frame.scrollLeft},${frame.scrollTop}`;
  const mostZoom = () => Math.max(4, MOST_SCALE / fittingScale());

  function layOut() {
    const [fit, zoom, [x, y]] = [fittingScale(), Math.min(view.zoom, mostZoom()), view.at];
    const [width, height] = [truth.width * fit * zoom, truth.height * fit * zoom];
    frame.style.height = `${Math.ceil(truth.height * fit) + 2}px`;
    screen.style.width = `${width}px`;
    screen.style.height = `${height}px`;
    if (earlierScreen) {
      const own = Math.min(fit, frame.offsetWidth / earlierScreen.width);
      before.style.height = `${Math.ceil(earlierScreen.height * own) + 2}px`;
      earlier.style.width = `${earlierScreen.width * own * zoom}px`;
      earlier.style.height = `${earlierScreen.height * own * zoom}px`;
    }
    frame.classList.toggle("zoomed", zoom > 1);
    frame.scrollTo(x * width - frame.clientWidth / 2, y * height - frame.clientHeight / 2);
    scrolledTo = scrolling();
    byId("zoom-out").disabled = zoom === 1;
    byId("zoom-in").disabled = zoom === mostZoom();
  }

  function zoomTo(wanted, at = middle()) {
    view = { ...view, zoom: Math.min(Math.max(wanted, 1), mostZoom()), at };
    layOut();
    report({ zoom: view.zoom, at });
  }

  function zoomToTruth() {
    const [left, top, right, bottom] = truth.rect.map((side) => side / 1000);
    const roomy = 0.4 / Math.max(right - left, bottom - top);
    zoomTo(Math.min(roomy, Math.max(2, 3 / fittingScale())), [(left + right) / 2, (top + bottom) / 2]);
  }

  function reportScrolling() {
    clearTimeout(scrollTimer);
    if (frame.checkVisibility() && scrolling() !== scrolledTo) {
      scrolledTo = scrolling();
      view = { ...view, at: middle() };
      report({ at: view.at });
    }
  }

  function setPicture(image, path) {
    const source = path ? root + path : null;
    if (image.getAttribute("src") !== source) {
      // Or the last screen would lie under the new marks until this one has loaded.
      image.removeAttribute("src");
      if (source) {
        image.src = source;
      }
    }
    image.hidden = !source;
  }

  // Draws a screen with its truth and these answers, and gives each answer's group of marks.
  // `onChange` is told the zoom and the middle whenever the reader changes them.
  function show(shown, shownBefore, answers, wanted, onChange) {
    [truth, earlierScreen, view, report] = [shown, shownBefore, wanted, onChange];
    setPicture(picture, truth.picture);
    setPicture(earlier, earlierScreen?.picture);
    byId("pictures").classList.toggle("both", Boolean(earlierScreen));
    screen.classList.toggle("unmarked", !view.marks);
    overlay.replaceChildren();
    if (truth.polygon) {
      overlay.append(shape("polygon", { class: "truth", points: truth.polygon.join(" ") }));
    } else if (truth.rect) {
      overlay.append(rectangle(truth.rect, "truth"));
    }
    byId("zoom-truth").hidden = !truth.rect;
    layOut();
    return answers.map(({ point, rect, correct, steps = [] }) => {
      const group = shape("g", { class: correct ? "right" : "wrong" });
      for (const step of steps) {
        if (step.part) {
          group.append(rectangle(step.part, "crop"));
        }
        if (step.point && !step.stands) {
          group.append(dot(step.point, "halo step"), dot(step.point, `point step ${toneOf(step.correct)}`));
        }
      }
      if (rect) {
        group.append(rectangle(rect, "box"));
      }
      if (point) {
        group.append(dot(point, "halo"), dot(point, "point"));
      }
      return overlay.appendChild(group);
    });
  }

  // Names one answer beside its mark. One name at a time can cover no other.
  function callOut(answer, name) {
    const callout = byId("callout");
    const place = answer?.point ?? answer?.rect?.slice(0, 2);
    callout.hidden = !place;
    if (place) {
      const [x, y] = place;
      callout.textContent = name;
      callout.style.left = `${x / 10}%`;
      callout.style.top = `${y / 10}%`;
      const away = (isNearStart) => (isNearStart ? "8px" : "calc(-100% - 8px)");
      callout.style.translate = `${away(x < 500)} ${away(y < 120)}`;
    }
  }

  const zoom = () => Math.min(view.zoom, mostZoom());
  byId("zoom-in").onclick = () => zoomTo(zoom() * STEP);
  byId("zoom-out").onclick = () => zoomTo(zoom() / STEP);
  byId("zoom-fit").onclick = () => zoomTo(1);
  byId("zoom-truth").onclick = zoomToTruth;
  screen.ondblclick = (event) => {
    const box = screen.getBoundingClientRect();
    zoomTo(zoom() * 2, [(event.clientX - box.left) / box.width, (event.clientY - box.top) / box.height]);
  };
  screen.onmousemove = (event) => {
    if (event.buttons === 1) {
      frame.scrollBy(-event.movementX, -event.movementY);
    }
  };
  frame.onscroll = () => {
    before.scrollTo(frame.scrollLeft, frame.scrollTop);
    // Browsers limit how often a page may rewrite its address.
    clearTimeout(scrollTimer);
    scrollTimer = setTimeout(reportScrolling, 150);
  };
  document.addEventListener("pointerdown", reportScrolling);
  window.addEventListener("resize", () => frame.checkVisibility() && layOut());

  return { show, callOut };
})();

// One case: its question, its truth and every route's answer.
"use strict";

const toneOf = (correct) => (correct === null ? "none" : correct ? "right" : "wrong");

function verdictOf({ outcome, cause, correct }) {
  const text = correct === null && cause ? `${outcome}: ${cause}` : (cause ?? outcome);
  return element("span", { className: `verdict ${toneOf(correct)}` }, words(text));
}

function stepItem(step, number) {
  const who = element(
    "div",
    { className: "who" },
    element("span", {}, `Step ${number + 1}: ${step.route}${step.part ? ", zoomed in" : ""}`),
    verdictOf(step),
    step.stands && element("span", { className: "tag" }, "final answer"),
  );
  const figures = element("small", {}, `cost ${step.cost} · time ${step.time}`);
  return element("li", {}, who, figures, step.text && element("pre", { tabIndex: 0 }, step.text));
}

function answerItem(answer, hasRepeats) {
  const { route } = answer;
  const figures = [answer.iou && `IoU ${answer.iou}`, `cost ${answer.cost}`, `time ${answer.time}`];
  const remarks = [
    answer.detail,
    answer.lenient && "A lenient reader would count this answer as right.",
    answer.cut && "Only the start of the answer is shown. The journal has all of it.",
  ].filter(Boolean);
  const who = element(
    "div",
    { className: "who" },
    element("a", { className: "route", href: route.page }, route.name),
    route.baseline && element("span", { className: "tag" }, "baseline"),
    hasRepeats && element("small", {}, `repeat ${answer.repeat}`),
    verdictOf(answer),
    answer.replay && element("a", { className: "replay", href: answer.replay.page }, "Replay"),
  );
  return element(
    "li",
    {},
    who,
    element("small", {}, figures.filter(Boolean).join(" · ")),
    answer.steps
      ? element("ol", { className: "steps" }, ...answer.steps.map(stepItem))
      : answer.text && element("pre", { tabIndex: 0 }, answer.text),
    remarks.length > 0 && element("p", { className: "quiet" }, remarks.join(" · ")),
  );
}

// Says which screen is on the stage, where there could be any doubt.
function caption({ asked, twin, before }, isFlipped, trial) {
  const nameOf = ({ label }) => (before ? `screen ${label} the change` : `${label} screen`);
  if (!asked) {
    if (!trial) {
      return ["A task runs on a live page. This run has no screenshot of it."];
    }
    const { page, start } = trial.replay;
    const seen = start.as_tree ? "The model was sent its accessibility tree, not this picture." : "The model was sent this picture.";
    const link = element("a", { href: page }, "Replay the trial");
    return [element("b", {}, `The page at the start of ${trial.route.name}'s trial.`), ` ${seen} `, link];
  }
  if (isFlipped) {
    return [element("b", {}, `Showing the ${nameOf(twin)}.`), ` The answers below are about the ${nameOf(asked)}, so they are not drawn.`];
  }
  return twin ? [element("b", {}, `Showing the ${nameOf(asked)}.`), before ? "" : " This is the one that the models were asked about."] : [];
}

// Shows a case as `state` asks. `remember` puts a change of the view into the address, and `change`
// also shows the case again.
function showCase(index, entry, [screens, details], state, { remember, change }) {
  const answers = details.map((answer, place) => {
    const [route, kind] = entry.results[place];
    return { ...answer, ...index.kinds[kind], route: index.routes[route] };
  });
  const isFiltered = (answer) => answer.route.name === state.route;
  answers.sort((a, b) => isFiltered(b) - isFiltered(a));
  const ofPick = answers.filter((answer) => answer.route.name === (state.pick ?? state.route));
  const kept = ofPick.find((answer) => answer.repeat === state.repeat) ?? ofPick[0];

  const isFlipped = state.flip && Boolean(screens.twin);
  const trial = [kept, ...answers].find((answer) => answer?.replay?.start);
  const shown = isFlipped ? screens.twin : (screens.asked ?? trial?.replay.start);
  const truth = screens.expected ?? shown?.text;

  byId("case").hidden = false;
  byId("asked").textContent = entry.instruction ?? screens.question;
  const tags = [entry.track, ...entry.tags.map((tag) => index.tags[tag].join(": "))];
  const about = [
    element("a", { id: "permalink", href: address({ ...state, case: entry.id }), title: "Link to this case" }, entry.id),
    truth && element("b", {}, `${isFlipped ? `Truth of the ${shown.label} screen` : "Truth"}: ${truth}`),
    (shown?.picture ?? shown?.rect) && element("span", { className: "quiet" }, `${shown.width}×${shown.height}`),
    shown && !shown.picture && element("span", { className: "tag warn" }, "the corpus has no picture"),
    entry.suspect && element("span", { className: "tag warn" }, "every model missed in the same place"),
    // They describe the case's own screen. They keep their room, so that a flip does not move the picture.
    element("span", { id: "tags", className: isFlipped ? "flipped" : "" }, ...tags.map((tag) => element("span", { className: "tag" }, tag))),
  ];
  byId("about").replaceChildren(...about.filter(Boolean));
  byId("shown").replaceChildren(...caption(screens, isFlipped, trial));
  byId("shown").classList.toggle("flipped", isFlipped);
  byId("stage-label").textContent = isFlipped ? "Before" : "After";

  byId("flip").hidden = !screens.twin;
  byId("flip").textContent = `Flip to ${(isFlipped ? screens.asked : screens.twin)?.label}`;
  byId("flip").onclick = () => change({ flip: !isFlipped });
  byId("marks").hidden = byId("legend").hidden = !screens.asked;
  byId("marks").setAttribute("aria-pressed", state.marks);
  byId("marks").onclick = () => change({ marks: !state.marks });
  document.querySelectorAll("#pictures, .of-screen").forEach((part) => (part.hidden = !shown));

  const groups = shown ? stage.show(shown, screens.before, isFlipped ? [] : answers, state, remember) : [];
  const keep = (answer) => change({ pick: answer?.route.name ?? (state.route ? "" : null), repeat: answer?.repeat ?? 1 });
  showAnswers(answers, groups, index.repeats > 1, kept, keep);
}

// An answer has a mark on the screen, a chip under it and a line in the list. Pointing at any of
// them highlights all three, and pressing a chip keeps it so.
function showAnswers(answers, groups, hasRepeats, kept, keep) {
  const nameOf = ({ route, repeat }) =>
    route.name + (route.baseline ? " (baseline)" : "") + (hasRepeats ? ` #${repeat}` : "");
  const items = answers.map((answer) => answerItem(answer, hasRepeats));
  const chips = answers.map((answer) => {
    const name = element("span", { className: `verdict ${toneOf(answer.correct)}` }, nameOf(answer));
    const chip = element("button", { type: "button", onclick: () => keep(answer === kept ? undefined : answer) }, name);
    chip.setAttribute("aria-pressed", answer === kept);
    return chip;
  });
  function highlight(picked) {
    answers.forEach((answer, place) => {
      groups[place]?.classList.toggle("picked", answer === picked);
      items[place].classList.toggle("picked", answer === picked);
    });
    stage.callOut(groups.length > 0 ? picked : undefined, picked && nameOf(picked));
  }
  answers.forEach((answer, place) => {
    for (const part of [groups[place], items[place], chips[place]].filter(Boolean)) {
      part.onmouseenter = () => highlight(answer);
      part.onmouseleave = () => highlight(kept);
    }
  });
  highlight(kept);
  const focused = [...byId("chips").children].indexOf(document.activeElement);
  byId("chips").hidden = !answers.some((answer) => answer.point ?? answer.rect ?? answer.replay);
  byId("chips").replaceChildren(...chips);
  chips[focused]?.focus({ preventScroll: true });
  byId("answers").replaceChildren(...items);
}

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
