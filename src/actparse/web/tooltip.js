// The one tooltip of a page.

const TOOLTIP = document.body.appendChild(Object.assign(element("div"), { id: "tooltip", hidden: true }));

/** Show `lines` beside the pointer, or hide the tooltip if there are none. A line is nodes or text. */
function showTooltip(event, lines = []) {
  TOOLTIP.hidden = !lines.length;
  if (TOOLTIP.hidden) return;
  TOOLTIP.replaceChildren(...lines.map((line) => element("div", ...[line].flat())));
  const beside = (at, size, limit) => `${Math.max(at + 14 + size < limit ? at + 14 : at - 14 - size, 0)}px`;
  TOOLTIP.style.left = beside(event.clientX, TOOLTIP.offsetWidth, document.documentElement.clientWidth);
  TOOLTIP.style.top = beside(event.clientY, TOOLTIP.offsetHeight, innerHeight);
}
