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
