// The zoomable timeline of every page: what is in view, the playhead, and how the pointer and keys move them.

const FEWEST_FRAMES = 20;
const MAP_HEIGHT = 16;
const NAME_LINE = 14;
const TAP_PIXELS = 4;

/**
 * Lanes (see lanes.js) between a time axis and a map of the whole recording. Positions are in frames.
 * `holder` gets the canvas and a readout of the playhead's frame, and `controls` the zoom buttons.
 * `onView(from, to)` follows every change of view, and `onPlayhead(frame)` each move that the user makes.
 */
class Timeline {
  constructor(holder, controls, { onView, onPlayhead } = {}) {
    Object.assign(this, { onView, onPlayhead, pointers: new Map(), playhead: null });
    this.canvas = Object.assign(element("canvas"), { id: "timeline", tabIndex: 0, role: "application" });
    this.canvas.ariaLabel = "Timeline. Arrow keys move, with Shift by steps; plus and minus zoom.";
    // An element of its own, so that a playing video does not redraw the lanes.
    this.line = element("div.playhead");
    this.readout = Object.assign(element("div.readout"), { id: "readout", role: "status" });
    this.range = Object.assign(element("span.muted"), { id: "visible-range" });
    holder.append(element("div.timeline", this.canvas, this.line), this.readout);
    controls.append(
      this.range,
      Object.assign(button("−", () => this.zoom(2), "Zoom out"), { id: "zoom-out" }),
      Object.assign(button("+", () => this.zoom(0.5), "Zoom in"), { id: "zoom-in" }),
      Object.assign(button("All", () => this.zoom(Infinity)), { id: "zoom-all" }),
    );
    /** By `event.key`, after "Shift+" for a key that is no character. A page may change them. */
    this.keys = new Map([
      ["ArrowLeft", () => this.slide(-1)],
      ["ArrowRight", () => this.slide(1)],
      ["Shift+ArrowLeft", () => this.seek(spanAt(this.steps, this.here - 1)?.start ?? 0)],
      ["Shift+ArrowRight", () => this.seek(spanAt(this.steps, this.here)?.end ?? Infinity)],
      [",", () => this.seek(this.here - 1)],
      [".", () => this.seek(this.here + 1)],
      ["Home", () => this.seek(0)],
      ["End", () => this.seek(Infinity)],
      ["+", () => this.zoom(0.5)],
      ["=", () => this.zoom(0.5)],
      ["-", () => this.zoom(2)],
      ["0", () => this.zoom(Infinity)],
      ["Escape", () => this.onEscape()],
    ]);
    this.listen(this.canvas);
  }

  listen(canvas) {
    new ResizeObserver(() => canvas.clientWidth !== this.view?.right && this.redraw()).observe(canvas);
    onRepaint(() => this.draw());
    canvas.addEventListener("wheel", (event) => this.onWheel(event), { passive: false });
    canvas.addEventListener("pointerdown", (event) => this.onPress(event));
    canvas.addEventListener("pointermove", (event) => this.onMove(event));
    canvas.addEventListener("pointerup", (event) => this.onRelease(event));
    canvas.addEventListener("pointercancel", () => this.letGo());
    canvas.addEventListener("pointerleave", (event) => showTooltip(event));
    canvas.addEventListener("dblclick", (event) => this.zoom(0.4, this.view.frame(event.offsetX)));
    canvas.addEventListener("keydown", (event) => this.onKey(event));
  }

  /** Start on another recording. `clock` is from `makeClock`. */
  show(clock, lanes, steps, { from = 0, to = clock.frames, playhead = null } = {}) {
    Object.assign(this, { clock, marked: null });
    this.update(lanes, steps);
    this.moveTo(from, to - from);
    this.setPlayhead(playhead);
    this.draw();
  }

  /** Show other lanes, as after an edit, in the same view. `steps` make the map and Shift's stops. */
  update(lanes, steps) {
    Object.assign(this, { lanes: [axisLane(this.clock), ...lanes], steps, rows: null });
    this.redraw();
  }

  // The view.

  moveTo(from, length) {
    const { frames } = this.clock;
    this.length = clamp(length, Math.min(FEWEST_FRAMES, frames), frames);
    this.from = clamp(from, 0, frames - this.length);
    this.onView?.(this.from, this.from + this.length);
    this.redraw();
  }

  /** Show `factor` times as many frames, keeping the frame `around` where it is. */
  zoom(factor, around = this.here + 0.5) {
    const length = clamp(this.length * factor, FEWEST_FRAMES, this.clock.frames);
    this.moveTo(around - ((around - this.from) * length) / this.length, length);
    this.showReadout();
  }

  /** Mark a span, show it with a few steps around it, and take the keys until Escape gives them back. */
  reveal(span) {
    const length = span.end - span.start;
    const shown = Math.max(Math.min(2.5 * length, 1.2 * length + this.usualStep * 2), 3 * this.usualStep);
    this.marked = span;
    this.moveTo((span.start + span.end - shown) / 2, shown);
    this.seek((span.start + span.end) / 2);
    if (document.activeElement !== this.canvas) this.focusBefore = document.activeElement;
    this.canvas.focus({ preventScroll: true });
    this.canvas.closest("section")?.scrollIntoView({ block: "nearest" });
  }

