// The rows of the timeline. A lane is {name, height, gap, draw(context, view, top), tell(frame)?}.

/** Frames `from` to `to`, shown between the pixels `left` and `right`. */
function makeView(from, to, left, right) {
  const framesPerPixel = (to - from) / (right - left);
  const x = (frame) => left + (frame - from) / framesPerPixel;
  const frame = (pixel) => from + (pixel - left) * framesPerPixel;
  return { from, to, left, right, framesPerPixel, x, frame };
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
  eachVisible(spans, view, (span, left, right) =>
    drawBlock(context, span.label, left, right, top, height, colors),
  );
}

function axisLane(recording) {
  const draw = (context, view, top) => {
    const count = (view.right - view.left) / 80;
    const { times, digits } = roundTimes(recording.time(view.from), recording.time(view.to), count);
    for (const time of times) {
      const x = Math.round(view.x((time - recording.origin) / recording.period));
      const text = formatTime(time, digits);
      context.fillStyle = THEME.line;
      context.fillRect(x, top, 1, 18);
      if (x + 4 + context.measureText(text).width < view.right) drawText(context, text, x + 4, top + 8, {});
    }
  };
  const name = !DATA.timed ? "Frame" : recording.origin > EPOCH_SECONDS ? "UTC" : "Time";
  return { name, height: 18, gap: 2, draw };
}

function levelLane(spans, depth) {
  return {
    name: ["Task", "Parts"][depth] ?? "",
    height: 18,
    gap: 2,
    draw: (context, view, top) => drawRibbon(context, spans, view, top, 18, PLAIN_SWATCH),
  };
}

function ribbonLane(name, spans, height) {
  return { name, height, gap: 3, draw: (context, view, top) => drawRibbon(context, spans, view, top, height) };
}

/** Whiskers over the frames in which each step may have started. */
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

function deviationLane(deviations, framesPerStep) {
  const draw = (context, view, top) => {
    let reached = -Infinity;
    for (const { label, start, end, kind } of deviations) {
      if (end < view.from || start > view.to) continue;
      const [left, right] = [Math.max(view.x(start), view.left), view.x(end)];
      const color = TIMING_DEVIATIONS.includes(kind) ? THEME.warn : THEME.bad;
      context.fillStyle = color;
      const tickTop = left < reached ? 12 : 0;
      context.fillRect(left - 1, top + tickTop, 2, 16 - tickTop);
      context.fillRect(left, top + 14, right - left, 2);
      if (left < reached || framesPerStep < 6 * view.framesPerPixel) continue;
      const text = kind === "skipped" ? `${kind} ${label}` : kind;
      const width = context.measureText(text).width;
      drawText(context, text, left + 4 + width < view.right ? left + 4 : left - 4 - width, top + 6, { color });
      reached = left + 8 + width;
    }
  };
  return { name: "Deviations", height: 16, gap: 5, draw };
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

/** Doubt hangs from the top. Zoomed out, the worst under each pixel shows faintly behind the mean. */
function confidenceLane(trace) {
  const height = 36;
  const draw = (context, view, top) => {
    context.fillStyle = "#dcebe2";
    context.fillRect(view.left, top, view.right - view.left, height);
    const [points] = visibleRuns(trace, view, top, height);
    const half = trace.scaleFor(view.framesPerPixel).stride / view.framesPerPixel / 2;
    // Bars fill ten times faster than one jagged shape.
    for (const [level, color] of [["low", "#e9e6d3"], ["mean", "#f2b45e"]]) {
      context.fillStyle = color;
      for (const point of points) {
        const left = Math.floor(point.x - half);
        if (point[level] > top) context.fillRect(left, top, Math.ceil(point.x + half) - left, point[level] - top);
      }
    }
  };
  return { name: "Confidence", height, gap: 8, draw };
}

/** A line through the means. Zoomed out, the extremes under each pixel lie behind it. */
function signalLane(trace, steps) {
  const height = 34;
  const draw = (context, view, top) => {
    context.globalAlpha = 0.12;
    eachVisible(steps, view, (step, left, right) => {
      if (right - left < 3) return;
      context.fillStyle = swatch(step.label).fill;
      context.fillRect(left, top, right - left, height);
    });
    context.globalAlpha = 1;
    context.fillStyle = "#b4becb";
    context.strokeStyle = "#3a4a5e";
    context.beginPath();
    for (const points of visibleRuns(trace, view, top + 2, height - 4)) {
      context.moveTo(points[0].x - 0.5, points[0].mean);
      for (const { x, low, mean, high } of points) {
        if (low - high > 1) context.fillRect(Math.floor(x), high, 1, low - high);
        context.lineTo(x, mean);
      }
    }
    context.stroke();
  };
  const tell = (frame) => {
    const value = trace.valueAt(frame);
    return `${trace.name}: ${value === null ? "missing" : `about ${Number(value.toPrecision(3))}`}`;
  };
  return { name: trace.name, height, gap: 3, draw, tell };
}

/** The top class of another model's output, sampled at each pixel. */
function inputLane(trace, classes) {
  const { low, stride } = trace.scales[0];
  const labelAt = (frame) => classes[low[Math.floor(frame / stride)]];
  const draw = (context, view, top) => {
    for (let left = view.left, right = left; left < view.right; left = right) {
      const label = labelAt(view.frame(left + 0.5));
      while (right < view.right && labelAt(view.frame(right + 0.5)) === label) right++;
      if (label !== undefined) drawBlock(context, label, left, right, top, 22);
    }
  };
  return { name: "Input", height: 22, gap: 3, draw, tell: (frame) => `Input: ${labelAt(frame) ?? "missing"}` };
}

function makeLanes(recording, [confidence, ...channels]) {
  const { steps, levels, truth, mistakes, deviations } = recording;
  const { classes } = recording.traces;
  const input = classes.length ? [inputLane(channels.pop(), classes)] : [];
  return [
    axisLane(recording),
    ...levels.map(levelLane),
    ribbonLane("Steps", steps, 32),
    boundaryLane(steps),
    ...(truth ? [ribbonLane("Truth", truth, 22), mistakeLane(mistakes)] : []),
    ...(deviations.length ? [deviationLane(deviations, recording.frames / steps.length)] : []),
    confidenceLane(confidence),
    ...input,
    ...channels.map((trace) => signalLane(trace, steps)),
  ];
}
