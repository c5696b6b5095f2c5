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