  get usualStep() {
    return this.clock.frames / Math.max(this.steps.length, 1);
  }

  // The playhead.

  inView(frame) {
    return frame !== null && frame + 1 > this.from && frame < this.from + this.length;
  }

  /** The frame that keys act on: the playhead's if it is in view, or else the middle one. */
  get here() {
    return this.inView(this.playhead) ? this.playhead : Math.floor(this.from + this.length / 2);
  }

  /** Put the playhead on a frame, or with null take it away. The view can `follow` it. */
  setPlayhead(frame, { follow = false } = {}) {
    this.playhead = frame === null ? null : clamp(Math.floor(frame), 0, this.clock.frames - 1);
    if (follow && !this.inView(this.playhead)) this.moveTo(this.playhead - this.length / 2, this.length);
    this.placePlayhead();
    this.showReadout();
  }

  /** Move the playhead as the user does. */
  seek(frame) {
    this.setPlayhead(frame, { follow: true });
    this.onPlayhead?.(this.playhead);
  }

  /** Move the view and the playhead together: by a frame where frames can be told apart. */
  slide(direction) {
    const [frame, by] = [this.here, this.view.showsFrames ? 1 : Math.ceil(this.length / 10)];
    this.moveTo(this.from + direction * by, this.length);
    this.seek(frame + direction * by);
  }

  placePlayhead() {
    this.line.hidden = !this.view || !this.inView(this.playhead);
    if (this.line.hidden) return;
    const { x, left, right } = this.view;
    const [from, to] = [this.playhead, this.playhead + 1].map((frame) => clamp(x(frame), left, right - 1));
    styled(this.line, { left: `${from}px`, width: `${to - from}px`, height: `${this.mapTop - 6}px` });
  }

  showReadout() {
    if (!this.view) return;
    const frame = this.view.showsFrames ? this.here : this.playhead;
    const lines = frame === null ? ["Click, tap or use the arrow keys to read a frame."] : this.describe(frame);
    this.readout.replaceChildren(...lines.map((line) => element("span", ...[line].flat())));
  }

  /** What the lanes tell of a frame. Of the quiet ones, only the one `pointed` at. */
  describe(frame, pointed = null) {
    const place = `Frame ${formatCount(frame)}${DATA.timed ? ` at ${this.clock.timeText(frame)}` : ""}`;
    const telling = this.lanes.filter((lane) => lane.tell && (!lane.quiet || lane === pointed));
    const reach = TAP_PIXELS * this.view.framesPerPixel;
    return [...telling.flatMap((lane) => lane.tell(frame, reach)).filter(Boolean), element("span.muted", place)];
  }

  // Drawing.

  redraw() {
    this.request ??= requestAnimationFrame(() => {
      this.request = null;
      this.draw();
    });
  }

  draw() {
    const width = this.canvas.clientWidth;
    if (!this.clock || !width) return;
    const font = `${width < 600 ? 10.5 : 12}px ${FONT}`;
    if (!this.rows || width !== this.view.right) this.layOut(width, font);
    const { left, mapTop, marked } = this;
    const { context } = blankCanvas(this.canvas, mapTop + MAP_HEIGHT + 2);
    const view = (this.view = makeView(this.from, this.from + this.length, left, width));
    this.map = makeView(0, this.clock.frames, left, width);
    this.drawNames(context, font);
    context.beginPath();
    context.rect(left, 0, width - left, mapTop + MAP_HEIGHT + 2);
    context.clip();
    for (const { lane, top, height } of this.rows) lane.draw(context, view, top, height);
    if (marked) this.drawFrame(context, view, marked.start, marked.end, 19, mapTop - 28);
    this.drawMap(context);
    this.range.textContent = [view.from, view.to].map((frame) => formatTime(this.clock.time(frame))).join(" – ");
    this.placePlayhead();
    // It is a live region, which a screen reader would repeat all through a drag.
    if (!this.pointers.size) this.showReadout();
  }

  /** A name too long for the margin is never cut, as names often differ in one letter: it goes above its lane. */
  layOut(width, font) {
    const context = Object.assign(this.canvas.getContext("2d"), { font });
    const widthOf = (text) => context.measureText(text).width;
    const fitting = this.lanes.map(({ name }) => widthOf(name)).filter((room) => room < Math.max(width / 6, 66));
    this.left = Math.ceil(Math.max(widthOf("Whole"), ...fitting)) + 10;
    let top = 0;
    this.rows = this.lanes.map((lane) => {
      const above = widthOf(lane.name) > this.left - 10 ? wrapped(lane.name, width, widthOf) : [];
      const height = typeof lane.height === "function" ? lane.height(width) : lane.height;
      const row = { lane, above, top: top + above.length * NAME_LINE, height };
      top = row.top + height + lane.gap;
      return row;
    });
    this.mapTop = top + 8;
  }

