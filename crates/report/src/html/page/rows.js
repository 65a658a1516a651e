// Which of a table's rows are shown, and in what order.

/** @import { Cell, Row, Table } from "./types.js" */
/** @import { Choices } from "./choices.js" */

export const FIRST_ROWS = 12;
const collator = new Intl.Collator("en", { numeric: true });

/** @typedef {{row: Row, depth: number, hasChildren: boolean, isOpen: boolean}} ShownRow */
/** The rows under the one with this key that wait for a click. @typedef {{under: string, depth: number, shown: number, hidden: number}} HeldBack */

/** @param {Cell} cell */
export function textOf(cell) {
  return Array.isArray(cell) ? cell[0] : (cell ?? "");
}

/**
 * The rows that match, and the rows above those.
 * @param {Row[]} rows
 * @param {string} filter
 */
function search(rows, filter) {
  const words = filter.toLowerCase().split(/\s+/).filter(Boolean);
  const matches = rows.map(({ name, aside, cells }) => {
    if (words.length === 0) return true;
    const text = [name, aside, ...cells.filter((cell) => typeof cell === "string")]
      .join(" ")
      .toLowerCase();
    return words.every((word) => text.includes(word));
  });
  const leads = rows.map(() => false);
  for (let index = rows.length - 1; words.length > 0 && index >= 0; index--) {
    const { parent } = rows[index];
    if (parent !== undefined && (matches[index] || leads[index])) leads[parent] = true;
  }
  return { matches, leads };
}

/**
 * Cells without a value come last, whichever way a column is sorted.
 * @param {Table} table
 * @param {Choices["sort"]} sort
 * @returns {(a: number, b: number) => number}
 */
function comparison({ subject, columns, rows }, sort) {
  const column = columns.findIndex((it) => it.title === sort?.title);
  if (!sort || (column < 0 && sort.title !== subject)) return () => 0;
  const values = rows.map(({ name, cells }) => {
    const cell = column < 0 ? name : cells[column];
    return Array.isArray(cell) ? cell[1] : cell || null;
  });
  return (first, second) => {
    const [a, b] = [values[first], values[second]];
    if (a === null || b === null) return Number(a === null) - Number(b === null);
    const order =
      typeof a === "number" && typeof b === "number" ? a - b : collator.compare(`${a}`, `${b}`);
    return sort.descending ? -order : order;
  };
}

/**
 * @param {Table} table
 * @param {Choices} choices
 */
export function shownRows(table, choices) {
  const { rows } = table;
  const { matches, leads } = search(rows, choices.filter);
  const compare = comparison(table, choices.sort);
  /** @type {Map<number | undefined, number[]>} */
  const children = new Map();
  rows.forEach(({ parent }, index) => {
    // A row that matches, with no match inside it, opens onto all that it holds.
    const isWanted = matches[index] || leads[index] || (parent !== undefined && !leads[parent]);
    if (!isWanted) return;
    if (!children.has(parent)) children.set(parent, []);
    children.get(parent)?.push(index);
  });

  /** @type {(ShownRow | HeldBack)[]} */
  const lines = [];
  /**
   * @param {number | undefined} parent
   * @param {number} depth
   */
  const list = (parent, depth) => {
    const siblings = (children.get(parent) ?? []).sort(compare);
    const under = parent === undefined ? "" : rows[parent].key;
    const limit = choices.limits.get(under) ?? FIRST_ROWS;
    // A button that holds back a row or two saves no room.
    const shown = siblings.length > limit + 2 ? limit : siblings.length;
    for (const index of siblings.slice(0, shown)) {
      const row = rows[index];
      const isOpen = choices.opened.get(row.key) ?? (leads[index] || row.open === true);
      lines.push({ row, depth, hasChildren: children.has(index), isOpen });
      if (isOpen) list(index, depth + 1);
    }
    if (shown < siblings.length)
      lines.push({ under, depth, shown, hidden: siblings.length - shown });
  };
  list(undefined, 0);
  return { lines, matching: matches.filter(Boolean).length };
}
