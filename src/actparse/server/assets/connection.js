// Choosing a stream and following it. The address's ?stream= pins one; otherwise the first is taken.

const RETRY_MILLISECONDS = 1000;
const SILENCE_MILLISECONDS = 3000 * Math.max(DATA.period, 1);
const NOTICE_SECONDS = 300;
// On a larger screen, the page is that of this one, enlarged.
const LAID_OUT_FOR = { width: 1280, height: 720 };
const QUERY = new URLSearchParams(location.search);

const blankStream = (name) => ({ name, state: null, forecast: null, deviations: [], cycles: [], notices: [] });

let stream = blankStream(null);
let pinned = QUERY.get("stream");
let server = { statuses: [], problem: null };
let socket = null;
let drawing = null;

function address(path, name, token = QUERY.get("token")) {
  const url = new URL(path, location.href);
  if (name !== null) url.searchParams.set("stream", name);
  if (token !== null) url.searchParams.set("token", token);
  return url.href;
}

function redraw() {
  drawing ??= requestAnimationFrame(() => {
    drawing = null;
    const zoom = Math.max(Math.min(innerWidth / LAID_OUT_FOR.width, innerHeight / LAID_OUT_FOR.height), 1);
    document.body.style.setProperty("--zoom", zoom);
    const [status, cause] = currentStatus();
    fill("status", status);
    byId("status").classList.toggle("live", status === "Live");
    byId("panels").classList.toggle("stale", status !== "Live");
    fill("problems", ...[cause, ...lesserProblems()].filter(Boolean).map((text) => element("p", text)));
    byId("waiting").hidden = Boolean(stream.state || cause);
    showStream(stream, status);
  });
}

/** A few words, and perhaps their cause. An old picture or a guess must never pass for the present. */
function currentStatus() {
  if (server.problem) return server.problem;
  const own = server.statuses.find((status) => status.stream === stream.name);
  const isSilent = !(performance.now() - stream.heard < SILENCE_MILLISECONDS);
  if (own?.refusal && isSilent) return ["Frames refused", own.refusal];
  if (!own && !stream.state && server.statuses.length) {
    return ["No such stream", `The server has no stream called ${stream.name}. Choose another from the list.`];
  }
  if (!stream.state) return ["Waiting"];
  if (!stream.connected) return ["Producer gone"];
  if (isSilent) return ["No new frames"];
  return [{ ok: "Live", missing: "No signal", unfamiliar: "Unfamiliar signal" }[stream.state.signal]];
}

function lesserProblems() {
  const absent = stream.state?.signal === "ok" ? stream.state.absent : [];
  const notice = stream.notices.findLast(({ at }) => Date.now() / 1000 - at < NOTICE_SECONDS);
  if (absent.length) return [`No values for ${absent.slice(0, 8).join(", ")}${absent.length > 8 ? " and more" : ""}.`];
  return notice ? [`${formatMoment(notice.at, true)}: ${notice.text}`] : [];
}

function receive(message) {
  if (message.type === "snapshot") stream = blankStream(stream.name);
  if (message.type === "forecast") stream.forecast = message;
  if ("connected" in message) stream.connected = message.connected;
  const state = message.type === "state" ? message : message.state;
  if (state) Object.assign(stream, { state, heard: performance.now() });
  const kept = message.kept ?? message.state;
  if (kept) Object.assign(stream, { deviations: kept.deviations, cycles: kept.cycles, notices: kept.notices });
  redraw();
}

function watch(name) {
  if (name !== stream.name) stream = blankStream(name);
  if (socket) {
    socket.onmessage = null;
    socket.close();
  }
  socket = new WebSocket(address("watch", name).replace("http", "ws"));
  socket.onmessage = (event) => receive(JSON.parse(event.data));
  fill("title", name);
  document.title = `${name} – actparse live`;
  redraw();
}

function follow(names) {
  const name = pinned ?? (names.includes(stream.name) ? stream.name : (names[0] ?? stream.name));
  if (name !== null && (name !== stream.name || !(socket?.readyState <= WebSocket.OPEN))) watch(name);
  const list = byId("choose-stream");
  const offered = name === null || names.includes(name) ? names : [name, ...names];
  const before = list.innerHTML;
  fill("choose-stream", ...offered.map((each) => new Option(each, each)));
  // An open list keeps the entry that is being chosen, unless its entries were replaced.
  if (list.innerHTML !== before || document.activeElement !== list) list.value = name;
  list.hidden = offered.length < 2;
}

/** Keep the list of streams fresh, and reconnect when the server is back. */
async function poll() {
  try {
    const response = await fetch(address("streams", null), { signal: AbortSignal.timeout(5000) });
    const answer = await response.json();
    if (response.status === 401) {
      const cure = "The server does not take this page's token. Open the address that it printed when it started.";
      server = { statuses: [], problem: ["Token refused", cure] };
    } else if (!response.ok) {
      server = { statuses: [], problem: ["No access", answer.message] };
    } else if ((response.headers.get("Actparse-Page") ?? DATA.version) !== DATA.version) {
      return location.reload();
    } else {
      server = { statuses: answer, problem: null };
      follow(answer.map((status) => status.stream));
    }
  } catch {
    server = { statuses: [], problem: ["Server unreachable"] };
    socket?.close();
  }
  redraw();
  setTimeout(poll, RETRY_MILLISECONDS);
}

byId("choose-stream").onchange = ({ target }) => {
  pinned = target.value;
  history.replaceState(null, "", address("", pinned));
  watch(pinned);
};
fill("feed-address", address("feed", pinned ?? "NAME", null).replace("http", "ws"));
addEventListener("resize", redraw);
onRepaint(redraw);
poll();
