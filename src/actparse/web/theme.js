// The colours of theme.css, for canvases, and the moments at which a page must be drawn again.

const FONT = getComputedStyle(document.body).fontFamily;
const THEME = {};
const THEME_COLORS = [
  ...["card", "ink", "muted", "line", "wash", "idle", "rule", "trace", "doubt"],
  ...["accent", "good", "warn", "bad", "accent-wash", "good-wash", "warn-wash", "bad-wash"],
];
const SWATCHES = new Map(DATA.swatches.map(([name, fill, ink]) => [name, { fill, ink }]));
const painters = new Set();

const isPrinting = () => document.documentElement.classList.contains("printing");
const plainSwatch = () => ({ fill: THEME.rule, ink: THEME.ink });

/** An action's colour, and that of text on it. */
function swatch(label) {
  return label === BACKGROUND ? { fill: THEME.idle, ink: THEME.ink } : (SWATCHES.get(label) ?? plainSwatch());
}

/** Call `paint` whenever the colours change, and before and after printing. */
function onRepaint(paint) {
  painters.add(paint);
}

function repaint() {
  const style = getComputedStyle(document.body);
  for (const name of THEME_COLORS) THEME[name] = style.getPropertyValue(`--${name}`);
  for (const paint of painters) paint();
}

/** No script runs while a browser lays out paper, so the page takes its shape just before. */
function setPrinting(printing) {
  if (printing === isPrinting()) return;
  document.documentElement.classList.toggle("printing", printing);
  repaint();
}

addEventListener("beforeprint", () => setPrinting(true));
addEventListener("afterprint", () => setPrinting(false));
matchMedia("print").addEventListener("change", (event) => setPrinting(event.matches));
matchMedia("(prefers-color-scheme: dark)").addEventListener("change", repaint);
repaint();
