// The controls on the screen: what kind each is, what it is called, and whether a click reaches it.

/** The first selector that matches gives the kind. */
const KINDS = [
  ["switch", "[role=switch]"],
  ["tab", "[role=tab]"],
  ["checkbox", "input[type=checkbox], [role=checkbox]"],
  ["radio", "input[type=radio], [role=radio]"],
  ["slider", "input[type=range], [role=slider]"],
  ["select", "select, [role=combobox]:not(input)"],
  ["menu_item", "[role^=menuitem], [role=option], [role=treeitem]"],
  [
    "button",
    "button, summary, [role=button], input:is([type=button], [type=submit], [type=reset], [type=image], [type=file], [type=color])",
  ],
  ["text_field", "input, textarea, [role=textbox], [role=searchbox]"],
  ["link", "a[href], [role=link]"],
];
const CONTROLS = KINDS.map(([, selector]) => selector).join(", ");
/** Kinds whose label stands outside them. */
const LABELLED = ["switch", "checkbox", "radio", "slider", "select", "text_field"];

/** A class with a colon, as Tailwind's `disabled:opacity-50`, only says how that state would look. */
const saysDisabled = (className) => /disabled/i.test(className) && !className.includes(":");
const isDisabled = (element) =>
  lineOf(element).some(
    (above) => above.matches(":disabled, [aria-disabled=true]") || [...above.classList].some(saysDisabled),
  );
const controlAround = (element) => lineOf(element).find((above) => above.matches(CONTROLS));

function labelsOf(element) {
  const ids = element.getAttribute("aria-labelledby")?.split(/\s+/) ?? [];
  return [...ids.map((id) => element.getRootNode().getElementById(id)), ...(element.labels ?? [])].filter(
    Boolean,
  );
}

/** The label that can be read on the screen, and the runs that draw it. */
function labelOf(element, kind) {
  const own = runsIn(element);
  if (!LABELLED.includes(kind)) {
    const isInput = element.matches("input:is([type=button], [type=submit], [type=reset])");
    return { label: isInput ? tidy(element.value) : wordingOf(own), parts: own };
  }
  const outside = labelsOf(element)
    .flatMap(runsIn)
    .filter((run) => !own.includes(run));
  const parts = outside.length || kind === "text_field" ? [...new Set(outside)] : own;
  return { label: wordingOf(parts).replace(/\s*[:*]+$/, ""), parts };
}

/** The accessible name, from the sources that pages use in practice and in their usual order. */
function nameOf(element, label) {
  const inner = element.querySelector("img[alt], [aria-label], [title], svg title");
  const names = [
    element.hasAttribute("aria-labelledby") ? labelsOf(element)[0]?.textContent : "",
    element.getAttribute("aria-label"),
    isWording(label) ? label : "",
    element.getAttribute("alt"),
    element.getAttribute("title"),
    element.getAttribute("placeholder"),
    inner &&
      (inner.getAttribute("alt") ??
        inner.getAttribute("aria-label") ??
        inner.getAttribute("title") ??
        inner.textContent),
    element.matches("select, textarea") ? "" : element.textContent,
  ];
  return names.map(tidy).find(Boolean) ?? "";
}

/** The text drawn inside a field or a drop-down. A password is never read. */
function contentOf(element) {
  if (element.matches("select"))
    return element.multiple || element.size > 1 ? "" : tidy(element.selectedOptions[0]?.label);
  if (!element.matches("input, textarea")) return "";
  if (element.matches(":placeholder-shown")) return tidy(element.placeholder);
  return element.matches(
    "textarea, [type=text], [type=search], [type=email], [type=url], [type=tel], :not([type])",
  )
    ? tidy(element.value)
    : "";
}

const controls = remembered(() =>
  shownElements()
    .filter((element) => element.matches(CONTROLS) && !isMasked(element))
    .map((element) => {
      const role = KINDS.find(([, selector]) => element.matches(selector))[0];
      const { label, parts } = labelOf(element, role);
      const wordless = !LABELLED.includes(role) && !isWording(label);
      return {
        element,
        kind: wordless ? "icon" : role,
        label: wordless ? "" : label,
        parts,
        name: nameOf(element, label),
        content: role === "select" || role === "text_field" ? contentOf(element) : "",
        box: boxOf(element),
      };
    }),
);

/** Whether a control can be a target: whole, in one piece, and reached by clicks all over it. */
function isReachable({ element, box, parts }) {
  const points = [box.at(), box.at(0.25, 0.25), box.at(0.75, 0.25), box.at(0.25, 0.75), box.at(0.75, 0.75)];
  const reaches = (point) => {
    const top = stackAt(point)[0];
    return top && controlAround(top) === element;
  };
  const solid = box.width >= 8 && box.height >= 8 && element.getClientRects().length === 1;
  return (
    solid &&
    isWhole(element) &&
    opacityOf(element) > 0.3 &&
    !isDisabled(element) &&
    points.every(reaches) &&
    parts.every(isLegible)
  );
}

/** The largest ancestor of a control that holds none of its look-alikes: its row or section. */
function territoryOf(control, twins) {
  const others = twins.filter((twin) => twin !== control);
  return lineOf(control.element).findLast((above) => !others.some((twin) => holds(above, twin.element)));
}

/** The controls of this kind and name, in a row or section that shows the text `within`. */
function locate({ kind, name, within }) {
  const twins = controls().filter((control) => control.kind === kind && control.name === name);
  if (!within) return twins;
  return twins.filter((control) =>
    wordingOf(runsIn(territoryOf(control, twins) ?? control.element)).includes(within),
  );
}
