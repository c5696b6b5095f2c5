// Called on a node of the accessibility tree: reaches it, fills it, or chooses one of its options.
function work(verb, argument) {
  const element = this.nodeType === Node.TEXT_NODE ? this.parentElement : this;
  const announce = () => {
    for (const type of ["input", "change"]) element.dispatchEvent(new Event(type, { bubbles: true }));
  };

  function reach() {
    if (element.disabled) return { mistake: "That element is disabled." };
    let cover = null;
    // A styled check box is often hidden, and its label is what a person clicks.
    for (const target of [element, ...(element.labels ?? [])]) {
      for (const block of ["nearest", "center"]) {
        target.scrollIntoView({ block, inline: "nearest", behavior: "instant" });
        const box = [...target.getClientRects()].find(({ width, height }) => width > 1 && height > 1);
        if (!box) continue;
        const x = (Math.max(box.left, 0) + Math.min(box.right, innerWidth)) / 2;
        const y = (Math.max(box.top, 0) + Math.min(box.bottom, innerHeight)) / 2;
        const top = target.getRootNode().elementFromPoint(x, y);
        if (target.contains(top)) return { at: [x, y] };
        cover ??= top;
      }
    }
    if (!cover) return { mistake: "That element is not visible. For an option of a list, use `select`." };
    return coveredBy(cover);
  }

  function coveredBy(cover) {
    return { mistake: "Something covers that element.", quoted: `In the way: ${cover?.innerText?.split("\n", 3).join(" ") ?? ""}` };
  }

  // The element is a frame: a point inside it, as the document around it sees that point.
  function outward([inX, inY]) {
    const box = element.getBoundingClientRect();
    const style = getComputedStyle(element);
    const x = box.left + ((element.clientLeft + parseFloat(style.paddingLeft) + inX) * box.width) / element.offsetWidth;
    const y = box.top + ((element.clientTop + parseFloat(style.paddingTop) + inY) * box.height) / element.offsetHeight;
    const top = element.getRootNode().elementFromPoint(x, y);
    return top === element ? { at: [x, y] } : coveredBy(top);
  }

  function fill(text) {
    const isField = element.matches("textarea, input:not([type=checkbox], [type=radio], [type=file])");
    if (!(isField || element.isContentEditable) || element.readOnly) {
      return { mistake: "That element takes no text." };
    }
    element.focus();
    if (["date", "time", "datetime-local", "month", "week", "color", "range"].includes(element.type)) {
      element.value = text;
      announce();
      return element.value === text ? {} : { mistake: "The field does not take that value." };
    }
    if (isField) element.select();
    else getSelection().selectAllChildren(element);
    return { ready: true };
  }

  function select(text) {
    if (!element.matches("select")) return { mistake: "That is no plain list. Click it, then its option." };
    const options = [...element.options].filter((option) => !option.disabled);
    const chosen = options.find((option) => option.label.trim().toLowerCase() === text.trim().toLowerCase());
    if (!chosen) {
      const labels = options.slice(0, 50).map((option) => option.label);
      return { mistake: "The list has no such option.", quoted: `Options: ${labels.join("; ")}` };
    }
    chosen.selected = true;
    announce();
    return {};
  }

  return { reach, outward, fill, select }[verb](argument);
}
