// Where each group's cycle time goes: a stacked bar of its steps, and its figures.

const GROUPS = [...new Set(DATA.summary.map(({ group }) => group))].filter((group) => group !== null);
const groupTable = makeTable("groups", 20);

/** The parts of a group's mean cycle, as {label, name, time, observed}. They add up to it. */
function cycleParts({ group, mean }) {
  const parts = [
    ...summaryOf(group, "step").map(({ label, per_cycle }) => ({ label, name: label, time: per_cycle })),
    ...summaryOf(group, "idle").map(({ per_cycle }) => ({ label: BACKGROUND, name: "idle", time: per_cycle })),
  ];
  const time = mean - parts.reduce((sum, part) => sum + part.time, 0);
  return [...parts, { label: UNKNOWN, name: "not seen", time, observed: false }].filter((part) => part.time > 1e-3);
}

function stackedBar(row, longest) {
  const piece = ({ label, name, time, observed = true }) => {
    const { fill, ink } = swatch(label);
    const node = element(observed ? "span" : "span.inferred", element("b", formatLength(time)));
    node.title = `${name}: ${formatLength(time)} a cycle`;
    return styled(node, { width: percent(time / longest, 3), backgroundColor: fill, color: observed ? ink : "" });
  };
  const parts = cycleParts(row);
  const ariaLabel = parts.map(({ name, time }) => `${name} ${formatLength(time)}`).join(", ");
  return Object.assign(element("div.stacked", ...parts.map(piece)), { role: "img", ariaLabel });
}

function showGroups() {
  byId("groups").parentElement.hidden = !ALL_CYCLES.count;
  if (!ALL_CYCLES.count) return;
  const rows = [...GROUPS, null].map((group) => summaryOf(group, "cycle")[0]);
  const longest = largest(rows, (row) => row.mean);
  const interval = ({ mean, mean_high }) =>
    mean_high === null ? formatLength(mean) : `${formatLength(mean)} ± ${formatLength(mean_high - mean)}`;
  const columns = [
    textColumn("Group", ({ group }) => group ?? "All"),
    { title: "Steps", cell: (row) => (row.count ? stackedBar(row, longest) : ""), classes: ".bar" },
    numberColumn("Cycles", (row) => row.count, formatCount, ".wide-only"),
    numberColumn("Fail", (row) => row.failed, formatCount, ".wide-only"),
    numberColumn("Median", (row) => row.median, formatLength),
    { title: "Mean", cell: (row) => (row.count ? interval(row) : ""), sortBy: (row) => row.mean, classes: ".number.wide-only" },
  ];
  const key = ({ label, name, observed = true }) => {
    const node = actionName(label, observed);
    node.lastChild.replaceWith(breakable(name));
    return node;
  };
  groupTable.show(rows, columns, { onPage: () => byId("groups-key").replaceChildren(...cycleParts(ALL_CYCLES).map(key)) });
}
