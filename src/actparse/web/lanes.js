// The rows of a timeline. A lane is an object with
//   name, gap, height     The height is in pixels, or a function of the timeline's width.
//   draw(context, view, top, height)
//   scale?                The texts of its top and its bottom.
//   tell?(frame, reach)   Lines about a frame, for the tooltip and the readout. `reach` is a few pixels, in frames.
//   quiet?                Whether it tells only when the pointer is on the lane itself.
//   grab?(frame, reach)   What a press there would take hold of, if anything:
//                         {cursor?, move?(frame), drop?(frame), cancel?()}, where frames have fractions.

/** Times, and close up the frames' numbers too. */
function axisLane({ origin, period, time, timeText }) {
  const frameTicks = (view) => {
    const every = [1, 2, 5, 10, 20].find((frames) => frames / view.framesPerPixel >= 110) ?? 50;
    const ticks = [];
    for (let frame = Math.ceil(view.from / every) * every; frame < view.to; frame += every) {
      ticks.push([frame, `${timeText(frame)} · ${formatCount(frame)}`]);
    }
    return ticks;
  };
  const timeTicks = (view) => {
    const { times, digits } = roundTimes(time(view.from), time(view.to), (view.right - view.left) / 80);
    return times.map((at) => [(at - origin) / period, formatTime(at, digits)]);
  };
  const draw = (context, view, top, height) => {
    context.fillStyle = THEME.line;
    if (view.showsFrames) {
      for (let frame = Math.ceil(view.from); frame < view.to; frame++) {
        context.fillRect(Math.round(view.x(frame)), top + height - 3, 1, 3);
      }
    }
    for (const [frame, text] of DATA.timed && view.showsFrames ? frameTicks(view) : timeTicks(view)) {
      const x = Math.round(view.x(frame));
      context.fillStyle = THEME.line;
      context.fillRect(x, top, 1, height);
      if (x + 4 + context.measureText(text).width < view.right) drawText(context, text, x + 4, top + 8, {});
    }
  };
  const name = !DATA.timed ? "Frame" : origin > EPOCH_SECONDS ? "UTC" : "Time";
  return { name, height: 18, gap: 2, draw };
}

/** Spans in one plain colour, such as the occurrences of a rule. */
function plainLane(name, spans) {
  const draw = (context, view, top, height) => drawRibbon(context, spans, view, top, height, plainSwatch());
  return { name, height: 18, gap: 2, draw };
}

/**
 * Steps in their colours. With `onBoundary(index, frame)`, the start of any step but the first can be
 * dragged, as far as leaves both neighbours a frame. `ribbon` draws them in place of `drawRibbon`.
 */
function stepLane(name, steps, { height = 32, tell, onBoundary, ribbon = drawRibbon } = {}) {
  let dragged = null;
  const draw = (context, view, top) => {
    ribbon(context, steps, view, top, height);
    context.fillStyle = THEME.ink;
    if (dragged !== null) context.fillRect(view.x(dragged) - 1, top - 2, 2, height + 4);
  };
  const grab = (frame, reach) => {
    const within = Math.min(firstAfter(steps, frame), steps.length - 1);
    const index = within + (2 * frame > steps[within].start + steps[within].end);
    if (!index || index === steps.length || Math.abs(steps[index].start - frame) > reach) return null;
    const move = (to) => (dragged = clamp(Math.round(to), steps[index - 1].start + 1, steps[index].end - 1));
    const cancel = () => (dragged = null);
    const drop = () => {
      const to = dragged;
      cancel();
      if (to !== null && to !== steps[index].start) onBoundary(index, to);
    };
    return { cursor: "col-resize", move, drop, cancel };
  };
  return { name, height, gap: 3, draw, tell, grab: onBoundary && steps.length ? grab : undefined };
}

/** Whiskers over the frames in which each step may have started: its `earliest` to its `latest`. */
function boundaryLane(steps) {
  const draw = (context, view, top) => {
    context.fillStyle = THEME.muted;
    const last = Math.min(firstAfter(steps, view.to) + 1, steps.length - 1);
    const first = Math.max(firstAfter(steps, view.from), 1);
    const crowded = last - first > (view.right - view.left) / 6;
    for (const step of steps.slice(first, last + 1)) {
      const [left, right] = [Math.round(view.x(step.earliest)), Math.round(view.x(step.latest))];
      if (crowded && right - left < 2) continue;
      context.fillRect(left - 1, top + 4, right - left + 1, 2);
      context.fillRect(left - 1, top + 1, 1, 8);
      context.fillRect(right - 1, top + 1, 1, 8);
    }
  };
  return { name: "Boundaries", height: 10, gap: 3, draw };
}

function mistakeLane(mistakes) {
  const draw = (context, view, top) => {
    context.fillStyle = THEME.wash;
    context.fillRect(view.left, top + 2, view.right - view.left, 6);
    context.fillStyle = THEME.bad;
    for (const { start, end } of mistakes.slice(firstAfter(mistakes, view.from), firstAfter(mistakes, view.to) + 1)) {
      const width = (end - start) / view.framesPerPixel;
      if (width > 0.05) context.fillRect(view.x(start), top + 2, Math.max(width, 1), 6);
    }
  };
  return { name: "Errors", height: 10, gap: 5, draw };
}

