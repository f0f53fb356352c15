// The curves that traces.py packs.

const MISSING = 255;
const TOP_LEVEL = 254;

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
  constructor({ name, range, classes }, low, high, stride) {
    const mean = stride === 1 ? low : low.map((level, k) => (level + high[k]) / 2);
    Object.assign(this, { name, range, classes, scales: [{ low, mean, high, stride }] });
    while (!classes && this.scales.at(-1).low.length > 256) this.scales.push(halved(this.scales.at(-1)));
  }

  /** The coarsest scale that still has a sample for every pixel. */
  scaleFor(framesPerPixel) {
    return this.scales.findLast((scale) => scale.stride <= framesPerPixel) ?? this.scales[0];
  }

  /** A number, or one of the `classes` if the trace has any, or null where it is missing. */
  valueAt(frame) {
    const { mean, stride } = this.scales[0];
    const sample = Math.floor(frame / stride);
    if (!(mean[sample] < MISSING)) return null;
    if (this.classes) return this.classes[mean[sample]];
    const share = mean[sample] / TOP_LEVEL;
    return this.range[0] + share * (this.range[1] - this.range[0]);
  }
}

/** The `Trace` of each curve in the JSON of a `Traces`. */
async function unpackTraces({ curves, stride, count, samples }) {
  const bytes = await unpacked(samples);
  const row = (index) => bytes.subarray(index * count, (index + 1) * count);
  const highs = stride > 1 ? curves.length : 0;
  return curves.map((curve, index) => new Trace(curve, row(index), row(highs + index), stride));
}
