// Says whether this document shows an element, a text, or such an element with that text.
([selector, text]) => {
  // A form's fields can shadow its methods, and a named image those of the document.
  const all = (root, selector) => {
    const kind = root instanceof Element ? Element : root instanceof Document ? Document : DocumentFragment;
    return [...kind.prototype.querySelectorAll.call(root, selector)];
  };
  const shadows = (root) => [root, ...all(root, "*")].flatMap(({ shadowRoot }) => (shadowRoot ? [shadowRoot, ...shadows(shadowRoot)] : []));
  const isVisible = (element) => {
    const shown = element.closest("select") ?? element;
    return getComputedStyle(shown).display === "contents" || shown.checkVisibility({ visibilityProperty: true });
  };
  const words = (node) => {
    if (node instanceof Text) return node.data;
    if (!(node instanceof Element && isVisible(node))) return "";
    // The text of a drop-down list has all its options, of which only one shows.
    const chosen = (text, list) => text.replace(list.innerText, () => list.selectedOptions[0]?.label ?? "");
    return all(node, "select:not([multiple], [size])").filter(isVisible).reduce(chosen, node.innerText ?? node.textContent);
  };
  const textsOf = (element) => {
    if (element.matches("input, textarea")) return [element.value];
    if (element.matches("select")) return [...element.selectedOptions].map(({ label }) => label);
    const inside = shadows(element).filter(({ host }) => isVisible(host));
    return [words(element), ...inside.map((root) => [...root.childNodes].map(words).join(" "))];
  };
  const plain = (text) => text.normalize().toLowerCase().replace(/\s+/g, " ").trim();

  let elements;
  try {
    elements = [document, ...shadows(document)].flatMap((root) => all(root, selector ?? ":root"));
  } catch {
    return {};
  }
  const hasText = (element) => text === null || textsOf(element).some((own) => plain(own).includes(plain(text)));
  const isFrameVisible = frameElement ? isVisible(frameElement) : innerWidth > 0;
  return { is_there: isFrameVisible && elements.some((element) => isVisible(element) && hasText(element)) };
};
