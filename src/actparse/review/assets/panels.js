// The list of recordings, and the model's card.

const PROGRESS_WORDS = { new: "to do", edited: "edited", accepted: "accepted", unreadable: "unreadable" };
const ROUNDS_SHOWN = 5;

const counted = (count, one, many) => `${count} ${count === 1 ? one : many}`;

/** Draw `holder` anew only if `content` has changed, so that a click or the focus in it is not lost. */
function redrawOnChange(holder, content, makeChildren) {
  const text = JSON.stringify(content);
  if (holder.drawn === text) return;
  holder.drawn = text;
  holder.replaceChildren(...makeChildren());
}

function showRecordings(recordings, current, onOpen) {
  const most = recordings.reduce((most, { doubt, progress }) => Math.max(most, progress === "new" && doubt), 0.01);
  const row = ({ name, progress, doubt }) => {
    const isRanked = progress === "new" && doubt !== null;
    const state = isRanked ? meter(doubt / most, "var(--doubt)") : element(`span.badge.${progress}`, PROGRESS_WORDS[progress]);
    return Object.assign(element("button", breakable(name), state), {
      onclick: () => onOpen(name),
      ariaCurrent: name === current,
      title: isRanked ? "The longer the bar, the more it would teach" : "",
    });
  };
  const accepted = recordings.filter(({ progress }) => progress === "accepted");
  byId("count").textContent = `${accepted.length} of ${recordings.length}`;
  redrawOnChange(byId("recordings"), [recordings, current], () => recordings.map(row));
}

function showModel({ model, learning, failure }) {
  const roundRow = ({ whole, partial, accuracy }) => {
    const size = partial ? `${whole} + ${partial} in part` : counted(whole, "recording", "recordings");
    return element("div.round", element("span", size), meter(accuracy / 100), element("span", `${accuracy.toFixed(1)}%`));
  };
  const measured = (model?.rounds ?? []).filter(({ accuracy }) => accuracy !== null).slice(-ROUNDS_SHOWN);
  const unmeasured = "Held-out accuracy needs three accepted recordings that share most steps.";
  const accuracy = !model ? [learning ? "None yet." : "None yet. Label a recording, and learn."]
    : model.accuracy === null ? [unmeasured]
    : [element("b", `${model.accuracy.toFixed(1)}%`), "held-out accuracy"];
  const state = learning ? [`${learning.stage}…`, meter(learning.share)]
    : failure ? [element("span.failure", failure)]
    : model ? [model.saved ? `Saved as ${model.file}` : "Learned, and not saved yet."] : [];
  byId("accuracy").replaceChildren(...accuracy);
  byId("rounds").replaceChildren(...measured.map(roundRow));
  byId("learning").replaceChildren(...state);
  byId("learn").ariaDisabled = Boolean(learning);
  byId("save").ariaDisabled = !model || model.saved;
}
