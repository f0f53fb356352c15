// The page over all recordings.

const CYCLES = RECORDINGS.flatMap((recording) =>
  recording.cycles.map((span) => ({ recording, span, length: recording.lengthOf(span) })),
);
const METRIC_NAMES = { accuracy: "Accuracy", edit: "Edit", segment_accuracy: "Segment accuracy" };

const total = (value) => RECORDINGS.reduce((sum, recording) => sum + value(recording), 0);
const largest = (rows, value) => rows.reduce((most, row) => Math.max(most, value(row)), 0);

/** `open(recording, span)` goes to a recording's own page. */
function showOverview(open) {
  const metricName = (key) => METRIC_NAMES[key] ?? key[0].toUpperCase() + key.slice(1).replaceAll("_", " ");
  showTiles(byId("overview-tiles"), [
    ["Recordings", RECORDINGS.length.toLocaleString("en")],
    ["Length", formatLength(total((recording) => recording.frames * recording.period))],
    ["Deviations", total((recording) => recording.deviations.length).toLocaleString("en")],
    ...DATA.metrics.map(([key, value]) => [metricName(key), value.toFixed(1)]),
  ]);
  showRecordings(open);
  showCycles(open);
  showVariation();
  showConfusions();
}

function showRecordings(open) {
  const labelled = RECORDINGS.some((recording) => recording.truth);
  const longest = largest(RECORDINGS, (recording) => recording.frames * recording.period);
  const shown = new WeakMap();
  const ribbon = (recording) => {
    const canvas = element("canvas");
    shown.set(canvas, recording);
    return styled(canvas, { height: "20px" });
  };
  const drawRibbons = () => {
    for (const canvas of byId("recordings").querySelectorAll("canvas")) {
      const { steps, truth, period } = shown.get(canvas);
      const { context, width } = blankCanvas(canvas, 20);
      const view = makeView(0, longest / period, 0, width);
      drawRibbon(context, steps, view, truth ? 0 : 3, 13);
      if (truth) drawRibbon(context, truth, view, 14, 6);
    }
  };
  byId("recordings-note").textContent =
    `Choose one to open its timeline.${labelled ? " The thin ribbon is the truth." : ""}`;
  const columns = [
    { title: "Name", cell: ({ name }) => name, sortBy: ({ name }) => name },
    { title: "Steps", cell: ribbon, classes: ".ribbon" },
    numberColumn("Length", ({ frames, period }) => frames * period, formatLength, ".wide-only"),
    numberColumn("Deviations", ({ deviations }) => deviations.length, String, ".wide-only"),
    numberColumn("Sure", ({ confidence }) => confidence, percent, labelled ? ".wide-only" : ""),
    ...(labelled ? [numberColumn("Accuracy", ({ accuracy }) => accuracy, (share) => percent(share, 1))] : []),
  ];
  showTable(byId("recordings"), RECORDINGS, columns, { pageSize: 10, onChoose: open, onPage: drawRibbons });
  addEventListener("resize", drawRibbons);
  addEventListener("hashchange", drawRibbons);
}

/** A dot for each cycle in the order recorded, over the band that holds the middle 80%. */
function showCycles(open) {
  const canvas = byId("cycles");
  canvas.parentElement.hidden = !DATA.cycles;
  if (!DATA.cycles) return;
  const { count, low, median, high } = DATA.cycles;
  byId("cycles-note").textContent =
    `From first step to last, in the order recorded. The median of ${count.toLocaleString("en")} is ` +
    `${formatLength(median)}, and the band holds the middle 80%: ${formatRange(low, high)}.`;
  const [left, top, height, most] = [56, 8, 150, 1.1 * largest(CYCLES, (cycle) => cycle.length)];
  const x = (index) => left + ((index + 0.5) * (canvas.clientWidth - left)) / count;
  const y = (length) => top + height * (1 - length / most);

  function draw() {
    const { context, width } = blankCanvas(canvas, top + height + 10);
    context.fillStyle = "#e6eef8";
    context.fillRect(left, y(high), width - left, y(low) - y(high));
    const { times, digits } = roundTimes(0, most, 5);
    for (const time of times) {
      context.fillStyle = THEME.line;
      context.fillRect(left, Math.round(y(time)), width - left, 1);
      drawText(context, formatTime(time, digits), left - 8, y(time), { align: "right" });
    }
    context.fillStyle = THEME.accent;
    context.fillRect(left, Math.round(y(median)), width - left, 1);
    CYCLES.forEach(({ length }, index) => {
      context.beginPath();
      context.arc(x(index), y(length), clamp((width - left) / count / 2, 1.5, 4.5), 0, 2 * Math.PI);
      context.fill();
    });
  }

  function nearest({ offsetX, offsetY }) {
    const distances = CYCLES.map(({ length }, index) => Math.hypot(x(index) - offsetX, y(length) - offsetY));
    return CYCLES[distances.reduce((best, distance, index) => (distance < distances[best] ? index : best), 0)];
  }

  canvas.onpointermove = (event) => {
    const { recording, span, length } = nearest(event);
    const when = `${formatLength(length)}, from ${formatTime(recording.time(span.start))}`;
    showTooltip(event, [element("b", recording.name), when]);
  };
  canvas.onpointerleave = (event) => showTooltip(event);
  canvas.onclick = (event) => {
    showTooltip(event);
    open(nearest(event).recording, nearest(event).span);
  };
  new ResizeObserver(() => requestAnimationFrame(draw)).observe(canvas);
}

function showVariation() {
  const most = largest(DATA.variation, (row) => row.high);
  const bar = ({ label, low, median, high }) => rangeBar(label, low / most, high / most, median / most);
  const columns = [
    actionColumn("Step", (row) => row.label),
    numberColumn("Count", (row) => row.count, String, ".wide-only"),
    numberColumn("Median", (row) => row.median, formatLength),
    { title: "", cell: bar, classes: ".chart" },
    {
      title: "Range",
      cell: ({ low, high }) => formatRange(low, high),
      sortBy: ({ low, high }) => high - low,
      classes: ".number",
    },
  ];
  showTable(byId("variation"), DATA.variation, columns, { pageSize: 10, empty: "No steps were found." });
}

function showConfusions() {
  const { measured, pairs } = DATA.confusions;
  byId("confusions-note").textContent = measured
    ? "Time given to the wrong action, and its share of the true action's time."
    : "There are no labels to check against, so this is what the model's own probabilities expect.";
  const columns = [
    actionColumn(measured ? "Truth" : "May be", (pair) => pair.actual),
    actionColumn("Parsed as", (pair) => pair.given),
    numberColumn("Time", (pair) => pair.length, formatLength),
    numberColumn("Share", (pair) => pair.share, (share) => percent(share, 1)),
  ];
  showTable(byId("confusions"), pairs, columns, { pageSize: 10, empty: "None." });
}
