// The page over all recordings.

const CYCLES = RECORDINGS.flatMap((recording) =>
  recording.cycles.map((span) => ({ recording, span, length: recording.lengthOf(span) })),
);
const METRIC_NAMES = { edit: "Edit score", missing: "Missing steps" };

const recordingTable = makeTable("recordings", 10);
const variationTable = makeTable("variation", 10, "No steps were found.");
const confusionTable = makeTable("confusions", 10);

const total = (value) => RECORDINGS.reduce((sum, recording) => sum + value(recording), 0);
const largest = (rows, value) => rows.reduce((most, row) => Math.max(most, value(row)), 0);

function showOverview() {
  const metricName = (key) => METRIC_NAMES[key] ?? key[0].toUpperCase() + key.slice(1).replaceAll("_", " ");
  showTiles(byId("overview-tiles"), [
    ["Recordings", formatCount(RECORDINGS.length)],
    ["Not parsed", DATA.failures.length || null],
    ["Length", formatLength(total((recording) => recording.frames * recording.period))],
    ["Deviations", formatCount(total((recording) => recording.deviations.length))],
    ...DATA.metrics.map(([key, value]) => [metricName(key), `${value.toFixed(1)}%`]),
  ]);
  const about = (name, text) => [element("b", name), `: ${text}`];
  showList("failures", DATA.failures.map(([name, reason]) => about(name, reason)));
  showList("all-notices", sharedNotices().map(([text, names]) => about(someOf(names), text)));
  showRecordings();
  drawCycleTimes();
  showVariation();
  showConfusions();
}

/** Each notice once, with the names of the recordings that it is about. */
function sharedNotices() {
  const names = new Map();
  for (const { name, notices } of RECORDINGS) {
    for (const text of notices) (names.get(text) ?? names.set(text, []).get(text)).push(name);
  }
  return [...names];
}

function someOf(names) {
  return names.slice(0, 3).join(", ") + (names.length > 3 ? ` and ${formatCount(names.length - 3)} more` : "");
}

const LONGEST = largest(RECORDINGS, (recording) => recording.frames * recording.period);

function showRecordings() {
  const labelled = RECORDINGS.some((recording) => recording.truth);
  const ribbon = (recording) => styled(Object.assign(element("canvas"), { recording }), { height: "20px" });
  byId("recordings-note").replaceChildren(
    element("span.screen-only", "Choose one to open its timeline. "),
    labelled ? "The thin ribbon is the truth." : "",
  );
  const columns = [
    textColumn("Name", ({ name }) => name),
    { title: "Steps", cell: ribbon, classes: ".ribbon" },
    numberColumn("Length", ({ frames, period }) => frames * period, formatLength, ".wide-only"),
    numberColumn("Deviations", ({ deviations }) => deviations.length, formatCount),
    numberColumn("Sure", ({ confidence }) => confidence, percent, labelled ? ".wide-only" : ""),
    ...(labelled ? [numberColumn("Accuracy", ({ accuracy }) => accuracy, (share) => percent(share, 1))] : []),
  ];
  recordingTable.show(RECORDINGS, columns, { onChoose: openRecording, onPage: drawRibbons });
}

function drawRibbons() {
  for (const canvas of byId("recordings").querySelectorAll("canvas")) {
    const { steps, truth, period } = canvas.recording;
    const { context, width } = blankCanvas(canvas, 20);
    const view = makeView(0, LONGEST / period, 0, width);
    drawRibbon(context, steps, view, truth ? 0 : 3, 13);
    if (truth) drawRibbon(context, truth, view, 14, 6);
  }
}

addEventListener("resize", drawRibbons);

/** A dot for each cycle in the order recorded, over the band that holds the middle 80%. */
function drawCycleTimes() {
  const canvas = byId("cycle-times");
  canvas.parentElement.hidden = !DATA.cycles;
  if (!canvas.clientWidth) return;
  const { count, low, median, high } = DATA.cycles;
  byId("cycle-times-note").textContent =
    `From first step to last, in the order recorded. The median of ${formatCount(count)} is ` +
    `${formatLength(median)}, and the band holds the middle 80%: ${formatRange(low, high)}.`;
  const [left, top, height, most] = [56, 8, 150, 1.1 * largest(CYCLES, (cycle) => cycle.length)];
  const { context, width } = blankCanvas(canvas, top + height + 10);
  const x = (index) => left + ((index + 0.5) * (width - left)) / count;
  const y = (length) => top + height * (1 - length / most);
  context.fillStyle = THEME["accent-wash"];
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
  canvas.onclick = (event) => openRecording(nearest(event).recording, nearest(event).span);
}

addEventListener("resize", drawCycleTimes);
onRepaint(drawCycleTimes);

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
  variationTable.show(DATA.variation, columns);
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
  confusionTable.show(pairs, columns);
}
