// Cycles and their deviations, as the tracker has divided them.

const SHOWN_FAULTS = 3;

const verdictBadge = (verdict) => element(`span.badge.${verdict}`, verdict);
const isFault = ({ kind }) => !TIMING_DEVIATIONS.includes(kind);

function showLastCycle({ cycles }) {
  const last = cycles.at(-1);
  if (!last) return fill("last-cycle");
  const figures = element("b", formatLength(last.seconds), " ", verdictBadge(last.verdict));
  fill("last-cycle", `Cycle ${last.number}`, figures, last.reasons.slice(0, 2).join("; "));
}

/** Those of the cycle shown, where nobody has to look for them. */
function showFaults({ state, deviations }) {
  const own = deviations.filter(({ cycle }) => cycle === state.path.cycle).reverse();
  const shown = [...own.filter(isFault), ...own.filter((each) => !isFault(each))].slice(0, SHOWN_FAULTS);
  const more = own.length > shown.length ? [element("span", `and ${own.length - shown.length} more`)] : [];
  byId("faults").classList.toggle("timing", !own.some(isFault));
  fill("faults", ...shown.map(({ kind, label }) => element("span", element("b", kind), " ", breakable(label))), ...more);
}

/** Every cycle that the server keeps, the latest first, each above its deviations. */
function showCycles(stream) {
  const { state, cycles, deviations } = stream;
  const content = [state.cycle, cycles, deviations];
  if (stream.listed?.every((part, index) => part === content[index])) return;
  stream.listed = content;
  const finished = new Map(cycles.map((cycle) => [cycle.number, cycle]));
  const numbers = new Set([...finished.keys(), ...deviations.map(({ cycle }) => cycle)]);
  const row = (tag, first, ...rest) => element("tr", element(tag, ...first), ...rest.map((cell) => element(`${tag}.number`, cell)));
  const group = (number) => {
    const cycle = finished.get(number);
    const title = number === null ? "Deviations" : `Cycle ${number}`;
    const heading = cycle
      ? row("th", [title, " ", verdictBadge(cycle.verdict)], formatMoment(cycle.start), formatLength(cycle.seconds))
      : row("th", [title], "", number === state.cycle ? "under way" : "");
    const rows = deviations
      .filter((each) => each.cycle === number)
      .map(({ kind, label, start, probability }) =>
        row("td", [deviationBadge(kind), " ", actionName(label)], formatMoment(start), `${percent(probability)} sure`),
      );
    const why = cycle?.verdict === "unsure" ? [Object.assign(element("td.muted", cycle.reasons.join("; ")), { colSpan: 3 })] : [];
    return element("tbody", heading, ...rows.reverse(), ...why.map((cell) => element("tr", cell)));
  };
  const groups = [...numbers].sort((a, b) => b - a).map(group);
  fill("deviations", groups.length ? element("table", ...groups) : element("p.empty", "None yet."));
}
