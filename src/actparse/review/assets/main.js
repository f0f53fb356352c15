// Wires the page together: commands and their replies, the message line, and the keys.

const POLL_MILLISECONDS = 500;

const page = { name: null, state: null, overview: null, message: null, timer: null };
const address = new Address(() => open(address.get("recording"), keptView()));
const connection = new Connection(showMessage);
const editor = new Editor({ onEdit: change, onMove: keepView, say });
const { timeline, player } = editor;

// Commands.

function open(name, view = null, message = null) {
  connection.send(() => ({ type: "open", recording: name }), async (reply) => {
    player.pause();
    Object.assign(page, { name, state: reply.steps ?? null, message });
    address.set("recording", name);
    byId("name").textContent = name;
    byId("recording").hidden = !reply.steps;
    takeOverview(reply);
    if (!reply.steps) return;
    await editor.open(name, reply.signal, reply.steps, view);
    keepView();
    if (document.activeElement !== editor.picker.input) editor.focus();
  });
}

function change(change, onDone) {
  const { name } = page;
  const command = () => name === page.name && page.state && { type: "change", recording: name, version: page.state.version, change };
  connection.send(command, async (reply) => {
    Object.assign(page, { state: reply.steps ?? page.state, message: null });
    takeOverview(reply);
    await editor.update(page.state);
    if (!reply.refusal) onDone?.();
  });
}

function changeDraft(action, onDone) {
  editor.deselect();
  change({ type: "draft", action }, onDone);
}

function askModel(action, options = {}) {
  connection.send(() => ({ type: "model", action, ...options }), takeOverview, { quietly: action === "show" });
}

/** Only steps that are in view can be accepted. */
function accept() {
  if (connection.busy) return say("Wait for the steps to appear, and then accept them.");
  const isNews = page.state?.progress !== "accepted";
  changeDraft("accept", () => {
    const next = nextToDo();
    const text = `The labels are in ${page.state.target}.${next ? "" : " Every recording is accepted."}`;
    if (isNews && byId("automatic").checked) askModel("learn", { drafts: false });
    if (next) open(next, null, { text });
    else page.message = { text };
  });
}

const nextToDo = () => page.overview.recordings.find(({ progress }) => ["edited", "new"].includes(progress))?.name;
const currentView = () => ({ from: timeline.from, to: timeline.from + timeline.length, playhead: timeline.playhead ?? 0 });
const proposeAgain = () => open(page.name, page.state && currentView());

function openNeighbour(direction) {
  const names = page.overview.recordings.map(({ name }) => name);
  open(names.at((names.indexOf(page.name) + direction) % names.length));
}

// What is shown.

function takeOverview({ overview = page.overview, steps, refusal }) {
  const learnedSince = !steps && page.state && overview.model?.rounds.length !== page.overview.model?.rounds.length;
  page.overview = overview;
  for (const [name, fill, ink] of overview.swatches) SWATCHES.set(name, { fill, ink });
  editor.picker.setNames(overview.names);
  showRecordings(overview.recordings, page.name, (name) => open(name));
  showModel(overview);
  if (refusal) page.message = { text: refusal, isWarning: true };
  // Proposals that someone has begun to check must not change unasked.
  if (learnedSince && page.state.latestModel) {
    if (editor.isTouched) page.state.latestModel = false;
    else proposeAgain();
  }
  showState();
  clearTimeout(page.timer);
  if (overview.learning) page.timer = setTimeout(() => askModel("show"), POLL_MILLISECONDS);
}

function showState() {
  const { progress = "unreadable", canUndo, canRedo, earlier = [] } = page.state ?? {};
  Object.assign(byId("progress"), { className: `badge ${progress}`, textContent: PROGRESS_WORDS[progress], hidden: !page.name });
  byId("undo").ariaDisabled = !canUndo;
  byId("redo").ariaDisabled = !canRedo;
  byId("earlier").hidden = !earlier.length;
  redrawOnChange(byId("earlier"), earlier, () => [
    new Option("Earlier labels…", ""),
    ...earlier.map(([name, time]) => new Option(`Replaced ${new Date(time).toLocaleString()}`, name)),
  ]);
  showMessage();
}

