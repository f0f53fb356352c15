// Tables that sort and page, so that any number of rows stays quick, and tiles.

const COLLATOR = new Intl.Collator("en", { numeric: true });

/**
 * A table in `holder`. Given an `address`, it keeps its order and page there, under the holder's id.
 * Printed, it has all its rows.
 */
class Table {
  constructor(holder, { pageSize, empty = "None.", address = null }) {
    Object.assign(this, { holder, pageSize, empty, address, rows: [] });
    onRepaint(() => this.rows.length && this.showPage());
  }

  /**
   * A column is {title, cell(row), sortBy(row)?, classes?}; rows that sort by null come last.
   * `onChoose(row)` follows a click or Enter on a row, and `onPage()` each change of the rows shown.
   */
  show(rows, columns, { onChoose, onPage } = {}) {
    Object.assign(this, { rows, columns, onChoose, onPage });
    if (!rows.length) return this.holder.replaceChildren(element("p.empty", this.empty));
    this.headings = columns.map((column, index) => this.heading(column, index));
    this.body = element("tbody");
    this.place = Object.assign(element("span"), { role: "status" });
    this.turners = [
      button("‹", () => this.turn(-1), "Previous page"),
      button("›", () => this.turn(1), "Next page"),
    ];
    const pager = element("div.controls.pager", this.place, ...this.turners);
    pager.hidden = rows.length <= this.pageSize;
    const table = element("table", element("thead", element("tr", ...this.headings)), this.body);
    this.holder.replaceChildren(element("div.table", table), pager);
    const [page, sorted] = (this.address?.get(this.holder.id) ?? "").split("_").map(Number);
    this.page = clamp(Math.floor(page) || 1, 1, this.pageCount);
    this.sort(columns[Math.abs(sorted) - 1]?.sortBy ? sorted : 0);
  }

  get pageCount() {
    return Math.ceil(this.rows.length / this.pageSize);
  }

  heading({ title, sortBy, classes = "" }, index) {
    const choose = () => {
      this.page = 1;
      this.sort(this.sorted === index + 1 ? -this.sorted : index + 1);
      this.remember();
    };
    return Object.assign(element(`th${classes}`, sortBy ? button(title, choose) : title), { scope: "col" });
  }

  /** `sorted` counts columns from 1, and is negative for a descending order or 0 for none. */
  sort(sorted) {
    const [index, direction] = [Math.abs(sorted) - 1, Math.sign(sorted)];
    const compare = ([a], [b]) => {
      if (a === null || b === null) return (a === null) - (b === null);
      return direction * (typeof a === "string" ? COLLATOR.compare(a, b) : a - b);
    };
    const keyed = this.rows.map((row) => [sorted ? this.columns[index].sortBy(row) : null, row]);
    Object.assign(this, { sorted, order: keyed.sort(compare).map(([, row]) => row) });
    this.headings.forEach((cell, k) => {
      cell.ariaSort = k !== index ? null : direction > 0 ? "ascending" : "descending";
    });
    this.showPage();
  }

  turn(by) {
    this.page = clamp(this.page + by, 1, this.pageCount);
    this.showPage();
    this.remember();
  }

  remember() {
    this.address?.set(this.holder.id, this.sorted ? `${this.page}_${this.sorted}` : String(this.page));
  }

  /** Only the rows are replaced, and buttons are never disabled outright, so the focus stays. */
  showPage() {
    const first = (this.page - 1) * this.pageSize;
    const rows = isPrinting() ? this.order : this.order.slice(first, first + this.pageSize);
    this.body.replaceChildren();
    for (const row of rows) this.body.append(this.line(row));
    this.place.textContent = `${first + 1}–${first + rows.length} of ${formatCount(this.rows.length)}`;
    this.turners[0].ariaDisabled = this.page === 1;
    this.turners[1].ariaDisabled = this.page === this.pageCount;
    this.onPage?.();
  }

  line(row) {
    const cells = this.columns.map(({ cell, classes = "" }) => element(`td${classes}`, cell(row)));
    if (!this.onChoose) return element("tr", ...cells);
    const line = Object.assign(element("tr.choosable", ...cells), { tabIndex: 0 });
    line.addEventListener("click", () => this.onChoose(row));
    line.addEventListener("keydown", (event) => {
      if (event.key === "Enter") this.onChoose(row);
    });
    return line;
  }
}

/** A right-aligned column of `value(row)`, written by `format`. */
function numberColumn(title, value, format, classes = "") {
  const cell = (row) => (value(row) === null ? "" : format(value(row)));
  return { title, cell, sortBy: value, classes: `.number${classes}` };
}

function textColumn(title, text, classes = "") {
  return { title, cell: (row) => text(row) ?? "", sortBy: text, classes: `.text${classes}` };
}

function actionColumn(title, label) {
  return { title, cell: (row) => (label(row) === null ? "" : actionName(label(row))), sortBy: label };
}

/** `tiles` are [name, value]; those with no value are left out. */
function showTiles(holder, tiles) {
  const known = tiles.filter(([, value]) => value !== null);
  holder.replaceChildren(...known.map(([name, value]) => element("div.card.tile", name, element("b", value))));
}
