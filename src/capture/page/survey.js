// For each control that can be a target, the descriptions that fit it and nothing else.

const LONGEST_NAME = 48;
const TOGGLES = ["checkbox", "radio", "switch"];

/** The controls of the last survey, which the Rust side names by their index. */
let surveyed = [];

/** What a control is called, and whether the screen shows that or only a picture of it. */
function callingOf({ element, kind, label, parts, name, content }) {
  if (kind === "icon") return { source: "function", text: name };
  if (isWording(label)) return { source: "label", text: asDrawn(label, parts[0]?.element ?? element) };
  return isWording(content) ? { source: "content", text: content } : { source: "nothing", text: "" };
}

/** What an icon is drawn with, by which its look-alikes are known. */
function drawingOf(element) {
  if (element.matches("svg")) return element.innerHTML;
  if (element.matches("img")) return element.currentSrc;
  return element.matches("i, span") && isIconFont(element) ? element.className + element.textContent : null;
}

const drawings = remembered(() =>
  shownElements()
    .map((element) => ({ element, drawing: drawingOf(element) }))
    .filter(({ drawing }) => drawing),
);

/** Each run, and each element of a few runs, such as a heading with one word in another colour. */
const passages = remembered(() => {
  const joined = [...runsByAncestor()].filter(([, parts]) => parts.length > 1 && parts.length <= 4);
  return [...runs().map((run) => [run.element, [run]]), ...joined].map(([element, parts]) => ({
    element,
    parts,
    key: folded(wordingOf(parts)),
    box: Box.around(parts.map((run) => run.box)),
  }));
});

/** The controls, this one among them, that its calling could also mean. */
function twinsOf(control, all) {
  if (control.source === "nothing") return all.filter((other) => other.kind === control.kind);
  const overlaps = (other) =>
    other.key.trim() && (other.key.includes(control.key) || control.key.includes(other.key));
  const twins = all.filter(
    (other) =>
      other.key === control.key || (control.kind === "icon" && other.kind === "icon" && overlaps(other)),
  );
  if (control.kind !== "icon") {
    // A heading with the same words is no control, but a picture does not always show that.
    const isOwn = (run) => twins.some((twin) => twin.parts.includes(run));
    const echoes = passages().filter(({ key, parts }) => key === control.key && !parts.some(isOwn));
    return [...twins, ...echoes];
  }
  const own = drawings().find(({ element }) => holds(control.element, element))?.drawing;
  const copies = drawings().filter(
    ({ element, drawing }) => drawing === own && !twins.some((twin) => holds(twin.element, element)),
  );
  return [...twins, ...copies.map(({ element }) => ({ element, box: boxOf(element) }))];
}

const shownWords = remembered(() => new Set(runs().flatMap((run) => folded(run.text).split(" "))));

/** A name such as "get /books" repeats what an icon is about, and does not say what it does. */
function namesItsSubject(name) {
  return folded(name)
    .trim()
    .split(" ")
    .every((word) => shownWords().has(word));
}

function isSayable({ element, kind, source, text, box, parts }) {
  if (source === "nothing") return TOGGLES.includes(kind) || kind === "slider";
  if (!isWording(text) || text.length > LONGEST_NAME || text.includes(DOTS)) return false;
  if (source === "function")
    return !namesItsSubject(text) && !concealedTexts().some((secret) => text.includes(secret));
  // A number beside a picture counts something; it is no label.
  if (!/\p{L}/u.test(text) && drawings().some((each) => holds(element, each.element))) return false;
  if (source === "content") return textWidth(text, element) < box.width - 24;
  // A label that stands far from its control does not say which one it means.
  return parts.every((part) => part.box.gap(box) < 240);
}

/** An icon must be small and have something drawn in it; an empty link is no target. */
function looksLikeIcon({ element, box }) {
  const isPicture = (each) =>
    (each.matches(PICTURES) && each.naturalWidth !== 0) ||
    styleOf(each).backgroundImage !== "none" ||
    styleOf(each).maskImage !== "none";
  const hasGlyph = (each) =>
    ["::before", "::after"].some((part) => !["none", '""'].includes(getComputedStyle(each, part).content));
  const inner = shownElements().filter((each) => holds(element, each));
  const drawn =
    runsIn(element).length || inner.some((each) => isPicture(each) || hasGlyph(each) || isIconFont(each));
  return drawn && Math.max(box.width, box.height) <= 64;
}

function descriptionsOf(control, all) {
  const positions = positionsOf(control);
  if (!isSayable(control)) return positions;
  const twins = twinsOf(control, all);
  const alone = twins.length === 1 && control.source !== "nothing";
  const direct = alone ? { by: "name" } : contextOf(control, twins);
  return direct ? [direct, ...positions] : positions;
}

/** All that the screen says, as one folded text, for checking that something is absent. */
function wording() {
  return [wordingOf(runs()), ...phrases()].map(folded).join("|");
}

function survey() {
  const all = controls().map((control) => {
    const calling = callingOf(control);
    return { ...control, ...calling, key: folded(calling.text) };
  });
  const looksItsKind = (control) =>
    control.kind === "icon"
      ? looksLikeIcon(control)
      : !control.element.matches("select:is([multiple], [size])");
  surveyed = all.filter((control) => isReachable(control) && looksItsKind(control));
  const targets = surveyed.map((control, index) => {
    const { kind, source, text, key, box } = control;
    return { index, kind, source, text, key, box: box.corners, descriptions: descriptionsOf(control, all) };
  });
  return {
    targets: targets.filter(({ descriptions }) => descriptions.length),
    // What a frame of another origin shows cannot be read, so nothing is known to be absent.
    wording: shownElements().some(
      (element) => element.matches("iframe, embed, object") && !element.contentDocument,
    )
      ? null
      : wording(),
  };
}

/** Takes a control and its label out of the picture; tells whether its words went with it. */
function takeOut(index) {
  const { element, parts, key } = surveyed[index];
  const stepsBefore = undoSteps.length;
  for (const part of new Set([element, ...parts.map((run) => run.element)])) {
    restyle(part, { visibility: "hidden", opacity: "0" });
  }
  if (!wording().includes(key.trim())) return true;
  while (undoSteps.length > stepsBefore) undoSteps.pop()();
  forget();
  return false;
}

/** Gives a control another label; tells whether that can be read in full. */
function relabel(index, label) {
  const { element, parts } = surveyed[index];
  if (parts.length !== 1) return false;
  const defectsBefore = findings().length;
  const [lead, trail] = parts[0].node.data.split(/\S(?:.*\S)?/s);
  setProperty(parts[0].node, "data", lead + label + trail);
  const control = controls().find((each) => each.element === element);
  if (
    control &&
    folded(control.label) === folded(label) &&
    isReachable(control) &&
    findings().length <= defectsBefore
  )
    return true;
  undoSteps.pop()();
  forget();
  return false;
}