  drawNames(context, font) {
    const margin = (text, y) => drawText(context, text, this.left - 8, y, { align: "right" });
    context.save();
    context.font = font;
    margin("Whole", this.mapTop + MAP_HEIGHT / 2);
    for (const { lane, above, top, height } of this.rows) {
      if (!above.length) margin(lane.name, top + height / 2);
      above.forEach((text, k) => drawText(context, text, 0, top - (above.length - k - 0.5) * NAME_LINE, {}));
    }
    context.font = `10px ${FONT}`;
    for (const { lane, top, height } of this.rows) {
      lane.scale?.forEach((text, k) => margin(text, k ? top + height - 4 : top + 5));
    }
    context.restore();
  }

  drawMap(context) {
    const { map, view, mapTop } = this;
    drawRibbon(context, this.steps, map, mapTop + 2, MAP_HEIGHT - 4);
    context.fillStyle = `${THEME.card}b0`;
    context.fillRect(map.left, mapTop, map.x(view.from) - map.left, MAP_HEIGHT);
    context.fillRect(map.x(view.to), mapTop, map.right - map.x(view.to), MAP_HEIGHT);
    this.drawFrame(context, map, view.from, view.to, mapTop, MAP_HEIGHT);
  }

  drawFrame(context, view, from, to, top, height) {
    context.strokeStyle = THEME.ink;
    context.lineWidth = 1.5;
    context.strokeRect(view.x(from) + 0.75, top, Math.max(view.x(to) - view.x(from) - 1.5, 1), height);
  }

  // The pointer and the keys.

  /** The frame and lane under the pointer, and what a press would take hold of. Null off the lanes. */
  under({ offsetX: x, offsetY: y, pointerType }) {
    if (!this.rows || x < this.left || y >= this.mapTop - 4) return null;
    const frame = clamp(this.view.frame(x), 0, this.clock.frames - 0.01);
    const lane = this.rows.find((row) => y < row.top + row.height + row.lane.gap)?.lane;
    const reach = (pointerType === "touch" ? 3 : 1) * TAP_PIXELS * this.view.framesPerPixel;
    return { frame: Math.floor(frame), lane, grip: lane?.grab?.(frame, reach) };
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
    if (event.button || !this.view) return;
    const [first, onMap] = [!this.pointers.size, event.offsetY >= this.mapTop - 4];
    this.press?.grip?.cancel?.();
    this.press = { x: event.offsetX, onMap, isTap: first && !onMap, grip: first && this.under(event)?.grip };
    this.canvas.setPointerCapture(event.pointerId);
    this.pointers.set(event.pointerId, event.offsetX);
    if (onMap) this.onMove(event);
  }

  onMove(event) {
    const { pointerId, offsetX: x } = event;
    const before = this.pointers.get(pointerId);
    if (before === undefined) return this.onHover(event);
    const { press, view } = this;
    press.isTap &&= Math.abs(x - press.x) < TAP_PIXELS;
    if (press.isTap) return;
    showTooltip(event);
    const other = [...this.pointers].find(([id]) => id !== pointerId)?.[1];
    if (press.grip) press.grip.move?.(view.frame(x));
    else if (press.onMap) this.moveTo(this.map.frame(x) - this.length / 2, this.length);
    else if (other === undefined) this.moveTo(this.from + (before - x) * view.framesPerPixel, this.length);
    else this.zoom((Math.abs(before - other) + 1) / (Math.abs(x - other) + 1), view.frame(other));
    this.pointers.set(pointerId, x);
    this.redraw();
  }

  onHover(event) {
    const found = this.under(event);
    this.canvas.style.cursor = found?.grip?.cursor ?? "";
    showTooltip(event, found ? this.describe(found.frame, found.lane) : []);
  }

  onRelease(event) {
    if (!this.pointers.delete(event.pointerId)) return;
    const [{ isTap, grip }, found] = [this.press, this.under(event)];
    if (isTap && found) this.seek(found.frame);
    else if (grip && !isTap) grip.drop?.(this.view.frame(event.offsetX));
    this.redraw();
  }

  letGo() {
    this.press?.grip?.cancel?.();
    this.pointers.clear();
    this.redraw();
  }

  onEscape() {
    if (this.pointers.size) this.letGo();
    else this.focusBefore?.focus();
  }

  onKey(event) {
    const act = this.keys.get(event.shiftKey && event.key.length > 1 ? `Shift+${event.key}` : event.key);
    if (event.ctrlKey || event.metaKey || event.altKey || !act || !this.view) return;
    event.preventDefault();
    showTooltip(event);
    act();
  }
}

/** `text` in lines of at most `room` pixels, broken anywhere. */
function wrapped(text, room, widthOf) {
  const lines = [""];
  for (const letter of text) {
    if (widthOf(lines.at(-1) + letter) > room) lines.push("");
    lines[lines.length - 1] += letter;
  }
  return lines;
}
