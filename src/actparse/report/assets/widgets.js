// Tables, tiles and the tooltip.

/**
 * Fill `holder` with a table that sorts and pages, so that any number of rows stays quick.
 * A column is {title, cell(row), sortBy(row)?, classes?}.
 */
function showTable(holder, rows, columns, { pageSize, empty, onChoose, onPage }) {
  if (!rows.length) return holder.replaceChildren(element("p.empty", empty));
  let [order, sorted, direction, first] = [rows, null, 1, 0];

  function sort(column) {
    direction = column === sorted ? -direction : 1;
    const compare = (a, b) => (a > b) - (a < b);
    order = rows.toSorted((a, b) => direction * compare(column.sortBy(a), column.sortBy(b)));
    [sorted, first] = [column, 0];
    render();
  }

  function heading(column) {
    const title = column.sortBy ? button(column.title, () => sort(column)) : column.title;
    const cell = element(`th${column.classes ?? ""}`, title);
    if (column === sorted) cell.ariaSort = direction > 0 ? "ascending" : "descending";
    return cell;
  }

  function line(row) {
    const cells = columns.map((column) => element(`td${column.classes ?? ""}`, column.cell(row)));
    if (!onChoose) return element("tr", ...cells);
    return Object.assign(element("tr.choosable", ...cells), {
      tabIndex: 0,
      onclick: () => onChoose(row),
      onkeydown: (event) => event.key === "Enter" && onChoose(row),
    });
  }

  function turn(text, name, to) {
    const turner = button(text, () => ((first = to), render()));
    return Object.assign(turner, { ariaLabel: name, disabled: to < 0 || to >= rows.length });
  }

  function render() {
    const page = order.slice(first, first + pageSize);
    const head = element("thead", element("tr", ...columns.map(heading)));
    holder.replaceChildren(element("table", head, element("tbody", ...page.map(line))));
    if (rows.length > pageSize) {
      const place = `${first + 1}–${first + page.length} of ${rows.length.toLocaleString("en")}`;
      const back = turn("‹", "Previous page", first - pageSize);
      holder.append(element("div.controls.pager", place, back, turn("›", "Next page", first + pageSize)));
    }
    onPage?.();
  }

  render();
}

function button(text, onclick) {
  return Object.assign(element("button", text), { onclick });
}

/** A right-aligned column of `value(row)`, written by `format`. */
function numberColumn(title, value, format, classes = "") {
  const cell = (row) => (value(row) === null ? "" : format(value(row)));
  return { title, cell, sortBy: value, classes: `.number${classes}` };
}

function actionColumn(title, label) {
  return { title, cell: (row) => (label(row) === null ? "" : actionName(label(row))), sortBy: label };
}

/** `tiles` are [name, value]; those with no value are left out. */
function showTiles(holder, tiles) {
  const known = tiles.filter(([, value]) => value !== null);
  holder.replaceChildren(...known.map(([name, value]) => element("div.card.tile", name, element("b", value))));
}

/** Show `lines` beside the pointer, or hide the tooltip if there are none. */
function showTooltip(event, lines = []) {
  const tooltip = byId("tooltip");
  tooltip.hidden = !lines.length;
  tooltip.replaceChildren(...lines.map((line) => element("div", ...[line].flat())));
  const beside = (at, size, limit) => `${Math.max(at + 14 + size < limit ? at + 14 : at - 14 - size, 0)}px`;
  tooltip.style.left = beside(event.clientX, tooltip.offsetWidth, document.documentElement.clientWidth);
  tooltip.style.top = beside(event.clientY, tooltip.offsetHeight, innerHeight);
}
