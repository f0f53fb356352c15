// The least page that edits steps: a dragged boundary moves, and "s" splits at the playhead.

const steps = toSpans(DATA.steps, "observed");
const timeline = new Timeline(byId("holder"), byId("controls"));
const signal = await unpackTraces(DATA.signal);

function lanes() {
  byId("log").textContent = steps.map(({ start }) => start).join(" ");
  const onBoundary = (index, frame) => {
    steps[index - 1].end = steps[index].start = frame;
    timeline.update(lanes(), steps);
  };
  return [stepLane("Steps", steps, { onBoundary }), ...signalLanes(signal, steps)];
}

timeline.keys.set("s", () => {
  const index = firstAfter(steps, timeline.here);
  steps.splice(index, 1, { ...steps[index], end: timeline.here }, { ...steps[index], start: timeline.here });
  timeline.update(lanes(), steps);
});
timeline.show(makeClock({ frames: 300, origin: 0, period: 0.1 }), lanes(), steps);
window.timeline = timeline;
