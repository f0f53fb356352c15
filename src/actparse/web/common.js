// What every page shares. Users' text only ever enters a page as text nodes.

const DATA = JSON.parse(document.getElementById("data").textContent);
const BACKGROUND = "background";
const UNKNOWN = "?";
const TIMING_DEVIATIONS = ["short", "long", "pause"];

const byId = (id) => document.getElementById(id);
const clamp = (value, low, high) => Math.min(Math.max(value, low), high);
const percent = (share, digits = 0) => `${(100 * share).toFixed(digits)}%`;
const formatCount = (count) => count.toLocaleString("en");

/** `element("td.number", child, ...)`, where a child is a node or text. */
function element(selector, ...children) {
  const [tag, ...classes] = selector.split(".");
  const node = document.createElement(tag);
  node.classList.add(...classes);
  node.append(...children);
  return node;
}

function styled(node, style) {
  Object.assign(node.style, style);
  return node;
}

function button(text, onclick, ariaLabel = null) {
  return Object.assign(element("button", text), { onclick, ariaLabel });
}

/** Text that may wrap after its underscores. */
function breakable(text) {
  return element("span", ...text.split(/(?<=_)/).flatMap((part) => [part, element("wbr")]));
}

/** An action's name beside its colour, which is hatched for a step that was not `observed`. */
function actionName(label, observed = true) {
  const patch = styled(element(observed ? "i" : "i.inferred"), { backgroundColor: swatch(label).fill });
  return element("span.action", patch, breakable(label));
}

function deviationBadge(kind) {
  return element(TIMING_DEVIATIONS.includes(kind) ? "span.badge" : "span.badge.order", kind);
}

function meter(share, background = "") {
  return element("div.meter", styled(element("i"), { width: percent(share, 1), background }));
}

/** A bar from `low` to `high` with a mark, all as shares of the width. */
function rangeBar(label, low, high, mark, markClasses = "") {
  const place = (share) => percent(clamp(share, 0, 1), 1);
  const bar = { left: place(low), right: place(1 - high), background: swatch(label).fill };
  const marker = styled(element(`b${markClasses}`), { left: place(mark) });
  return element("div.range", styled(element("i"), bar), marker);
}

/** The bytes that `web.packed` made this text of. */
async function unpacked(base64) {
  const text = atob(base64);
  const packed = new Uint8Array(text.length);
  for (let k = 0; k < text.length; k++) packed[k] = text.charCodeAt(k);
  const stream = new Blob([packed]).stream().pipeThrough(new DecompressionStream("deflate"));
  return new Uint8Array(await new Response(stream).arrayBuffer());
}

// Time. Without a frame rate, times and lengths are counted in frames.

const EPOCH_SECONDS = 1e8;

/** A moment as m:ss or h:mm:ss. Time stamps since 1970 become the time of day in UTC. */
function formatTime(time, digits = 1) {
  if (!DATA.timed) return formatCount(Math.round(time));
  const isStamp = time > EPOCH_SECONDS;
  const total = Number(Math.abs(isStamp ? time % 86400 : time).toFixed(digits));
  const seconds = (total % 60).toFixed(digits).padStart(digits ? digits + 3 : 2, "0");
  const [hours, minutes] = [Math.floor(total / 3600), Math.floor(total / 60) % 60];
  const larger = hours || isStamp ? `${hours}:${String(minutes).padStart(2, "0")}` : minutes;
  return `${time < 0 && total ? "−" : ""}${larger}:${seconds}`;
}

function formatLength(length) {
  if (!DATA.timed) return `${formatCount(Math.round(length))} fr`;
  if (length < 99.95) return `${length.toFixed(length < 0.095 && length > 0 ? 2 : 1)} s`;
  const [seconds, minutes] = [Math.round(length), Math.round(length / 60)];
  if (seconds < 3600) return `${Math.floor(seconds / 60)} min ${seconds % 60} s`;
  return `${Math.floor(minutes / 60)} h ${minutes % 60} min`;
}

function formatRange(low, high) {
  const [first, last] = [formatLength(low), formatLength(high)];
  if (first === last) return last;
  if (last.includes("min")) return `${formatTime(low, 0)}–${formatTime(high, 0)} ${high < 3600 ? "min" : "h"}`;
  return `${first.split(" ")[0]}–${last}`;
}

/** Round times between `from` and `to`, at most `count` of them, and the decimals they need. */
function roundTimes(from, to, count) {
  const steps = DATA.timed
    ? [0.1, 0.2, 0.5, 1, 2, 5, 10, 15, 30, 60, 120, 300, 600, 900, 1800, 3600, 7200, 21600]
    : [1, 10, 100, 1e3, 1e4, 1e5].flatMap((power) => [power, 2 * power, 5 * power]);
  const least = (to - from) / Math.max(count, 1);
  const step = steps.find((size) => size >= least) ?? Math.ceil(least / steps.at(-1)) * steps.at(-1);
  const times = [];
  for (let k = Math.ceil(from / step); k * step <= to; k++) times.push(k * step);
  return { times, digits: step < 1 ? 1 : 0 };
}
