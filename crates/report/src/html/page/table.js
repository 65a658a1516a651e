// A table or tree that sorts and filters, and whose rows open.

/** @import { Cell, Column, Table } from "./types.js" */
/** @import { Choices } from "./choices.js" */
/** @import { HeldBack, ShownRow } from "./rows.js" */
import { blockViews } from "./blocks.js";
import { choosing } from "./choices.js";
import { h } from "./dom.js";
import { shownRows, textOf } from "./rows.js";
import { extent, greatest, inUnit } from "./units.js";

const MORE_ROWS = 100;
const LEAST_ROWS_TO_FILTER = 7;
/** Deeper rows leave the room to their names. */
const MOST_INDENTS = 10;

/**
 * @param {Table} table
 * @param {Choices} choices
 */
export function tableView(table, choices) {
  const { subject, columns, rows, cut } = table;
  const { lines, matching } = shownRows(table, choices);
  const scales = columns.map((_, at) => greatest(rows.map(({ cells }) => endOf(cells[at]))));
  const opens = rows.some((row) => row.parent !== undefined || row.details);
  const body = lines.flatMap((line) => {
    if ("under" in line) return [moreView(line, columns.length + 1, choices)];
    const { row } = line;
    const cells = columns.map((column, at) => cellView(row.cells[at], column, scales[at]));
    const own = h("tr", { key: `row ${row.key}` }, nameView(line, opens, choices), cells);
    if (!row.details || !choices.detailed.has(row.key)) return [own];
    const details = h(
      "div",
      { class: "blocks" },
      blockViews(row.details, `${choices.path}/${row.key}`, "h4"),
    );
    return [
      own,
      h(
        "tr",
        { key: `details ${row.key}`, class: "details" },
        h("td", { colspan: cells.length + 1 }, details),
      ),
    ];
  });
  /** @type {Column} */
  const first = { title: subject, kind: "text" };
  const head = h(
    "tr",
    {},
    [first, ...columns].map((column) => headerView(column, choices)),
  );
  return h(
    "div",
    { class: "table" },
    (rows.length >= LEAST_ROWS_TO_FILTER || choices.filter !== "") &&
      filterView(table, matching, choices),
    h("div", { class: "scroll" }, h("table", {}, h("thead", {}, head), h("tbody", {}, body))),
    lines.length === 0 && h("p", { class: "empty" }, "No row matches."),
    cut && h("p", { class: "cut dim" }, cut),
  );
}

/** @param {Cell} cell */
function endOf(cell) {
  return Array.isArray(cell) ? Math.abs(cell[2] ?? cell[1]) : null;
}

/**
 * @param {Table} table
 * @param {number} matching
 * @param {Choices} choices
 */
function filterView({ subject, rows }, matching, choices) {
  const oninput = choosing(choices, ({ target }) => {
    choices.filter = /** @type {HTMLInputElement} */ (target).value;
    choices.opened.clear();
  });
  const input = {
    type: "search",
    placeholder: "Filter",
    "aria-label": `Filter: ${subject}`,
    value: choices.filter,
  };
  const status =
    choices.filter && `${inUnit(matching, "count")} of ${inUnit(rows.length, "count")}`;
  return h(
    "div",
    { class: "tools" },
    h("span", { role: "status", class: "dim" }, status),
    h("input", { ...input, oninput }),
  );
}

/**
 * A third click brings back the first order.
 * @param {Column} column
 * @param {Choices} choices
 */
function headerView({ title, hint, kind }, choices) {
  const startsDescending = kind === "number" || kind === "bar" || kind === "change";
  const sort = choices.sort?.title === title ? choices.sort : undefined;
  const onclick = choosing(choices, () => {
    if (!sort) choices.sort = { title, descending: startsDescending };
    else
      choices.sort =
        sort.descending === startsDescending ? { title, descending: !startsDescending } : null;
  });
  const order = sort && (sort.descending ? "descending" : "ascending");
  return h(
    "th",
    { key: title, scope: "col", class: kind, "aria-sort": order },
    h("button", { title: hint, onclick }, title),
  );
}

/**
 * @param {ShownRow} line
 * @param {boolean} opens Whether any row of the table does.
 * @param {Choices} choices
 */
function nameView({ row, depth, hasChildren, isOpen }, opens, choices) {
  const { key, name, aside, link } = row;
  const isDetailed = choices.detailed.has(key);
  const details = row.details && {
    "aria-expanded": isDetailed,
    onclick: choosing(choices, () => choices.detailed.delete(key) || choices.detailed.add(key)),
  };
  const inside = {
    "aria-expanded": isOpen,
    onclick: choosing(choices, () => choices.opened.set(key, !isOpen)),
  };
  const opener = hasChildren ? inside : details;
  const label = link
    ? h("a", { class: "label", href: link }, name)
    : opener
      ? h("button", { key: "label", class: "label opener", ...opener }, name)
      : h("span", { class: opens ? "label leaf" : "label" }, name);
  return h(
    "th",
    { scope: "row", style: { "--depth": Math.min(depth, MOST_INDENTS) } },
    h(
      "div",
      { class: "name" },
      label,
      aside && h("span", { class: "aside dim", title: aside }, aside),
      hasChildren &&
        details &&
        h("button", { class: "pill", "aria-label": `Details of ${name}`, ...details }, "details"),
    ),
  );
}

/**
 * @param {Cell} cell
 * @param {Column} column
 * @param {number} scale
 */
function cellView(cell, { title, kind }, scale) {
  const props = { key: title, class: kind };
  if (cell === null) return h("td", props, h("span", { class: "dim", title: "Not measured" }, "–"));
  if (Array.isArray(cell) && kind === "change") {
    const half = Math.abs(cell[1]) / scale / 2;
    const [left, tone] = cell[1] < 0 ? [0.5 - half, "good"] : [0.5, "bad"];
    const style = { "margin-left": extent(left), width: extent(half) };
    return h("td", props, cell[0], h("span", { class: "track" }, h("i", { class: tone, style })));
  }
  if (!Array.isArray(cell) || (kind !== "bar" && kind !== "span"))
    return h("td", props, textOf(cell));
  const [start, end] = kind === "span" ? [cell[1], cell[2] ?? cell[1]] : [0, cell[1]];
  const style = { "margin-left": extent(start / scale), width: extent((end - start) / scale) };
  const track = h("span", { class: "track" }, end > 0 && h("i", { style }));
  if (kind === "bar") return h("td", props, cell[0], track);
  return h("td", { ...props, title: cell[0] }, h("span", { class: "unseen" }, cell[0]), track);
}

/**
 * @param {HeldBack} line
 * @param {number} colspan
 * @param {Choices} choices
 */
function moreView({ under, depth, shown, hidden }, colspan, choices) {
  const onclick = choosing(choices, () => choices.limits.set(under, shown + MORE_ROWS));
  const text =
    hidden > MORE_ROWS
      ? `Show ${MORE_ROWS} more of ${inUnit(hidden, "count")}`
      : `Show ${hidden} more`;
  const cell = h(
    "td",
    { colspan, style: { "--depth": Math.min(depth, MOST_INDENTS) } },
    h("button", { onclick }, text),
  );
  return h("tr", { key: `more ${under}`, class: "more" }, cell);
}
