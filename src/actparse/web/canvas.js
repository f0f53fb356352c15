// Drawing on a canvas.

const PRINT_SCALE = 3;

/** Size and clear a canvas. The context draws in CSS pixels. */
function blankCanvas(canvas, height) {
  canvas.style.height = `${height}px`;
  const [width, scale] = [canvas.clientWidth, isPrinting() ? PRINT_SCALE : devicePixelRatio * (canvas.currentCSSZoom ?? 1)];
  canvas.width = Math.round(width * scale);
  canvas.height = Math.round(height * scale);
  const context = canvas.getContext("2d");
  context.scale(scale, scale);
  // A canvas brings its own ground, so that it stays readable where a browser forces other colours.
  context.fillStyle = THEME.card;
  context.fillRect(0, 0, width, height);
  context.font = `12px ${FONT}`;
  context.textBaseline = "middle";
  return { context, width };
}

/** Write `text`, shortened to `room` pixels, or nothing if too little of it fits. */
function drawText(context, text, x, y, { room = Infinity, align = "left", color = THEME.muted }) {
  const width = context.measureText(text).width;
  if (width > room) {
    const letters = [...text];
    const kept = Math.floor((letters.length * (room - 12)) / width);
    if (kept < 7) return;
    // Names in one task tend to differ at their ends, so the middle goes.
    const tail = Math.floor(kept / 2);
    text = `${letters.slice(0, kept - tail).join("")}…${letters.slice(-tail).join("")}`;
  }
  context.fillStyle = color;
  context.textAlign = align;
  context.fillText(text, x, y);
}

/** Pale stripes in a frame: the look of a step that was inferred and not seen. */
function drawHatching(context, color, left, top, width, height) {
  context.save();
  context.beginPath();
  context.rect(left, top, width, height);
  context.clip();
  context.strokeStyle = color;
  context.lineWidth = 2;
  context.strokeRect(left, top, width, height);
  context.globalAlpha = 0.45;
  context.beginPath();
  for (let x = left - height; x < left + width; x += 7) {
    context.moveTo(x, top + height);
    context.lineTo(x + height, top);
  }
  context.stroke();
  context.restore();
}

/** One step of a ribbon, with its name if there is room. */
function drawBlock(context, label, left, right, top, height, { colors = swatch(label), observed = true } = {}) {
  const width = right - left;
  context.fillStyle = colors.fill;
  if (observed) context.fillRect(left, top, width > 4 ? width - 1 : width, height);
  else drawHatching(context, colors.fill, left, top, width > 4 ? width - 1 : width, height);
  if (width < (label === UNKNOWN ? 12 : 22) || height < 14 || label === BACKGROUND) return;
  const options = { room: width - 5, align: "center", color: observed ? colors.ink : THEME.ink };
  const [font, x, y] = [context.font, left + width / 2, top + height / 2 + 0.5];
  const fits = (text) => context.measureText(text).width <= options.room;
  if (!fits(label)) context.font = `10px ${FONT}`;
  const lines = !fits(label) && height >= 22 ? halves(label) : [label];
  if (lines.length > 1 && lines.every(fits)) {
    lines.forEach((line, row) => drawText(context, line, x, y + 10.5 * (row - 0.5), options));
  } else drawText(context, label, x, y, options);
  context.font = font;
}

/** A name split at the space or underscore nearest its middle, if it has one. */
function halves(name) {
  const cuts = [...name.matchAll(/[ _]/g)].map((found) => found.index + 1);
  const [cut] = cuts.sort((a, b) => Math.abs(2 * a - name.length) - Math.abs(2 * b - name.length));
  return cut ? [name.slice(0, cut), name.slice(cut)] : [name];
}