function say(text) {
  page.message = { text, isWarning: true };
  showMessage();
}

/** The most pressing thing to say, and else what to do next. */
function currentMessage() {
  const { state, message, overview } = page;
  if (connection.lost) {
    return { isWarning: true, text: "The server does not answer. Start it again, and this page goes on where it was." };
  }
  if (state?.outdated) {
    const text = `The labels of ${page.name} were changed elsewhere. Load them first; Undo then brings yours back.`;
    return { isWarning: true, text, offer: ["Load them", () => changeDraft("load")] };
  }
  if (message?.isWarning || !state) return message ?? { text: "" };
  const offersModel = !state.latestModel && state.progress !== "accepted";
  if (offersModel) return { text: "A newer model is ready. What you fixed will stay.", offer: ["Propose again (P)", proposeAgain] };
  const result = state.result && `${state.result} is a result of parse, so it does not count as labels.`;
  const doubts = state.doubts.length ? counted(state.doubts.length, "stretch is", "stretches are") : "Nothing is";
  const advice = state.progress === "accepted" ? "These labels are saved. Edit and accept again to change them."
    : state.confidence && overview.model.isNovice ? "Pale steps are proposed, by a model that knows little yet: check them all."
    : state.confidence ? `Pale steps are proposed, and solid ones fixed. ${doubts} in doubt.`
    : overview.learning ? "Proposals follow when the model has learned. You can label meanwhile."
    : "Drag across a step in the signal and name it, or move to its end and press Enter. What has no label is background.";
  return { text: [message?.text, result, state.notice ?? advice].filter(Boolean).join(" ") };
}

function showMessage() {
  const { text, isWarning, offer } = currentMessage();
  document.querySelector("main").ariaBusy = connection.busy;
  byId("message").className = isWarning ? "warning" : "";
  redrawOnChange(byId("message"), text, () => [element("span", text), ...(offer ? [button(...offer)] : [])]);
}

function keepView() {
  address.set("view", Object.values(currentView()).map(Math.round).join("-"), { changing: true });
}

function keptView() {
  const [from, to, playhead] = (address.get("view") ?? "").split("-").map(Number);
  return from < to && playhead >= 0 ? { from, to, playhead } : null;
}

// The keys. Those with a `text` are buttons too.

const EDIT_KEYS = [
  { keys: ["n"], text: "Next doubt", help: "Go to the next doubtful stretch", act: () => editor.goToDoubt(1) },
  { keys: ["c"], text: "Confirm", help: "Fix the step as it is proposed", act: () => editor.confirm() },
  { keys: ["s"], text: "Split", help: "Split the step at the playhead", act: () => editor.edit({ type: "split", frame: editor.frame }) },
  { keys: ["m"], text: "Merge", help: "Merge the next step into this one", act: () => editor.edit({ type: "merge", frame: editor.frame }) },
  { keys: ["d", "Delete", "Backspace"], text: "Delete", help: "Delete: make it background", act: () => editor.name(BACKGROUND) },
  { keys: ["u"], text: "Unknown", help: "Mark it as unknown", act: () => editor.name(UNKNOWN) },
  { keys: ["r"], text: "Release", help: "Release it: let the model propose", act: () => editor.release() },
  { keys: ["Enter"], help: "Name the framed stretch", act: () => editor.askName() },
  { keys: ["i"], help: "Begin a stretch at the playhead", act: () => editor.beginStretch() },
  { keys: ["b"], help: "Bring the nearest boundary to the playhead", act: () => editor.moveBoundary() },
  { keys: ["1", "2", "3"], shown: "1 2 3", help: "Choose an alternative", act: (key) => editor.chooseAlternative(key - 1) },
  { keys: ["Shift+n"], help: "Go to the doubt before", act: () => editor.goToDoubt(-1) },
  { keys: ["Escape"], help: "Drop the selection", act: () => (timeline.letGo(), editor.deselect(), editor.showTarget()) },
  { keys: [" "], shown: "Space", help: "Play or pause", act: () => player.toggle() },
  { keys: ["<", ">"], shown: "< >", help: "Slower, faster", act: (key) => player.changeSpeed(key === ">" ? 1 : -1) },
  { keys: ["ArrowLeft", "ArrowRight"], shown: "← →", help: "Move a little; with Shift, by steps", act: (key) => editor.nudge(key === "ArrowLeft" ? -0.005 : 0.005) },
  { keys: ["ArrowUp", "ArrowDown"], shown: "↑ ↓", help: "Move ten times as far", act: (key) => editor.nudge(key === "ArrowUp" ? -0.05 : 0.05) },
  { keys: [], shown: ", .", help: "Move by one frame" },
  { keys: [], shown: "+ − 0", help: "Zoom in, out, and to the whole" },
];
const PAGE_KEYS = [
  { keys: ["Ctrl+z"], button: "undo", help: "Undo", act: () => changeDraft("undo") },
  { keys: ["Ctrl+y", "Ctrl+Shift+z"], button: "redo", help: "Redo", act: () => changeDraft("redo") },
  { keys: ["Ctrl+Enter"], button: "accept", help: "Accept the recording, and open the next", act: accept },
  { keys: ["j", "k"], shown: "J K", help: "Open the next recording, or the one before", act: (key) => openNeighbour(key === "j" ? 1 : -1) },
  { keys: ["l"], button: "learn", help: "Learn", act: () => askModel("learn") },
  { keys: ["p"], help: "Propose again, by the latest model", act: proposeAgain },
  { keys: ["Ctrl+s"], button: "save", help: "Save the model", act: () => askModel("save") },
  { keys: ["h"], button: "help", help: "Show these keys", act: () => byId("keys").showModal() },
];

