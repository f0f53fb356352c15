// The page of one recording.

const cycleTable = makeTable("cycles", 10, "No cycle was found.");
const reviewTable = makeTable("review", 5, "Every frame is at least 90% sure.");
const deviationTable = makeTable("deviations", 5, "None reported.");
const stepTable = makeTable("steps", 30, "The whole recording is background.");
const timeline = new Timeline(byId("timeline-card"), byId("timeline-controls"), {
  onView(from, to) {
    const view = to - from < timeline.clock.frames ? `${from.toFixed(2)}-${to.toFixed(2)}` : null;
    address.set("view", view, { changing: true });
  },
  onPlayhead: (frame) => address.set("frame", String(frame), { changing: true }),
});

const workSteps = (recording) => recording.steps.filter((step) => step.label !== BACKGROUND);

function showRecording(recording, doubt, signal) {
  const { frames, period, accuracy, cycles } = recording;
  showTiles(byId("recording-tiles"), [
    ["Length", formatLength(frames * period)],
    ...(cycles.length === 1 ? [["Verdict", cycles[0].label]] : cycleTiles(cycles)),
    ["Steps", formatCount(workSteps(recording).length)],
    ["Deviations", formatCount(recording.deviations.length)],
    ["Confidence", percent(recording.confidence, 1)],
    ["Accuracy", accuracy === null ? null : percent(accuracy, 1)],
  ]);
  showList("notices", recording.notices);
  showTimeline(recording, doubt, signal);

  const at = numberColumn("At", (span) => recording.time(span.start), formatTime);
  const length = numberColumn("Length", (span) => recording.lengthOf(span) || null, formatLength);
  const lengthIfRoom = { ...length, classes: ".number.wide-only" };
  const sure = numberColumn("Sure", (span) => span.confidence ?? span.probability, percent);
  const jumps = { onChoose: (span) => timeline.reveal(span) };
  showCycles(cycleTable, cycles, jumps.onChoose);
  const parsedAs = actionColumn("Parsed as", (stretch) => stretch.label);
  const mayBe = actionColumn("May be", (stretch) => stretch.alternative);
  reviewTable.show(recording.review, [parsedAs, mayBe, at, lengthIfRoom, sure], jumps);
  const kind = { title: "Kind", cell: ({ kind }) => deviationBadge(kind), sortBy: ({ kind }) => kind };
  const step = { ...actionColumn("Step", ({ label }) => label), cell: stepName };
  deviationTable.show(recording.deviations, [kind, step, at, lengthIfRoom, sure], jumps);
  stepTable.show(workSteps(recording), [step, at, length, ...usualColumns(recording), sure], jumps);
}

function stepName({ label, observed = true }) {
  const name = actionName(label, observed);
  return observed ? name : element("span", name, " ", element("span.badge", "inferred"));
}

function showTimeline(recording, doubt, signal) {
  const { steps, cycles, levels, truth, mistakes, deviations, channelCount } = recording;
  const shown = signal.filter((trace) => !trace.classes).length;
  byId("timeline-note").textContent = [
    "Whiskers show where a boundary may lie.",
    steps.some((step) => !step.observed) && "A hatched stretch was not seen: order and lengths put it there.",
    steps.some((step) => step.label === UNKNOWN) && "Under ? the signal is like no step that the model knows.",
    shown > 0 && shown < channelCount && `Of ${channelCount} channels, these ${shown} differ most between steps.`,
  ]
    .filter(Boolean)
    .join(" ");
  const tellTruth = (frame) => {
    const { label } = spanAt(truth, frame) ?? spanAt(steps, frame);
    return [label !== spanAt(steps, frame).label && ["Truth: ", actionName(label)]];
  };
  const lanes = [
    ...(cycles.length ? [cycleLane(cycles)] : []),
    ...levels.slice(1).map((spans, depth) => plainLane(depth ? "" : "Parts", spans)),
    stepLane("Steps", steps, { tell: (frame) => tellStep(recording, frame) }),
    boundaryLane(steps),
    ...(truth ? [stepLane("Truth", truth, { height: 22, tell: tellTruth }), mistakeLane(mistakes)] : []),
    ...(deviations.length ? [deviationLane(deviations)] : []),
    confidenceLane(doubt),
    ...signalLanes(signal, steps),
  ];
  timeline.show(recording, lanes, steps, rememberedView());
}

function rememberedView() {
  const [from, to] = (address.get("view") ?? "").split("-").map(Number);
  const playhead = Number.parseInt(address.get("frame"));
  return { ...(to > from && { from, to }), ...(playhead >= 0 && { playhead }) };
}

function tellStep(recording, frame) {
  const step = spanAt(recording.steps, frame);
  const time = (at) => formatTime(recording.time(at));
  const rules = recording.levels.map((level) => spanAt(level, frame)?.label).filter(Boolean);
  return [
    rules.length && element("span.muted", rules.join(" › ")),
    element("b", stepName(step)),
    `${time(step.start)} – ${time(step.end)} (${formatLength(recording.lengthOf(step))})`,
    step.latest > step.earliest && `Started between ${time(step.earliest)} and ${time(step.latest)}`,
  ];
}

/** Columns that set a step against its action's usual lengths: the model's, or else this report's. */
function usualColumns(recording) {
  const seen = new Map(summaryOf(null, "step").filter((row) => row.count > 2).map((row) => [row.label, row]));
  const usual = ({ label }) => {
    if (recording.usual.has(label)) {
      const [low, median, high] = recording.usual.get(label).map((frames) => frames * recording.period);
      return { low, median, high };
    }
    const { q10: low, median, q90: high } = seen.get(label) ?? {};
    return median && { low, median, high };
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
  const ifUsual = (cell) => (step) => (usual(step) && step.observed ? cell(step) : "");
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
