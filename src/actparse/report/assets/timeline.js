// The zoomable timeline: what is in view, and how the pointer and keys move it.

const FEWEST_FRAMES = 20;
const MAP_HEIGHT = 16;

class Timeline {
  constructor(canvas) {
    this.canvas = canvas;
    this.pointers = new Map();
    new ResizeObserver(() => canvas.clientWidth !== this.view?.right && this.redraw()).observe(canvas);
    canvas.addEventListener("wheel", (event) => this.onWheel(event), { passive: false });
    canvas.onpointerdown = (event) => this.onPress(event);
    canvas.onpointermove = (event) => this.onMove(event);
    canvas.onpointerup = canvas.onpointercancel = (event) => this.pointers.delete(event.pointerId);
    canvas.onpointerleave = (event) => showTooltip(event);
    canvas.ondblclick = (event) => this.zoom(0.4, this.view.frame(event.offsetX));
    canvas.onkeydown = (event) => this.onKey(event);
  }

  show(recording, traces) {
    Object.assign(this, { recording, confidence: traces[0], marked: null });
    this.lanes = makeLanes(recording, traces);
    let top = 0;
    for (const lane of this.lanes) [lane.top, top] = [top, top + lane.height + lane.gap];
    this.mapTop = top + 8;
    this.showAll();
    this.draw();
  }

  showAll() {
    this.moveTo(0, this.recording.frames);
  }

  moveTo(from, length) {
    const { frames } = this.recording;
    this.length = clamp(length, Math.min(FEWEST_FRAMES, frames), frames);
    this.from = clamp(from, 0, frames - this.length);
    this.redraw();
  }

  /** Show `factor` times as many frames, keeping the frame `around` where it is. */
  zoom(factor, around = this.from + this.length / 2) {
    const length = clamp(this.length * factor, FEWEST_FRAMES, this.recording.frames);
    this.moveTo(around - ((around - this.from) * length) / this.length, length);
  }

  /** Mark a span, and show it with a few steps around it. */
  focus(span) {
    const { frames, steps } = this.recording;
    const length = Math.max(2.5 * (span.end - span.start), (3 * frames) / steps.length);
    this.marked = span;
    this.moveTo((span.start + span.end - length) / 2, length);
    byId("timeline-card").scrollIntoView({ block: "nearest", behavior: "smooth" });
  }

  redraw() {
    this.request ??= requestAnimationFrame(() => {
      this.request = null;
      this.draw();
    });
  }

  draw() {
    if (!this.recording || !this.canvas.clientWidth) return;
    const { context, width } = blankCanvas(this.canvas, this.mapTop + MAP_HEIGHT + 2);
    const left = width < 600 ? 74 : 104;
    const view = (this.view = makeView(this.from, this.from + this.length, left, width));
    this.map = makeView(0, this.recording.frames, left, width);
    const mapLane = { name: "Whole", top: this.mapTop, height: MAP_HEIGHT };
    context.save();
    if (width < 600) context.font = `10.5px ${FONT}`;
    for (const { name, top, height } of [...this.lanes, mapLane]) {
      drawText(context, name, left - 8, top + height / 2, { room: left - 8, align: "right" });
    }
    context.restore();
    context.beginPath();
    context.rect(left, 0, width - left, this.canvas.clientHeight);
    context.clip();
    for (const lane of this.lanes) lane.draw(context, view, lane.top);
    if (this.marked) this.drawFrame(context, view, this.marked.start, this.marked.end, 19, this.mapTop - 28);
    this.drawMap(context);
    const times = [view.from, view.to].map((frame) => formatTime(this.recording.time(frame)));
    byId("visible-range").textContent = times.join(" – ");
  }

  drawMap(context) {
    const { map, view, mapTop } = this;
    drawRibbon(context, this.recording.steps, map, mapTop + 2, MAP_HEIGHT - 4);
    context.fillStyle = "#ffffffb0";
    context.fillRect(map.left, mapTop, map.x(view.from) - map.left, MAP_HEIGHT);
    context.fillRect(map.x(view.to), mapTop, map.right - map.x(view.to), MAP_HEIGHT);
    this.drawFrame(context, map, view.from, view.to, mapTop, MAP_HEIGHT);
  }

