// Moving between the overview and the recordings. The address ends in #overview or a number.

const HAS_OVERVIEW = RECORDINGS.length > 1 || CYCLES.length > 1;
let spanToFocus = null;

function openRecording(recording, span = null) {
  spanToFocus = span;
  location.hash = recording.index + 1;
}

async function route() {
  const place = location.hash;
  const only = RECORDINGS.length === 1 && !(HAS_OVERVIEW && place === "#overview");
  const recording = RECORDINGS[only ? 0 : Number(place.slice(1)) - 1];
  const traces = recording && (await unpackTraces(recording.traces));
  if (place !== location.hash) return;
  byId("overview").hidden = Boolean(recording);
  byId("recording").hidden = !recording;
  byId("show-overview").classList.toggle("current", !recording);
  byId("choose-recording").value = recording ? recording.index + 1 : "overview";
  byId("title").textContent = recording && RECORDINGS.length > 1 ? recording.name : document.title;
  scrollTo(0, 0);
  if (!recording) return;
  showRecording(recording, traces);
  if (spanToFocus) timeline.focus(spanToFocus);
  spanToFocus = null;
}

byId("navigation").hidden = !HAS_OVERVIEW;
byId("show-overview").onclick = () => (location.hash = "overview");
byId("choose-recording").append(
  new Option("Open a recording…", "overview"),
  ...RECORDINGS.map(({ name, index }) => new Option(name, index + 1)),
);
byId("choose-recording").onchange = (event) => (location.hash = event.target.value);
addEventListener("hashchange", route);
route();
if (HAS_OVERVIEW) showOverview(openRecording);
