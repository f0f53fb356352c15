// The page of one recording.

const timeline = new Timeline(byId("timeline"));
byId("zoom-in").onclick = () => timeline.zoom(0.5);
byId("zoom-out").onclick = () => timeline.zoom(2);
byId("zoom-all").onclick = () => timeline.showAll();

const workSteps = (recording) => recording.steps.filter((step) => step.label !== BACKGROUND);

function showRecording(recording, traces) {
  const { frames, period, accuracy, cycles, channelCount } = recording;
  showTiles(byId("recording-tiles"), [
    ["Length", formatLength(frames * period)],
    ["Cycles", cycles.length > 1 ? cycles.length.toLocaleString("en") : null],
    ["Steps", workSteps(recording).length.toLocaleString("en")],
    ["Deviations", recording.deviations.length.toLocaleString("en")],
    ["Confidence", percent(recording.confidence, 1)],
    ["Accuracy", accuracy === null ? null : percent(accuracy, 1)],
  ]);
  const shown = recording.traces.channels.length;
  byId("timeline-note").textContent =
    "Drag to move; pinch, double-click or Ctrl-scroll to zoom. Whiskers show where a boundary may lie." +
    (shown > 0 && shown < channelCount ? ` Of ${channelCount} channels, these ${shown} differ most between steps.` : "");
  timeline.show(recording, traces);

  const at = numberColumn("At", (span) => recording.time(span.start), formatTime);
  const length = numberColumn("Length", (span) => recording.lengthOf(span) || null, formatLength);
  const lengthIfRoom = { ...length, classes: ".number.wide-only" };
  const onChoose = (span) => timeline.focus(span);
  showTable(
    byId("review"),
    recording.review,
    [
      actionColumn("Parsed as", (stretch) => stretch.label),
      actionColumn("May be", (stretch) => stretch.alternative),
      at,
      lengthIfRoom,
      numberColumn("Sure", (stretch) => stretch.confidence, percent),
    ],
    { pageSize: 5, empty: "Every frame is at least 90% sure.", onChoose },
  );
  showTable(
    byId("deviations"),
    recording.deviations,
    [
      { title: "Kind", cell: ({ kind }) => deviationBadge(kind), sortBy: ({ kind }) => kind },
      actionColumn("Step", (deviation) => deviation.label),
      at,
      lengthIfRoom,
      numberColumn("Sure", (deviation) => deviation.probability, percent),
    ],
    { pageSize: 5, empty: "None reported.", onChoose },
  );
  showTable(
    byId("steps"),
    workSteps(recording),
    [
      actionColumn("Step", (step) => step.label),
      at,
      length,
      ...usualColumns(recording),
      numberColumn("Sure", (step) => step.confidence, percent),
    ],
    { pageSize: 30, empty: "The whole recording is background.", onChoose },
  );
}

/** Columns that set a step against its action's usual lengths: the model's, or else this report's. */
function usualColumns(recording) {
  const seen = new Map(DATA.variation.filter((row) => row.count > 2).map((row) => [row.label, row]));
  const usual = ({ label }) => {
    if (recording.usual.has(label)) {
      const [low, median, high] = recording.usual.get(label).map((frames) => frames * recording.period);
      return { low, median, high };
    }
    return seen.get(label);
  };
  const ratio = (step) => (usual(step) ? recording.lengthOf(step) / usual(step).median : 1);
  const mark = (step) => {
    const length = recording.lengthOf(step);
    return length < usual(step).low || length > usual(step).high ? ".unusual" : "";
  };
  const bar = (step) => {
    const { low, median, high } = usual(step);
    const place = (length) => 0.5 + Math.log(length / median) / Math.log(16);
    return rangeBar(step.label, place(low), place(high), place(recording.lengthOf(step)), mark(step));
  };
  const ifUsual = (cell) => (step) => (usual(step) ? cell(step) : "");
  return [
    {
      title: "Usual",
      cell: ifUsual((step) => formatRange(usual(step).low, usual(step).high)),
      classes: ".number.muted.wide-only",
    },
    { title: "Against usual", cell: ifUsual(bar), sortBy: ratio, classes: ".chart" },
    {
      title: "Ratio",
      cell: ifUsual((step) => element(`span${mark(step)}`, `${ratio(step).toFixed(2)}×`)),
      sortBy: ratio,
      classes: ".number.wide-only",
    },
  ];
}