function keyName({ key, ctrlKey, metaKey, shiftKey }) {
  const isLetter = /^[a-z]$/i.test(key);
  const shift = shiftKey && (isLetter || key.length > 1) ? "Shift+" : "";
  return `${ctrlKey || metaKey ? "Ctrl+" : ""}${shift}${isLetter ? key.toLowerCase() : key}`;
}

function onKey(event) {
  const [key, { target }] = [keyName(event), event];
  const isTyping = target === editor.picker.input && key !== "Ctrl+s" && !(key === "Ctrl+z" && !target.value);
  const isControls = target.matches("button, input") ? /^( |Enter)$/ : target.matches("select") ? /^( |Enter|Arrow.*)$/ : null;
  if (event.altKey || byId("keys").open || isTyping || isControls?.test(key) || !page.overview) return;
  const found = [...PAGE_KEYS, ...(page.state ? EDIT_KEYS : [])].find(({ keys }) => keys.includes(key));
  if (!found) return page.state && target !== timeline.canvas && timeline.onKey(event);
  event.preventDefault();
  event.stopPropagation();
  showTooltip(event);
  // A key that is held down must not accept one recording after another.
  if (!(event.repeat && found.act === accept)) found.act(key);
}

for (const { keys, shown, text, help, act, button: id } of [...EDIT_KEYS, ...PAGE_KEYS]) {
  const key = shown ?? keys[0].replace(/\b[a-z]$/, (letter) => letter.toUpperCase());
  byId("key-list").append(element("div", element("kbd", key), help));
  const control = text ? byId("edits").appendChild(element("button", text, " ", element("kbd", key))) : byId(id);
  if (control) Object.assign(control, { title: `${help} (${key})`, onclick: () => control.ariaDisabled !== "true" && act() });
}
byId("frame-back").onclick = () => timeline.seek(editor.frame - 1);
byId("frame-on").onclick = () => timeline.seek(editor.frame + 1);
byId("earlier").onchange = ({ target }) => {
  change({ type: "restore", name: target.value });
  target.value = "";
};
byId("folder").textContent = DATA.folder;
addEventListener("keydown", onKey, { capture: true });
// After a click, Space and Enter should act on the recording, and not on that button again.
addEventListener("click", (event) => event.detail && event.target.closest("button") && !byId("keys").open && editor.focus());

connection.send(() => ({ type: "model", action: "show" }), (reply) => {
  takeOverview(reply);
  const { recordings, model } = page.overview;
  const kept = recordings.find(({ name }) => name === address.get("recording"));
  // A model that came from a file may know more than this folder can teach yet.
  byId("automatic").checked = !model || model.rounds.length > 0;
  open(kept?.name ?? recordings[0].name, kept && keptView());
});
