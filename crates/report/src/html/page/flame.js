// A flame graph, callers at the top. The pointer or the arrow keys choose a box, and a click zooms.

/** @import { Flame } from "./types.js" */
/** @import { Choices } from "./choices.js" */
import { choosing } from "./choices.js";
import { h } from "./dom.js";
import { swatch } from "./figures.js";
import { inUnit } from "./units.js";

/** A narrower box could not be seen or hit, and shows once its caller is zoomed. */
const LEAST_BOX_SHARE = 0.002;
const BOX_REM = 1.3;
const COLOR_MEANINGS = {
  computing: "The program and its libraries",
  mpi: "MPI calls",
  io: "The language's runtime",
  waiting: "The kernel",
};

/**
 * @typedef {object} Box
 * @property {string} key The names on the way to it, which outlast an update of a live page.
 * @property {Flame["labels"][number]} label
 * @property {Box | undefined} parent
 * @property {Box[]} children
 * @property {number} total
 * @property {number} own
 * @property {number} depth
 */
/** @typedef {{box: Box, left: number, width: number}} Placed */

/** @type {WeakMap<Flame, {root: Box, byKey: Map<string, Box>}>} */
const grown = new WeakMap();

/** @param {Flame} block */
function treeOf(block) {
  const known = grown.get(block);
  if (known) return known;
  const label = { name: "All samples", place: "", color: "other" };
  /** @type {Box} */
  const root = { key: "", label, parent: undefined, children: [], total: 0, own: 0, depth: 0 };
  /** @type {Box[]} */
  const boxes = [];
  for (const [index, above, total, own] of block.boxes) {
    const [label, parent] = [block.labels[index], above === null ? root : boxes[above]];
    const key = shortKey(`${parent.key} ${label.name} ${label.place}`);
    boxes.push({ key, label, parent, children: [], total, own, depth: parent.depth + 1 });
    parent.children.push(boxes[boxes.length - 1]);
    if (parent === root) root.total += total;
  }
  for (const box of [root, ...boxes]) box.children.sort((a, b) => b.total - a.total);
  const tree = { root, byKey: new Map([root, ...boxes].map((box) => [box.key, box])) };
  grown.set(block, tree);
  return tree;
}

/** @param {string} text */
function shortKey(text) {
  let [first, second] = [17, 31];
  for (let at = 0; at < text.length; at++) {
    first = Math.imul(first ^ text.charCodeAt(at), 16777619);
    second = Math.imul(second, 131) + text.charCodeAt(at);
  }
  return `${first}.${second}`;
}

/**
 * The boxes that show while this one fills the width.
 * @param {Box} zoomed
 */
function placeBoxes(zoomed) {
  /** @type {Placed[]} */
  const placed = [{ box: zoomed, left: 0, width: 1 }];
  for (const { box, left } of placed) {
    let edge = left;
    for (const child of box.children) {
      const width = child.total / zoomed.total;
      if (width >= LEAST_BOX_SHARE) placed.push({ box: child, left: edge, width });
      edge += width;
    }
  }
  for (let box = zoomed.parent; box; box = box.parent) placed.push({ box, left: 0, width: 1 });
  return placed;
}

/**
 * @param {Placed[]} placed
 * @param {Box} from
 * @param {string} key
 */
function neighbour(placed, from, key) {
  const row = placed.filter(({ box }) => box.depth === from.depth).map(({ box }) => box);
  const below = placed.find(({ box }) => box.parent === from)?.box;
  const at = row.indexOf(from);
  return {
    ArrowUp: from.parent,
    ArrowDown: below,
    ArrowLeft: row[at - 1],
    ArrowRight: row[at + 1],
  }[key];
}

/**
 * The samples in boxes that match, each once.
 * @param {Box} root
 * @param {(box: Box) => boolean} matches
 */
function matchingSamples(root, matches) {
  let samples = 0;
  for (const waiting = [root]; waiting.length > 0;) {
    const box = /** @type {Box} */ (waiting.pop());
    if (matches(box)) samples += box.total;
    else waiting.push(...box.children);
  }
  return samples;
}

/**
 * @param {Flame} block
 * @param {Choices} choices
 */
export function flameView(block, choices) {
  const { root, byKey } = treeOf(block);
  const zoomed = byKey.get(choices.zoomed) ?? root;
  const placed = placeBoxes(zoomed);
  const chosen = placed.find(({ box }) => box.key === choices.chosen)?.box;
  const sought = choices.filter.trim().toLowerCase();
  const matches = (/** @type {Box} */ box) =>
    box !== root && box.label.name.toLowerCase().includes(sought);
  const amount = (/** @type {number} */ samples) =>
    `${inUnit(samples * block.period, block.unit)} (${inUnit(samples / root.total, "share")})`;

  const boxes = placed.map(({ box, left, width }) =>
    h(
      "div",
      {
        key: box.key,
        class: `box${box === chosen ? " chosen" : ""}${sought && !matches(box) ? " faint" : ""}`,
        style: {
          left: `${100 * left}%`,
          width: `${100 * width}%`,
          top: `${BOX_REM * box.depth}rem`,
          background: `var(--${box.label.color})`,
        },
        onpointerenter: choosing(choices, () => (choices.chosen = box.key)),
        onclick: choosing(choices, () => (choices.zoomed = choices.chosen = box.key)),
      },
      width > 0.02 && box.label.name,
    ),
  );
  const onkeydown = choosing(choices, (/** @type {KeyboardEvent} */ event) => {
    if (event.altKey || !/^(Arrow.*|Enter| |Escape)$/.test(event.key)) return;
    event.preventDefault();
    const from = chosen ?? zoomed;
    if (event.key === "Escape") choices.zoomed = "";
    else if (event.key.startsWith("Arrow"))
      choices.chosen = (neighbour(placed, from, event.key) ?? from).key;
    else choices.zoomed = from.key;
  });
  const rows = placed.reduce((most, { box }) => Math.max(most, box.depth + 1), 0);
  const area = {
    class: "boxes",
    tabindex: 0,
    role: "application",
    "aria-label": "Flame graph. The arrow keys choose a box, Enter zooms and Escape goes back.",
    onfocus: choosing(choices, () => (choices.chosen ??= zoomed.key)),
    onkeydown,
  };
  const shown = chosen ?? zoomed;
  const readout = h(
    "p",
    { class: "reading", role: "status" },
    h("b", {}, shown.label.name),
    ` ${block.quantity}: ${amount(shown.total)}, of which its own: ${amount(shown.own)} `,
    h("span", { class: "dim" }, shown.label.place),
  );
  const colors = new Set(block.labels.map(({ color }) => color));
  const legend = Object.entries(COLOR_MEANINGS).map(
    ([color, meaning]) => colors.has(color) && h("span", { key: color }, swatch(color), meaning),
  );
  const oninput = choosing(choices, ({ target }) => {
    choices.filter = /** @type {HTMLInputElement} */ (target).value;
  });
  const tools = h(
    "div",
    { class: "legend" },
    legend,
    h("input", { type: "search", placeholder: "Find", "aria-label": "Find a function", oninput }),
    h(
      "span",
      { class: "found dim", role: "status" },
      sought && `Found: ${amount(matchingSamples(root, matches))}`,
    ),
    zoomed !== root &&
      h(
        "button",
        { class: "pill", onclick: choosing(choices, () => (choices.zoomed = "")) },
        "Zoom out",
      ),
  );
  const inner = h("div", { style: { height: `${BOX_REM * rows}rem` } }, boxes);
  return h("div", { class: "flame" }, tools, readout, h("div", area, inner));
}
