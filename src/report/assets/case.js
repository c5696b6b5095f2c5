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