/** A mark for each deviation, with its name where that is clear of the others. */
function deviationLane(deviations) {
  const ROW = 14;
  const draw = (context, view, top, height) => {
    const reached = Array(Math.floor(height / ROW)).fill(view.left);
    const bottom = top + height;
    const visible = deviations.filter(({ start, end }) => end >= view.from && start <= view.to);
    // Among a crowd, a few names would seem to stand for all.
    const crowded = visible.length > (view.right - view.left) / 16;
    for (const { label, start, end, kind } of visible) {
      const [left, right] = [Math.max(view.x(start), view.left), view.x(end)];
      const color = TIMING_DEVIATIONS.includes(kind) ? THEME.warn : THEME.bad;
      context.fillStyle = color;
      context.fillRect(left - 1, bottom - 5, 2, 5);
      context.fillRect(left, bottom - 2, right - left, 2);
      if (crowded) continue;
      const text = kind === "skipped" ? `${kind} ${label}` : kind;
      const width = context.measureText(text).width;
      const x = left + 4 + width < view.right ? left + 4 : left - 4 - width;
      const row = reached.findIndex((used) => used <= Math.min(x, left));
      if (row < 0) continue;
      context.fillRect(left - 1, top + row * ROW, 2, ROW - 2);
      drawText(context, text, x, top + row * ROW + 6, { color });
      reached[row] = Math.max(x + width, left) + 6;
    }
  };
  const tell = (frame, reach) =>
    deviations
      .filter(({ start, end }) => start - reach <= frame && frame <= end + reach)
      .slice(0, 4)
      .map(({ kind, label }) => [deviationBadge(kind), " ", label]);
  const height = (width) => ROW * Math.min(deviations.length, width < 600 ? 3 : 2) + 5;
  return { name: "Deviations", height, gap: 5, draw, tell };
}

/** The unbroken runs of a trace that are in view. A point is {x, low, mean, high}, in pixels. */
function visibleRuns(trace, view, top, height) {
  const { low, mean, high, stride } = trace.scaleFor(view.framesPerPixel);
  const y = (level) => top + height - (height * level) / TOP_LEVEL;
  const last = Math.min(Math.ceil(view.to / stride), low.length - 1);
  const runs = [[]];
  for (let k = Math.max(Math.floor(view.from / stride) - 1, 0); k <= last; k++) {
    if (low[k] === MISSING) runs.push([]);
    else runs.at(-1).push({ x: view.x((k + 0.5) * stride), low: y(low[k]), mean: y(mean[k]), high: y(high[k]) });
  }
  return runs.filter((run) => run.length);
}

/**
 * The traces of a parse. Doubt hangs from the top; zoomed out, the worst under each pixel shows
 * faintly behind the mean.
 */
function confidenceLane([confidence, runnerUp, runnerUpChance]) {
  const draw = (context, view, top, height) => {
    context.fillStyle = THEME["good-wash"];
    context.fillRect(view.left, top, view.right - view.left, height);
    const [points = []] = visibleRuns(confidence, view, top, height);
    const half = confidence.scaleFor(view.framesPerPixel).stride / view.framesPerPixel / 2;
    // Bars fill ten times faster than one jagged shape.
    for (const [level, color] of [["low", THEME["warn-wash"]], ["mean", THEME.doubt]]) {
      context.fillStyle = color;
      for (const point of points) {
        const left = Math.floor(point.x - half);
        if (point[level] > top) context.fillRect(left, top, Math.ceil(point.x + half) - left, point[level] - top);
      }
    }
    context.fillStyle = THEME.card;
    context.fillRect(view.left, top + height / 2, view.right - view.left, 1);
  };
  const tell = (frame) => {
    const [other = null, chance] = [runnerUp?.valueAt(frame), runnerUpChance?.valueAt(frame)];
    return [
      `${percent(confidence.valueAt(frame))} sure`,
      other !== null && ["Runner-up: ", actionName(other), ` (${chance < 0.01 ? "under 1%" : percent(chance)})`],
    ];
  };
  return { name: "Confidence", height: 48, gap: 8, scale: ["100%", "0%"], draw, tell };
}

/** A line through the means, on the tint of `steps`. Zoomed out, the extremes under each pixel lie behind it. */
function signalLane(trace, steps) {
  const draw = (context, view, top, height) => {
    context.globalAlpha = 0.14;
    eachVisible(steps, view, (step, left, right) => {
      if (right - left < 3) return;
      context.fillStyle = swatch(step.label).fill;
      context.fillRect(left, top, right - left, height);
    });
    context.globalAlpha = 0.35;
    context.fillStyle = context.strokeStyle = THEME.trace;
    context.beginPath();
    for (const points of visibleRuns(trace, view, top + 2, height - 4)) {
      context.moveTo(points[0].x - 0.5, points[0].mean);
      for (const { x, low, mean, high } of points) {
        if (low - high > 1) context.fillRect(Math.floor(x), high, 1, low - high);
        context.lineTo(x, mean);
      }
    }
    context.globalAlpha = 1;
    context.stroke();
  };
  const tell = (frame) => {
    const value = trace.valueAt(frame);
    return [`${trace.name}: ${value === null ? "missing" : `about ${Number(value.toPrecision(3))}`}`];
  };
  return { name: trace.name, height: 34, gap: 3, draw, tell, quiet: true };
}

/** A trace of classes, such as another model's output, sampled at each pixel. */
function classLane(trace) {
  const draw = (context, view, top, height) => {
    const labelAt = (pixel) => trace.valueAt(view.frame(pixel + 0.5));
    for (let left = view.left, right = left; left < view.right; left = right) {
      const label = labelAt(left);
      while (right < view.right && labelAt(right) === label) right++;
      if (label !== null) drawBlock(context, label, left, right, top, height);
    }
  };
  const tell = (frame) => [`${trace.name}: ${trace.valueAt(frame) ?? "missing"}`];
  return { name: trace.name, height: 22, gap: 3, draw, tell, quiet: true };
}

/** A lane for each of a signal's traces. */
function signalLanes(traces, steps) {
  return traces.map((trace) => (trace.classes ? classLane(trace) : signalLane(trace, steps)));
}
