// Cycles and their verdicts: the table, the lane, the chart of their times, and the downloads.

const [ALL_CYCLES] = summaryOf(null, "cycle");
const VERDICT_COLORS = { pass: "good", fail: "bad", unsure: "warn" };

const verdictBadge = ({ label }) => element(`span.badge.${label}`, label);

function cycleTiles(cycles) {
  const count = (verdict) => formatCount(cycles.filter(({ label }) => label === verdict).length);
  return [["Cycles", formatCount(cycles.length)], ["Pass", count("pass")], ["Fail", count("fail")], ["Unsure", count("unsure")]];
}

function showCycles(table, cycles, onChoose) {
  const ifAny = (value, column) => (cycles.some(value) ? [column] : []);
  const length = ({ complete, length }) => (complete ? formatLength(length) : `(${formatLength(length)})`);
  const verdict = (cycle) => element("span", verdictBadge(cycle), " ", element("span.muted", cycle.reason ?? ""));
  const columns = [
    ...ifAny(({ recording }) => recording !== cycles[0].recording, textColumn("Recording", (c) => c.recording.name)),
    ...ifAny(({ recording }) => recording.group !== cycles[0].recording.group, textColumn("Group", (c) => c.recording.group, ".wide-only")),
    numberColumn("No.", ({ number }) => number, formatCount),
    numberColumn("At", ({ recording, start }) => recording.time(start), formatTime, ".wide-only"),
    { title: "Time", cell: length, sortBy: (c) => (c.complete ? c.length : null), classes: ".number" },
    ...ifAny(({ variant }) => variant, textColumn("Variant", ({ variant }) => variant, ".wide-only")),
    { title: "Verdict", cell: verdict, sortBy: ({ label }) => ["fail", "unsure", "pass"].indexOf(label), classes: ".verdict" },
  ];
  table.show(cycles, columns, { onChoose });
  table.holder.parentElement.querySelector(".note").textContent = [
    "From the first step's start to the last step's end.",
    cycles.some(({ complete }) => !complete) ? "A time in brackets is of an incomplete cycle, and in no statistic." : "",
    DATA.checksNote ?? "",
  ].join(" ");
}

function cycleLane(cycles) {
  const draw = (context, view, top, height) =>
    eachVisible(cycles, view, ({ label, number }, left, right) => {
      const [ink, fill] = [THEME[VERDICT_COLORS[label]], THEME[`${VERDICT_COLORS[label]}-wash`]];
      const text = right - left > 70 ? `${number}: ${label}` : right - left > 38 ? label : "";
      drawBlock(context, text, left, right, top, height, { colors: { ink, fill } });
      context.fillStyle = ink;
      context.fillRect(left, top + height - 2, Math.max(right - left - 1, 1), 2);
    });
  const tell = (frame) => {
    const cycle = spanAt(cycles, frame);
    return [cycle && [`Cycle ${cycle.number} `, verdictBadge(cycle), ` ${cycle.reason ?? ""}`]];
  };
  return { name: "Cycles", height: 20, gap: 3, draw, tell };
}

/** A dot for a pass, a cross for a fail and a ring for the rest, so that colour is not needed. */
function drawVerdict(context, verdict, x, y, radius) {
  context.fillStyle = context.strokeStyle = THEME[VERDICT_COLORS[verdict]];
  context.lineWidth = Math.max(radius / 2.2, 1);
  context.beginPath();
  if (verdict !== "fail") context.arc(x, y, radius, 0, 2 * Math.PI);
  for (const side of verdict === "fail" ? [-radius, radius] : []) {
    context.moveTo(x - side, y - radius);
    context.lineTo(x + side, y + radius);
  }
  if (verdict === "pass") context.fill();
  else context.stroke();
}

/** A mark for each complete cycle in order, over the band that holds the middle 80%. */
function drawCycleTimes() {
  const canvas = byId("cycle-times");
  const { count, q10, median, q90 } = ALL_CYCLES;
  canvas.parentElement.hidden = !count;
  if (!canvas.clientWidth) return;
  byId("cycle-times-note").textContent =
    `Complete cycles in order: ● pass, × fail, ○ unsure. The median of ${formatCount(count)} is ` +
    `${formatLength(median)}, and the band holds the middle 80%: ${formatRange(q10, q90)}.`;
  const cycles = CYCLES.filter(({ complete }) => complete);
  const [left, top, height, most] = [56, 8, 150, 1.1 * ALL_CYCLES.max];
  const { context, width } = blankCanvas(canvas, top + height + 10);
  const x = (index) => left + ((index + 0.5) * (width - left)) / count;
  const y = (length) => top + height * (1 - length / most);
  context.fillStyle = THEME["accent-wash"];
  context.fillRect(left, y(q90), width - left, y(q10) - y(q90));
  const { times, digits } = roundTimes(0, most, 5);
  for (const time of times) {
    context.fillStyle = THEME.line;
    context.fillRect(left, Math.round(y(time)), width - left, 1);
    drawText(context, formatTime(time, digits), left - 8, y(time), { align: "right" });
  }
  context.fillStyle = THEME.accent;
  context.fillRect(left, Math.round(y(median)), width - left, 1);
  const radius = clamp((width - left) / count / 2, 2, 4.5);
  cycles.forEach(({ label, length }, index) => drawVerdict(context, label, x(index), y(length), radius));

  function nearest({ offsetX, offsetY }) {
    const distances = cycles.map(({ length }, index) => Math.hypot(x(index) - offsetX, y(length) - offsetY));
    return cycles[distances.reduce((best, distance, index) => (distance < distances[best] ? index : best), 0)];
  }

  canvas.onpointermove = (event) => {
    const cycle = nearest(event);
    const when = `${formatLength(cycle.length)}, from ${formatTime(cycle.recording.time(cycle.start))}`;
    showTooltip(event, [element("b", cycle.recording.name), when, [verdictBadge(cycle), ` ${cycle.reason ?? ""}`]]);
  };
  canvas.onpointerleave = (event) => showTooltip(event);
  canvas.onclick = (event) => openRecording(nearest(event).recording, nearest(event));
}

addEventListener("resize", drawCycleTimes);
onRepaint(drawCycleTimes);

async function download(name) {
  const file = new Blob([await unpacked(DATA.downloads[name])], { type: "text/csv" });
  Object.assign(element("a"), { href: URL.createObjectURL(file), download: name }).click();
}

byId("downloads").append(
  ...Object.keys(DATA.downloads).map((name) => button(name, () => download(name), `Download ${name}`)),
);