  drawFrame(context, view, from, to, top, height) {
    context.strokeStyle = THEME.ink;
    context.lineWidth = 1.5;
    context.strokeRect(view.x(from) + 0.75, top, Math.max(view.x(to) - view.x(from) - 1.5, 1), height);
  }

  onWheel(event) {
    // A plain turn of the wheel is left to scroll the page. Pinching a touchpad sets ctrlKey.
    const sideways = event.shiftKey ? event.deltaX + event.deltaY : event.deltaX;
    if (event.ctrlKey || event.metaKey) {
      this.zoom(Math.exp(clamp(event.deltaY, -40, 40) / 100), this.view.frame(event.offsetX));
    } else if (Math.abs(sideways) >= Math.abs(event.deltaY)) {
      this.moveTo(this.from + sideways * this.view.framesPerPixel, this.length);
    } else return;
    event.preventDefault();
  }

  onPress(event) {
    this.canvas.setPointerCapture(event.pointerId);
    this.pointers.set(event.pointerId, event.offsetX);
    this.onMap = event.offsetY >= this.mapTop - 4;
    this.onMove(event);
  }

  onMove(event) {
    const { pointerId, offsetX: x } = event;
    const before = this.pointers.get(pointerId);
    showTooltip(event, before === undefined || before === x ? this.describe(x, event.offsetY) : []);
    if (before === undefined) return;
    const other = [...this.pointers].find(([id]) => id !== pointerId)?.[1];
    if (this.onMap) this.moveTo(this.map.frame(x) - this.length / 2, this.length);
    else if (other === undefined) this.moveTo(this.from + (before - x) * this.view.framesPerPixel, this.length);
    else this.zoom((Math.abs(before - other) + 1) / (Math.abs(x - other) + 1), this.view.frame(other));
    this.pointers.set(pointerId, x);
  }

  onKey(event) {
    const shift = { ArrowLeft: -0.2, ArrowRight: 0.2 }[event.key];
    const factor = { "+": 0.5, "=": 0.5, "-": 2, 0: Infinity }[event.key];
    if (event.ctrlKey || event.metaKey || event.altKey || !(shift || factor)) return;
    if (shift) this.moveTo(this.from + shift * this.length, this.length);
    else this.zoom(factor);
    event.preventDefault();
  }

  /** The tooltip's lines for a point of the canvas. */
  describe(x, y) {
    const { recording, view } = this;
    const frame = Math.floor(view.frame(x));
    const step = spanAt(recording.steps, frame);
    if (x < view.left || y >= this.mapTop - 4 || !step) return [];
    const time = (at) => formatTime(recording.time(at));
    const rules = recording.levels.map((level) => spanAt(level, frame)?.label).filter(Boolean);
    const truth = recording.truth && spanAt(recording.truth, frame);
    const reach = 4 * view.framesPerPixel;
    const near = recording.deviations.filter(({ start, end }) => start - reach <= frame && frame <= end + reach);
    return [
      rules.length && element("span.muted", rules.join(" › ")),
      element("b", actionName(step.label)),
      `${time(step.start)} – ${time(step.end)} (${formatLength(recording.lengthOf(step))})`,
      step.latest > step.earliest && `Started between ${time(step.earliest)} and ${time(step.latest)}`,
      `${percent(this.confidence.valueAt(frame))} sure at ${time(frame)}`,
      truth && truth.label !== step.label && ["Truth: ", actionName(truth.label)],
      ...near.slice(0, 4).map(({ kind, label }) => [deviationBadge(kind), " ", label]),
      this.lanes.find((lane) => y < lane.top + lane.height + lane.gap)?.tell?.(frame),
    ].filter(Boolean);
  }
}
