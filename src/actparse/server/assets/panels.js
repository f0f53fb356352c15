// What the page shows of a stream: {state, forecast, deviations}.

const COMING_ROWS = 7;
const DEVIATION_ROWS = 6;
const HISTORY_STEPS = 14;
const UNLIKELY = 0.1;
const RESTARTS = new Set(DATA.restarts.map((pair) => JSON.stringify(pair)));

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

const runningRules = (state) => DATA.rules.filter((rule) => state.rules[rule] > 0.5);

function showNow({ state }) {
  const { action, progress, probabilities, steps, time } = state;
  byId("clock").textContent = formatTime(time);
  fill("now-rules", runningRules(state).join(" › "));
  fill("now-action", actionName(action ?? BACKGROUND));
  const candidates = Object.entries(probabilities)
    .filter(([, chance]) => chance >= 0.02)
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
  const working = action !== null && action !== BACKGROUND;
  const running = steps.at(-1);
  const elapsed = running?.label === action ? `, after ${formatLength(running.end - running.start)}` : "";
  fill("progress", meter(working ? progress : 0, swatch(action).fill));
  fill("progress-note", working ? `${percent(progress)} through this step${elapsed}` : "No step is under way");
}

/** The latest steps, sliding left at a steady pace. */
function showHistory(stream) {
  const { steps, time } = stream.state;
  const { context, width } = blankCanvas(byId("history"), 54);
  const now = steps.at(-1)?.end ?? time;
  const lengths = steps.map(({ start, end }) => end - start).sort((a, b) => a - b);
  const roomy = lengths[lengths.length >> 1] * Math.min(HISTORY_STEPS, width / 70);
  const least = (DATA.timed ? 10 : 100) * (width < 600 ? 1 : 3);
  const wanted = Math.max(Math.min(roomy, 2 * (now - steps[0]?.start)) || 0, least);
  // The scale changes only when it is far off, so that the picture holds still.
  if (!(stream.window < 2 * wanted && stream.window > wanted / 2)) stream.window = wanted;
  const x = (at) => width * (1 - (now - at) / stream.window);
  context.fillStyle = THEME.wash;
  context.fillRect(0, 4, width, 30);
  for (const { label, start, end } of steps) {
    if (x(end) > 0) drawBlock(context, label, Math.max(x(start), 0), x(end), 4, 30);
  }
  for (const { kind, start, end } of stream.deviations) {
    context.fillStyle = TIMING_DEVIATIONS.includes(kind) ? THEME.warn : THEME.bad;
    context.fillRect(x(start) - 3, 0, x(end) - x(start) + 6, 3);
  }
  drawText(context, "now", width, 46, { align: "right", color: THEME.ink });
  const { times, digits } = roundTimes(0, stream.window, width / 90);
  for (const ago of times.slice(1)) {
    const text = `${formatTime(ago, digits)} ago`;
    if (x(now - ago) > 30) drawText(context, text, x(now - ago), 46, { align: "center" });
  }
}

function showComing({ state, forecast }) {
  if (!forecast) return fill("coming", element("p.empty", "Forecasting…"));
  const wait = (time) => Math.max(time - state.time, 0);
  const range = ({ q10, q90 }) => formatRange(wait(q10), wait(q90));
  const rows = Object.entries(forecast.starts)
    .map(([label, start]) => ({ label, ...start }))
    .filter(({ probability, q50 }) => probability >= UNLIKELY && q50 !== null)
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

function showDeviations({ deviations }) {
  const columns = [
    ["Kind", ({ kind }) => deviationBadge(kind)],
    ["Step", ({ label }) => actionName(label)],
    ["At", ({ start }) => formatTime(start), ".number"],
    ["Sure", ({ probability }) => percent(probability), ".number"],
  ];
  fill("deviations", table(deviations.slice(-DEVIATION_ROWS).reverse(), columns, "None reported."));
}

/** The steps since the task last began again. */
function currentCycle(steps) {
  const work = steps.filter(({ label }) => label !== BACKGROUND && label !== UNKNOWN);
  const begins = (step, k) => k === 0 || RESTARTS.has(JSON.stringify([work[k - 1].label, step.label]));
  return work.slice(work.findLastIndex(begins));
}

function showOutline({ state, forecast, deviations }) {
  const cycle = currentCycle(state.steps);
  const since = cycle[0]?.start ?? Infinity;
  const done = new Set(cycle.map(({ label }) => label));
  const skips = deviations.filter(({ kind, start }) => kind === "skipped" && start > since);
  const skipped = new Set(skips.map(({ label }) => label));
  const standing = (label) => {
    if (label === state.action) return ".current";
    if (done.has(label)) return ".done";
    if (skipped.has(label)) return ".skipped";
    return forecast && (forecast.starts[label]?.probability ?? 0) < UNLIKELY ? ".unlikely" : "";
  };
  const chip = (label) => {
    const node = element(`span.chip${standing(label)}`, label);
    node.style.setProperty("--fill", swatch(label).fill);
    node.style.setProperty("--on-fill", swatch(label).ink);
    return node;
  };
  const row = ([rule, actions]) => [
    element(actions.includes(state.action) ? "div.rule.current" : "div.rule", rule),
    element("div.controls", ...actions.map(chip)),
  ];
  fill("outline", ...DATA.outline.flatMap(row));
}

function showStream(stream) {
  byId("waiting").hidden = Boolean(stream.state);
  byId("panels").hidden = !stream.state;
  if (!stream.state) return fill("clock");
  showNow(stream);
  showHistory(stream);
  if (DATA.forecasts) showComing(stream);
  showDeviations(stream);
  showOutline(stream);
}

byId("coming-card").hidden = !DATA.forecasts;
fill("outline-note", `Filled steps are done${DATA.forecasts ? "; grey ones are unlikely to come" : ""}.`);
