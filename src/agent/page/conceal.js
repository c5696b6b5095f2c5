// Called on an element: makes it transparent, or undoes that. An animation does it, so that
// neither the document nor a value that a form would send is touched.
function conceal(hides) {
  globalThis.benchConcealed ??= [];
  if (!hides) return benchConcealed.splice(0).forEach((animation) => animation.cancel());
  // A style marked `!important` beats an animation, but hardly all three.
  const hidden = { opacity: 0, filter: "opacity(0)", clipPath: "inset(50%)" };
  benchConcealed.push(Element.prototype.animate.call(this, [hidden, hidden], { fill: "both" }));
}
