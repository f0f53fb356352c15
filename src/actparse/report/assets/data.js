// The recordings, unpacked, and the address that says what is shown of them. Positions are in frames.

const RECORDINGS = DATA.recordings.map((stored, index) => ({
  ...stored,
  ...makeClock(stored),
  index,
  steps: toSpans(stored.steps, "confidence", "earliest", "latest"),
  levels: stored.levels.map((level) => toSpans(level)),
  cycles: toSpans(stored.cycles),
  deviations: toSpans(stored.deviations, "kind", "probability"),
  review: toSpans(stored.review, "confidence", "alternative"),
  truth: stored.truth && toSpans(stored.truth),
  mistakes: toSpans(stored.mistakes),
  usual: new Map(stored.usual),
}));

const address = new Address(() => route());

function makeTable(id, pageSize, empty) {
  return new Table(byId(id), { pageSize, empty, address });
}

/** A card with a line for each of `lines`, which is hidden if there are none. */
function showList(id, lines) {
  byId(id).closest("section").hidden = !lines.length;
  byId(id).replaceChildren(...lines.map((line) => element("li", ...[line].flat())));
}
