// The page over all recordings.

const METRIC_NAMES = { edit: "Edit score", missing: "Missing steps" };

const recordingTable = makeTable("recordings", 10);
const allCyclesTable = makeTable("all-cycles", 10, "No cycle was found.");
const variationTable = makeTable("variation", 10, "No cycle is complete.");
const confusionTable = makeTable("confusions", 10);

const total = (value) => RECORDINGS.reduce((sum, recording) => sum + value(recording), 0);

function showOverview() {
  const metricName = (key) => METRIC_NAMES[key] ?? key[0].toUpperCase() + key.slice(1).replaceAll("_", " ");
  showTiles(byId("overview-tiles"), [
    ["Recordings", formatCount(RECORDINGS.length)],
    ["Not parsed", DATA.failures.length || null],
    ["Length", formatLength(total((recording) => recording.frames * recording.period))],
    ...cycleTiles(CYCLES),
    ["Median cycle", ALL_CYCLES.count ? formatLength(ALL_CYCLES.median) : null],
    ["Deviations", formatCount(total((recording) => recording.deviations.length))],
    ...DATA.metrics.map(([key, value]) => [metricName(key), `${value.toFixed(1)}%`]),
  ]);
  const about = (name, text) => [element("b", name), `: ${text}`];
  showList("failures", DATA.failures.map(([name, reason]) => about(name, reason)));
  showList("all-notices", sharedNotices().map(([text, names]) => about(someOf(names), text)));
  showRecordings();
  drawCycleTimes();
  showCycles(allCyclesTable, CYCLES, (cycle) => openRecording(cycle.recording, cycle));
  showGroups();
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
    ...(GROUPS.length ? [textColumn("Group", ({ group }) => group, ".wide-only")] : []),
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

function showVariation() {
  const width = ({ q10, q90 }) => q90 - q10;
  const rows = summaryOf(null, "step").sort((a, b) => width(b) - width(a));
  const most = largest(rows, (row) => row.q90);
  const bar = ({ label, q10, median, q90 }) => rangeBar(label, q10 / most, q90 / most, median / most);
  variationTable.show(rows, [
    actionColumn("Step", (row) => row.label),
    numberColumn("Count", (row) => row.count, formatCount, ".wide-only"),
    numberColumn("Median", (row) => row.median, formatLength),
    { title: "", cell: bar, classes: ".chart" },
    { title: "Range", cell: ({ q10, q90 }) => formatRange(q10, q90), sortBy: width, classes: ".number" },
  ]);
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
