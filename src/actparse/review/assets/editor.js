// The open recording: its timeline, the stretch that edits apply to, and the edits.

const FIRST_VIEW_SECONDS = 240;

class Editor {
  /** `onEdit(change)` sends an edit, `onMove()` follows the view and the playhead, and `say` tells the user. */
  constructor({ onEdit, onMove, say }) {
    Object.assign(this, { onEdit, onMove, say, selection: null, anchor: null, isTouched: false });
    this.timeline = new Timeline(byId("lanes"), byId("view"), {
      onView: () => onMove(),
      onPlayhead: (frame) => (this.player.seek(frame), this.followPlayhead()),
    });
    this.player = new Player(
      (frame) => (this.timeline.setPlayhead(frame, { follow: true }), this.followPlayhead()),
      () => say(`This browser cannot play ${this.videoName}. Put a copy as H.264 in MP4 beside it.`),
    );
    this.picker = new NamePicker((name) => this.name(name), () => this.focus());
    this.picker.input.onfocus = () => (this.player.pause(), (this.isTouched = true));
    this.timeline.canvas.addEventListener("pointerdown", () => (this.isTouched = true));
  }

  /** Start on another recording, at a `view` of {from, to, playhead} if one was kept. */
  async open(name, signal, state, view) {
    this.traces = await unpackTraces(signal.traces);
    await this.take(state);
    DATA.timed = signal.timed;
    Object.assign(this, { clock: makeClock(signal), videoName: signal.video, isTouched: false });
    this.deselect();
    const to = Math.min(signal.frames, signal.timed ? FIRST_VIEW_SECONDS / signal.period : Infinity);
    this.timeline.show(this.clock, this.lanes(), this.named, view ?? { to, playhead: 0 });
    this.player.load(name, this.clock, Boolean(signal.video));
    this.player.seek(this.frame);
    this.showTarget();
  }

  /** Show the steps after an edit. */
  async update(state) {
    await this.take(state);
    this.timeline.update(this.lanes(), this.named);
    this.showTarget();
  }

  async take(state) {
    this.confidence = state.confidence && (await unpackTraces(state.confidence));
    this.steps = toSpans(state.steps, "observed");
    this.named = this.steps.map((step) => (step.label ? step : { ...step, label: BACKGROUND }));
    this.fixed = toSpans(state.fixed);
    this.doubts = toSpans(state.doubts, "confidence", "alternatives");
    this.cuts = state.cuts;
  }

  focus() {
    this.timeline.canvas.focus({ preventScroll: true });
  }

  // The lanes.

  lanes() {
    const steps = stepLane("Steps", this.steps, {
      height: 40,
      ribbon: editedRibbon(this.fixed),
      tell: (frame) => [this.describe(spanAt(this.steps, frame))],
      onBoundary: (index, to) => this.edit({ type: "move", boundary: this.steps[index].start, to }),
    });
    const confidence = this.confidence ? [{ ...confidenceLane(this.confidence), height: 36 }] : [];
    const signals = signalLanes(this.traces, this.steps.filter((step) => step.label));
    return [steps, attentionLane(this.doubts, this.cuts), ...confidence, ...signals].map((lane) => ({
      ...lane,
      grab: (frame, reach) => this.showing(lane.grab?.(frame, reach) ?? this.selecting(frame, reach)),
    }));
  }

  describe(span) {
    if (span.label === UNLABELLED) return [element("span.action", "Not labelled")];
    const share = fixedShare(span, this.fixed);
    const state = share === 1 ? "fixed" : share ? "partly fixed" : span.observed === false ? "inferred, not seen" : "proposed";
    return [actionName(span.label), " ", element("span.muted", state)];
  }

  /** A grip that selects a stretch. Its ends snap to boundaries. */
  selecting(from, reach) {
    const snapped = (frame) => {
      const near = this.nearestEdge(frame);
      return Math.abs(near - frame) <= 2 * reach ? near : clamp(Math.round(frame), 0, this.clock.frames);
    };
    const move = (to) => {
      const [start, end] = [snapped(from), snapped(to)].sort((a, b) => a - b);
      Object.assign(this, { anchor: null, selection: start < end ? { start, end, isExact: true } : null });
      this.showTarget();
    };
    return { cursor: "text", move, drop: () => this.selection && this.askName(), cancel: () => this.deselect() };
  }

  /** The same grip, with the playhead and the video at the pointer. */
  showing(grip) {
    const move = (frame) => {
      this.timeline.setPlayhead(frame);
      this.player.seek(this.frame);
      grip.move(frame);
    };
    return { ...grip, move };
  }

  // What edits apply to.

  get frame() {
    return this.timeline.playhead;
  }

  /** The boundary at the playhead. On the last frame, that is the end of the recording. */
  get edge() {
    return this.frame + (this.frame === this.clock.frames - 1);
  }

