// What all defect kinds share. Each kind, in ../defects/, adds itself to DEFECTS with:
//   find()                     its check: `{ box, element }` for each such defect on the screen;
//   candidates()               the elements into which it might be injected;
//   inject(element, strength)  makes the defect and gives its region, or null if it cannot.

const DEFECTS = {};

/** The defects on the screen, of every kind. */
function findings() {
  const wordsAt = (element) =>
    wordingOf(runsIn(element)) || element.getAttribute("alt") || `<${element.localName}>`;
  return Object.entries(DEFECTS).flatMap(([category, kind]) =>
    kind.find().map(({ box, element }) => ({
      category,
      box: box.meet(viewport()).corners,
      near: tidy(wordsAt(element).slice(0, 40)),
    })),
  );
}

/** Injects a defect and keeps it only if its own check then holds there, and no other does. */
async function injectInto(element, category, strength) {
  const region = await DEFECTS[category].inject(element, strength);
  if (undoSteps.length) forget();
  const found = region && viewport().excess(region) <= 0 ? findings() : [];
  const isOurs = (finding) => finding.category === category && new Box(...finding.box).meet(region).area > 0;
  if (found.length && found.every(isOurs)) return region.corners;
  await undo();
  return null;
}

/** Injects a defect into the first of some candidates, in a seeded order, that takes it. */
async function injectAnywhere(category, strength, seed) {
  const MOST_TRIES = 40;
  for (const element of shuffled(DEFECTS[category].candidates(), seed).slice(0, MOST_TRIES)) {
    const region = await injectInto(element, category, strength);
    if (region) return region;
  }
  return null;
}
