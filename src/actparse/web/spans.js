// Spans are {label, start, end, observed?} in frames. A list of them is in order and does not overlap.

/** Rows of [label, start, end, ...more] as objects. */
function toSpans(rows, ...more) {
  const keys = ["label", "start", "end", ...more];
  return rows.map((row) => {
    const span = {};
    keys.forEach((key, index) => (span[key] = row[index]));
    return span;
  });
}

/** The index of the first of the ordered `spans` that ends after `frame`. */
function firstAfter(spans, frame) {
  let [low, high] = [0, spans.length];
  while (low < high) {
    const middle = (low + high) >> 1;
    if (spans[middle].end > frame) high = middle;
    else low = middle + 1;
  }
  return low;
}

function spanAt(spans, frame) {
  const span = spans[firstAfter(spans, frame)];
  return span?.start <= frame ? span : null;
}

/** Frames `from` to `to`, shown between the pixels `left` and `right`. */
function makeView(from, to, left, right) {
  const framesPerPixel = (to - from) / (right - left);
  const x = (frame) => left + (frame - from) / framesPerPixel;
  const frame = (pixel) => from + (pixel - left) * framesPerPixel;
  return { from, to, left, right, framesPerPixel, showsFrames: framesPerPixel < 1 / 10, x, frame };
}

/** Call `draw(span, left, right)` for the visible spans, at most once for each pixel. */
function eachVisible(spans, view, draw) {
  let reached = -Infinity;
  for (let k = firstAfter(spans, view.from); k < spans.length && spans[k].start < view.to; k++) {
    const left = Math.max(Math.round(view.x(spans[k].start)), view.left, reached);
    const right = Math.min(Math.round(view.x(spans[k].end)), view.right);
    if (right <= left) continue;
    draw(spans[k], left, right);
    reached = right;
  }
}

function drawRibbon(context, spans, view, top, height, colors) {
  eachVisible(spans, view, ({ label, observed }, left, right) =>
    drawBlock(context, label, left, right, top, height, { colors, observed }),
  );
}

/** Times and lengths in a recording of `frames` frames, of which frame 0 begins at `origin`. */
function makeClock({ frames, origin, period }) {
  const time = (frame) => origin + frame * period;
  const digits = clamp(Math.ceil(-Math.log10(period) - 1e-9), 1, 6);
  // With enough digits to tell neighbouring frames apart.
  const timeText = (frame) => formatTime(time(frame), digits);
  return { frames, origin, period, time, timeText, lengthOf: (span) => (span.end - span.start) * period };
}
