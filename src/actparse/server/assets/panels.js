// What the page shows of a stream: {state, forecast, deviations, cycles}.

const COMING_ROWS = 7;
const HISTORY_STEPS = 14;
const ROOMY_ACTIONS = 20;
const UNLIKELY = 0.1;

/** Replace a node's content only if it differs, so that text can be selected while frames come. */
function fill(id, ...children) {
  const [holder, draft] = [byId(id), element("div", ...children)];
  if (draft.innerHTML !== holder.innerHTML) holder.replaceChildren(...draft.childNodes);
}

/** A column is [title, cell(row), classes]. */
function table(rows, columns, empty) {
  if (!rows.length) return element("p.empty", empty);
  const line = (tag, content) =>
    element("tr", ...columns.map((column) => element(`${tag}${column[2] ?? ""}`, content(column))));
  const body = rows.map((row) => line("td", ([, cell]) => cell(row)));
  return element("table", element("thead", line("th", ([title]) => title)), element("tbody", ...body));
}

/** Stamps since 1970 are shown as the viewer's time of day. */
function formatMoment(time, isDate = DATA.timed && time > EPOCH_SECONDS, options = {}) {
  return isDate ? new Date(1000 * time).toLocaleTimeString([], { hourCycle: "h23", ...options }) : formatTime(time);
}

const runningRules = (state) => DATA.rules.filter((rule) => state.rules[rule] > 0.5);

function showNow({ state }, status) {
  const { probabilities, progress, steps, time, path, signal } = state;
  const isRead = signal === "ok";
  const action = isRead ? state.action : null;
  const working = action !== null && action !== BACKGROUND;
  fill("clock", formatMoment(time, undefined, { timeZoneName: "short" }));
  fill("now-rules", status === "Live" ? runningRules(state).join(" › ") : isRead ? "Last seen" : "");
  if (!isRead) fill("now-action", signal === "missing" ? "No signal" : "Unfamiliar signal");
  else if (working) fill("now-action", actionName(action));
  else fill("now-action", path.over ? `Cycle ${path.cycle} ended` : "Between steps");
  const candidates = Object.entries(probabilities)
    .filter(([, chance]) => isRead && chance >= 0.02)
    .sort((a, b) => b[1] - a[1])
    .slice(0, 3);
  fill(
    "candidates",
    ...candidates.flatMap(([label, chance]) => [
      actionName(label),
      meter(chance, swatch(label).fill),
      element("span.number", percent(chance)),
    ]),
  );
  const running = steps.at(-1);
  const elapsed = running?.label === action ? `, after ${formatLength(running.end - running.start)}` : "";
  fill("progress", meter(working ? progress : 0, swatch(action).fill));
  const otherwise = isRead ? "No step is under way" : "What is going on cannot be told";
  fill("progress-note", working ? `${percent(progress)} through this step${elapsed}` : otherwise);
}

/** The latest steps, sliding left at a steady pace. */
function showHistory(stream) {
  const { steps, gaps, time } = stream.state;
  const { context, width } = blankCanvas(byId("history"), 76);
  const now = steps.at(-1)?.end ?? time;
  const lengths = steps.map(({ start, end }) => end - start).sort((a, b) => a - b);
  const roomy = lengths[lengths.length >> 1] * Math.min(HISTORY_STEPS, width / 70);
  const least = (DATA.timed ? 10 : 100) * (width < 600 ? 1 : 3);
  const wanted = Math.max(Math.min(roomy, 2 * (now - steps[0]?.start)) || 0, least);
  // The scale changes only when it is far off, so that the picture holds still.
  if (!(stream.window < 2 * wanted && stream.window > wanted / 2)) stream.window = wanted;
  const view = makeView(now - stream.window, now, 0, width);
  context.fillStyle = THEME.wash;
  context.fillRect(0, 20, width, 36);
  drawRibbon(context, steps, view, 20, 36);
  for (const { start, end } of gaps.filter((gap) => gap.end > view.from)) {
    const [left, right] = [Math.max(view.x(start), 0), view.x(end)];
    context.fillStyle = THEME["warn-wash"];
    context.fillRect(left, 20, right - left, 36);
    drawHatching(context, THEME.doubt, left, 20, right - left, 36);
    if (right - left > 64) drawText(context, "no signal", (left + right) / 2, 38, { align: "center", color: THEME.ink });
  }
  deviationLane(stream.deviations.filter(({ cycle }) => cycle >= stream.state.first_cycle)).draw(context, view, 0, 19);
  drawText(context, "now", width, 68, { align: "right", color: THEME.ink });
  const { times, digits } = roundTimes(0, stream.window, width / 90);
  for (const ago of times.slice(1)) {
    const x = view.x(now - ago);
    if (x > 30) drawText(context, `${formatTime(ago, digits)} ago`, x, 68, { align: "center" });
  }
}

