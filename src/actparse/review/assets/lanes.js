// The lanes that tell what the user fixed from what the model proposes.

const UNLABELLED = "";
const INVISIBLE = "#00000000";

const middleOf = ({ start, end }) => Math.floor((start + end) / 2);

/** The share of a span's frames that the `fixed` spans cover. */
function fixedShare(span, fixed) {
  let frames = 0;
  for (let k = firstAfter(fixed, span.start); fixed[k]?.start < span.end; k++) {
    frames += Math.min(fixed[k].end, span.end) - Math.max(fixed[k].start, span.start);
  }
  return frames / (span.end - span.start);
}

/** A `ribbon` for `stepLane`: fixed frames are solid, and proposed ones pale in a frame. */
function editedRibbon(fixed) {
  return (context, steps, view, top, height) => {
    const block = (span, left, right, fill, ink, observed) =>
      drawBlock(context, span.label, left, right, top, height, { colors: { fill, ink }, observed });
    eachVisible(steps, view, (step, left, right) => {
      const isEmpty = step.label === UNLABELLED;
      const fill = isEmpty ? THEME.muted : swatch(step.label).fill;
      if (!isEmpty) block(step, left, right, step.observed ? `${fill}48` : fill, INVISIBLE, step.observed);
      if (right - left < 5) return;
      context.strokeStyle = fill;
      context.lineWidth = 1;
      context.setLineDash(isEmpty ? [4, 3] : []);
      context.strokeRect(left + 0.5, top + 0.5, right - left - 2, height - 1);
      context.setLineDash([]);
    });
    eachVisible(fixed, view, (span, left, right) => block(span, left, right, swatch(span.label).fill, INVISIBLE));
    eachVisible(steps, view, (step, left, right) => {
      const ink = fixedShare(step, fixed) > 0.6 ? swatch(step.label).ink : THEME.ink;
      if (step.observed) block(step, left, right, INVISIBLE, ink);
    });
  };
}

/** A bar under each doubtful stretch, and a pin under each boundary that is fixed. */
function attentionLane(doubts, cuts) {
  const pins = cuts.map((frame) => ({ start: frame, end: frame + 1 }));
  const draw = (context, view, top) => {
    context.fillStyle = THEME.doubt;
    eachVisible(doubts, view, (_, left, right) => context.fillRect(left, top + 1, Math.max(right - left - 1, 1), 5));
    context.fillStyle = THEME.ink;
    context.beginPath();
    for (let k = firstAfter(pins, view.from), reached = 0; pins[k]?.start <= view.to; k++) {
      const x = Math.round(view.x(pins[k].start)) - 0.5;
      if (x < reached) continue;
      context.moveTo(x, top - 2);
      context.lineTo(x + 4, top + 6);
      context.lineTo(x - 4, top + 6);
      reached = x + 9;
    }
    context.fill();
  };
  return { name: "", height: 8, gap: 5, draw };
}