  /** A selection, or else the step at the playhead. Of what has no label, the part before the playhead. */
  get target() {
    if (this.anchor !== null) {
      const [start, end] = [this.anchor, this.edge].sort((a, b) => a - b);
      return { start, end: Math.max(end, start + 1), isExact: true };
    }
    const step = spanAt(this.steps, this.frame);
    if (this.selection || step.label !== UNLABELLED) return this.selection ?? step;
    return { ...step, end: this.edge > step.start ? this.edge : step.end, isExact: true };
  }

  /** The doubt about the target, if there is any. */
  get doubt() {
    const { start, end, isExact } = this.target;
    const first = this.doubts[firstAfter(this.doubts, start)];
    return isExact ? null : (spanAt(this.doubts, this.frame) ?? (first?.start < end ? first : null));
  }

  nearestEdge(frame) {
    const { start, end } = spanAt(this.steps, clamp(frame, 0, this.clock.frames - 1));
    return frame - start <= end - frame ? start : end;
  }

  followPlayhead() {
    const { selection, frame } = this;
    if (selection && (frame < selection.start || frame > selection.end)) this.selection = null;
    this.isTouched = true;
    this.showTarget();
    this.onMove();
  }

  deselect() {
    Object.assign(this, { selection: null, anchor: null });
  }

  showTarget() {
    const { target, doubt, timeline, clock } = this;
    if (timeline.marked?.start !== target.start || timeline.marked.end !== target.end) timeline.redraw();
    timeline.marked = target;
    const what = target.label === undefined ? [element("span.action", "Selected")] : this.describe(target);
    const times = [target.start, target.end].map((frame) => formatTime(clock.time(frame))).join(" – ");
    const place = element("small.muted", `${times} (${formatLength(clock.lengthOf(target))})`);
    byId("target").replaceChildren(element("div", ...what), place);
    redrawOnChange(byId("alternatives"), doubt, () => (doubt ? this.alternativeButtons(doubt) : []));
  }

  alternativeButtons({ alternatives }) {
    const buttons = alternatives.map(([label, chance], index) => {
      const parts = [actionName(label), ` ${percent(chance)} `, element("kbd", index + 1)];
      return Object.assign(element("button", ...parts), { onclick: () => this.chooseAlternative(index) });
    });
    return [element("span.muted", buttons.length ? "In doubt. It may be" : "In doubt, with no likely alternative."), ...buttons];
  }

  // Moving about.

  /** By a share of the view, and at least a frame. */
  nudge(share) {
    this.timeline.seek(this.frame + Math.sign(share) * Math.max(Math.round(Math.abs(share) * this.timeline.length), 1));
  }

  goToDoubt(direction) {
    const { doubts, frame, selection } = this;
    if (!doubts.length) return this.say(this.confidence ? "Nothing here is in doubt." : "Only proposed steps can be in doubt.");
    const found = direction > 0
      ? (doubts.find((doubt) => (selection ? doubt.start : doubt.end) > frame) ?? doubts[0])
      : (doubts.findLast((doubt) => doubt.end <= frame) ?? doubts.at(-1));
    Object.assign(this, { anchor: null, selection: found });
    this.player.pause();
    this.timeline.seek(middleOf(found));
    const { from, length } = this.timeline;
    const isClear = found.start >= from && found.end <= from + length && found.end - found.start > length / 60;
    if (!isClear) this.timeline.reveal(found);
  }

  // Edits.

  edit(change) {
    this.isTouched = true;
    this.deselect();
    this.onEdit(change);
  }

  beginStretch() {
    Object.assign(this, { anchor: this.frame, selection: null, isTouched: true });
    this.showTarget();
  }

  /** The likeliest name is the best alternative, or what came after the step before the last time. */
  askName() {
    const named = this.steps.filter(({ label, end }) => label && label !== BACKGROUND && end <= this.target.start);
    const earlier = named.slice(0, -1).findLastIndex(({ label }) => label === named.at(-1).label);
    this.picker.focus(this.doubt?.alternatives[0]?.[0] ?? (earlier < 0 ? null : named[earlier + 1].label));
  }

  name(label) {
    const { start, end, isExact } = this.target;
    this.edit({ type: isExact ? "draw" : "rename", label, start, end });
  }

  chooseAlternative(index) {
    const { alternatives = [], start, end } = this.doubt ?? {};
    if (alternatives[index]) this.edit({ type: "rename", label: alternatives[index][0], start, end });
  }

  confirm() {
    if (this.target.label) this.name(this.target.label);
    else this.say("Put the playhead in a proposed step to fix it as it is.");
  }

  release() {
    this.edit({ type: "release", start: this.target.start, end: this.target.end });
  }

  moveBoundary() {
    const { start, end } = spanAt(this.steps, this.frame);
    const boundary = !start ? end : end === this.clock.frames ? start : this.nearestEdge(this.frame);
    if (boundary === this.clock.frames) return this.say("There is no boundary to move yet.");
    this.edit({ type: "move", boundary, to: this.frame });
  }
}
