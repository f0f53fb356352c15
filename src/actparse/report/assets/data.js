// The recordings, unpacked. Positions are in frames.

const MISSING = 255;
const TOP_LEVEL = 254;

/** Rows of [label, start, end, ...more] as objects. */
function toSpans(rows, ...more) {
  const keys = ["label", "start", "end", ...more];
  return rows.map((row) => {
    const span = {};
    keys.forEach((key, index) => (span[key] = row[index]));
    return span;
  });
}

const RECORDINGS = DATA.recordings.map((stored, index) => ({
  ...stored,
  index,
  steps: toSpans(stored.steps, "confidence", "earliest", "latest"),
  levels: stored.levels.map((level) => toSpans(level)),
  cycles: toSpans(stored.cycles),
  deviations: toSpans(stored.deviations, "kind", "probability"),
  review: toSpans(stored.review, "confidence", "alternative"),
  truth: stored.truth && toSpans(stored.truth),
  mistakes: toSpans(stored.mistakes),
  usual: new Map(stored.usual),
  time: (frame) => stored.origin + frame * stored.period,
  lengthOf: (span) => (span.end - span.start) * stored.period,
}));

/** The index of the first of the ordered `spans` that ends after `frame`. */
function firstAfter(spans, frame) {
  let [low, high] = [0, spans.length];
  while (low < high) {
    const middle = (low + high) >> 1;
    if (spans[middle].end > frame) high = middle;
    else low = middle + 1;
  }
  return low;
}

function spanAt(spans, frame) {
  const span = spans[firstAfter(spans, frame)];
  return span?.start <= frame ? span : null;
}

/** A scale of a trace with half as many samples. */
function halved({ low, mean, high, stride }) {
  const count = Math.ceil(low.length / 2);
  const half = { low: new Uint8Array(count), mean: new Float32Array(count), high: new Uint8Array(count) };
  for (let k = 0; k < count; k++) {
    let [a, b] = [2 * k, Math.min(2 * k + 1, low.length - 1)];
    if (low[a] === MISSING) a = b;
    if (low[b] === MISSING) b = a;
    half.low[k] = Math.min(low[a], low[b]);
    half.mean[k] = (mean[a] + mean[b]) / 2;
    half.high[k] = Math.max(high[a], high[b]);
  }
  return { ...half, stride: 2 * stride };
}

/** One signal, summarised at every coarser scale so that any view draws in the same time. */
class Trace {
  constructor(name, range, low, high, stride) {
    const mean = stride === 1 ? low : low.map((level, k) => (level + high[k]) / 2);
    Object.assign(this, { name, range, scales: [{ low, mean, high, stride }] });
    while (this.scales.at(-1).low.length > 256) this.scales.push(halved(this.scales.at(-1)));
  }

  /** The coarsest scale that still has a sample for every pixel. */
  scaleFor(framesPerPixel) {
    return this.scales.findLast((scale) => scale.stride <= framesPerPixel) ?? this.scales[0];
  }

  valueAt(frame) {
    const { mean, stride } = this.scales[0];
    const sample = Math.floor(frame / stride);
    if (mean[sample] === MISSING) return null;
    const share = mean[sample] / TOP_LEVEL;
    return this.range[0] + share * (this.range[1] - this.range[0]);
  }
}

/** A recording's confidence, then its channels, then its top class if the channels are classes. */
async function unpackTraces({ channels, classes, ranges, stride, count, samples }) {
  const text = atob(samples);
  const packed = new Uint8Array(text.length);
  for (let k = 0; k < text.length; k++) packed[k] = text.charCodeAt(k);
  const stream = new Blob([packed]).stream().pipeThrough(new DecompressionStream("deflate"));
  const bytes = new Uint8Array(await new Response(stream).arrayBuffer());
  const row = (index) => bytes.subarray(index * count, (index + 1) * count);
  const highs = stride > 1 ? ranges.length : 0;
  return ["Confidence", ...channels, ...(classes.length ? ["Input"] : [])].map(
    (name, index) => new Trace(name, ranges[index], row(index), row(highs + index), stride),
  );
}
