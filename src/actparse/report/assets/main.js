// Moving between the overview and the recordings. The address's place is "overview" or a number.

const HAS_OVERVIEW = RECORDINGS.length > 1 || CYCLES.length > 1 || DATA.failures.length > 0;
const FIRST_RECORDING = RECORDINGS.length === 1 && !DATA.failures.length ? RECORDINGS[0] : null;
let latestRoute = 0;

async function openRecording(recording, span = null) {
  await address.go(String(recording.index + 1));
  if (span) timeline.reveal(span);
  else byId("title").focus({ preventScroll: true });
}

async function route() {
  const [{ place, scroll }, number] = [address, ++latestRoute];
  const wantsOverview = HAS_OVERVIEW && place === "overview";
  const recording = wantsOverview ? null : (RECORDINGS[Number(place) - 1] ?? FIRST_RECORDING);
  const traces = recording && (await Promise.all([recording.doubt, recording.signal].map(unpackTraces)));
  if (number !== latestRoute) return;
  showTooltip();
  byId("overview").hidden = Boolean(recording);
  byId("recording").hidden = !recording;
  byId("show-overview").ariaCurrent = recording ? null : "page";
  byId("choose-recording").value = recording ? recording.index + 1 : "overview";
  byId("title").textContent = recording && RECORDINGS.length > 1 ? recording.name : document.title;
  if (recording) showRecording(recording, ...traces);
  else showOverview();
  scrollTo(0, scroll);
}

byId("navigation").hidden = !HAS_OVERVIEW;
byId("show-overview").onclick = () => address.go("overview");
byId("choose-recording").append(
  new Option("Open a recording…", "overview"),
  ...RECORDINGS.map(({ name, index }) => new Option(name, index + 1)),
);
byId("choose-recording").onchange = (event) => address.go(event.target.value);
route();