function showComing({ state, forecast }) {
  if (state.signal !== "ok") {
    fill("coming-note");
    return fill("coming", element("p.empty", "Cannot be told without a signal."));
  }
  if (!forecast) return fill("coming", element("p.empty", "Forecasting…"));
  const wait = (time) => Math.max(time - state.time, 0);
  const range = ({ q10, q90 }) => formatRange(wait(q10), wait(q90));
  const rows = Object.entries(forecast.starts)
    .map(([label, start]) => ({ label, ...start }))
    .filter(({ label, probability, q50 }) => label !== state.action && probability >= UNLIKELY && q50 !== null)
    .sort((a, b) => a.q50 - b.q50)
    .slice(0, COMING_ROWS);
  const furthest = Math.max(...rows.map(({ q90 }) => wait(q90)), 1e-9);
  const place = (time) => wait(time) / furthest;
  const columns = [
    ["Step", ({ label }) => actionName(label)],
    ["Chance", ({ probability }) => percent(probability), ".number"],
    ["", ({ label, q10, q50, q90 }) => rangeBar(label, place(q10), place(q90), place(q50)), ".chart"],
    ["Starts in", range, ".number"],
  ];
  fill("coming", table(rows, columns, "No further step is expected."));
  const finish = forecast.finish.q50 === null ? "" : ` The task should end in ${range(forecast.finish)}.`;
  fill("coming-note", `Each range holds 80%.${finish}`);
}

function showOutline({ state, forecast, deviations }) {
  const { cycle, over, done, unseen } = state.path;
  const current = state.signal === "ok" && !over ? state.action : null;
  const skips = deviations.filter((each) => each.kind === "skipped" && each.cycle === cycle);
  const standing = (label) => {
    if (label === current) return ".current";
    if (done.includes(label)) return ".done";
    if (skips.some((skip) => skip.label === label)) return ".skipped";
    if (unseen.includes(label)) return ".unseen";
    return over || (forecast && (forecast.starts[label]?.probability ?? 0) < UNLIKELY) ? ".unlikely" : "";
  };
  fill("outline-title", cycle === null ? "Path through the task" : `Path through cycle ${cycle}`);
  const chip = (label) => {
    const node = element(`span.chip${standing(label)}`, label);
    node.style.setProperty("--fill", swatch(label).fill);
    node.style.setProperty("--on-fill", swatch(label).ink);
    return node;
  };
  const row = ([rule, actions]) => [
    element(actions.includes(current) ? "div.rule.current" : "div.rule", rule),
    element("div.controls", ...actions.map(chip)),
  ];
  fill("outline", ...DATA.outline.flatMap(row));
  const [holder, running] = [byId("outline"), byId("outline").querySelector(".chip.current")];
  if (running && holder.dataset.shown !== current) holder.scrollTop = running.offsetTop - holder.clientHeight / 2;
  holder.dataset.shown = current;
}

function showStream(stream, status) {
  byId("panels").hidden = !stream.state;
  if (!stream.state) return ["clock", "faults"].forEach((id) => fill(id));
  showNow(stream, status);
  showFaults(stream);
  showLastCycle(stream);
  showHistory(stream);
  if (DATA.forecasts) showComing(stream);
  showCycles(stream);
  showOutline(stream);
}

byId("columns").classList.toggle("long-task", DATA.swatches.length > ROOMY_ACTIONS);
byId("coming-card").hidden = !DATA.forecasts;
fill("outline-note", `Filled: done. Dotted: not seen.${DATA.forecasts ? " Grey: unlikely to come." : ""}`);
