// Choosing a stream and following it. The address's ?stream= pins one; otherwise the first is taken.

const RETRY_MILLISECONDS = 1000;
const SILENCE_MILLISECONDS = 3000 * Math.max(DATA.period, 1);
const KEPT_DEVIATIONS = 200;
const QUERY = new URLSearchParams(location.search);

let stream = { name: null, state: null, forecast: null, deviations: [], connected: false, heard: 0 };
let socket = null;
let reachable = true;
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
    const status = currentStatus();
    fill("status", status);
    byId("status").classList.toggle("live", status === "Live");
    byId("panels").classList.toggle("stale", status !== "Live");
    showStream(stream);
  });
}

/** An old picture must never pass for the present. */
function currentStatus() {
  if (!reachable) return "Server unreachable";
  if (!stream.state) return "Waiting";
  if (!stream.connected) return "Producer gone";
  return performance.now() - stream.heard > SILENCE_MILLISECONDS ? "No new frames" : "Live";
}

function receive(message) {
  if (message.type === "snapshot") Object.assign(stream, { state: null, forecast: null, deviations: [] });
  if (message.type === "forecast") stream.forecast = message;
  if ("connected" in message) stream.connected = message.connected;
  const state = message.type === "state" ? message : message.state;
  if (state) {
    const deviations = [...stream.deviations, ...state.deviations].slice(-KEPT_DEVIATIONS);
    Object.assign(stream, { state, deviations, heard: performance.now() });
  }
  redraw();
}

function watch(name) {
  if (name !== stream.name) stream = { ...stream, name, state: null };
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

/** Keep the list of streams fresh, and reconnect when the server is back. */
async function poll() {
  try {
    const response = await fetch(address("streams", null), { signal: AbortSignal.timeout(5000) });
    const names = (await response.json()).map((status) => status.stream);
    const name = stream.name ?? QUERY.get("stream") ?? names[0];
    if (name !== undefined && !(socket?.readyState <= WebSocket.OPEN)) watch(name);
    fill("choose-stream", ...names.map((each) => new Option(each, each)));
    byId("choose-stream").hidden = names.every((each) => each === name);
    if (document.activeElement !== byId("choose-stream")) byId("choose-stream").value = name;
    reachable = true;
  } catch {
    reachable = false;
    socket?.close();
  }
  redraw();
  setTimeout(poll, RETRY_MILLISECONDS);
}

byId("choose-stream").onchange = ({ target }) => {
  history.replaceState(null, "", address("", target.value));
  watch(target.value);
};
fill("feed-address", address("feed", QUERY.get("stream") ?? "NAME", null).replace("http", "ws"));
addEventListener("resize", redraw);
onRepaint(redraw);
poll();
