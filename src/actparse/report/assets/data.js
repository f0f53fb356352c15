// The recordings, unpacked, and the address that says what is shown of them. Positions are in frames.

const RECORDINGS = DATA.recordings.map((stored, index) => ({
  ...stored,
  ...makeClock(stored),
  index,
  group: DATA.groups[index],
  steps: toSpans(stored.steps, "confidence", "earliest", "latest", "observed"),
  levels: stored.levels.map((level) => toSpans(level)),
  cycles: [],
  deviations: toSpans(stored.deviations, "kind", "probability"),
  review: toSpans(stored.review, "confidence", "alternative"),
  truth: stored.truth && toSpans(stored.truth),
  mistakes: toSpans(stored.mistakes),
  usual: new Map(stored.usual),
}));

// A cycle's label is its verdict.
const CYCLES = toSpans(DATA.cycles, "recording", "number", "complete", "variant", "reason");
for (const cycle of CYCLES) {
  cycle.recording = RECORDINGS[cycle.recording];
  cycle.length = cycle.recording.lengthOf(cycle);
  cycle.recording.cycles.push(cycle);
}

/** The rows of the study's summary, for one group or with null for all recordings. */
const summaryOf = (group, kind) => DATA.summary.filter((row) => row.group === group && row.kind === kind);
const largest = (rows, value) => rows.reduce((most, row) => Math.max(most, value(row)), 0);

const address = new Address(() => route());

function makeTable(id, pageSize, empty) {
  return new Table(byId(id), { pageSize, empty, address });
}

/** A card with a line for each of `lines`, which is hidden if there are none. */
function showList(id, lines) {
  byId(id).closest("section").hidden = !lines.length;
  byId(id).replaceChildren(...lines.map((line) => element("li", ...[line].flat())));
}
