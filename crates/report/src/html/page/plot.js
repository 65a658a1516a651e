// What charts share: axes, and a cursor that the pointer or the arrow keys move and that is read out.

/** @import { Axis } from "./types.js" */
/** @import { Choices } from "./choices.js" */
/** @import { Child } from "./dom.js" */
import { choosing } from "./choices.js";
import { h } from "./dom.js";
import { extent } from "./units.js";

/** @type {Record<string, [number, number] | undefined>} */
const STEPS = {
  ArrowLeft: [-1, 0],
  ArrowRight: [1, 0],
  ArrowUp: [0, -1],
  ArrowDown: [0, 1],
  Home: [-Infinity, 0],
  End: [Infinity, 0],
};

/**
 * @param {Axis} axis
 * @param {"left" | "top"} side
 * @param {number} most How many labels fit.
 */
export function ticks({ labels }, side, most) {
  const fits = (/** @type {number} */ every) => labels.length <= every * most;
  const step = labels.includes("") ? 1 : ([1, 2, 5, 10, 25, 50].find(fits) ?? 100);
  return labels.map(
    (label, at) =>
      at % step === 0 &&
      label &&
      h("span", { style: { [side]: extent((at + 0.5) / labels.length) } }, label),
  );
}

/**
 * @typedef {object} Plot
 * @property {Axis} x
 * @property {number} mostTicks On that axis.
 * @property {string} yTitle
 * @property {Child[]} yTicks
 * @property {number} [gutter] The characters of the longest of those.
 * @property {number} rows How many places the cursor has from top to bottom.
 * @property {Child[]} marks
 * @property {(x: number, y: number) => Child[]} read
 * @property {string} width The most that the area may take, in CSS.
 * @property {string} height
 */

/**
 * @param {Plot} plot
 * @param {Choices} choices
 */
export function plotView(
  { x, mostTicks, yTitle, yTicks, gutter = 0, rows, marks, read, width, height },
  choices,
) {
  const columns = x.labels.length;
  const inside = (/** @type {number} */ across, /** @type {number} */ down) => ({
    x: Math.max(0, Math.min(columns - 1, Math.floor(across))),
    y: Math.max(0, Math.min(rows - 1, Math.floor(down))),
  });
  const cursor = choices.cursor && inside(choices.cursor.x, choices.cursor.y);
  const point = choosing(choices, (/** @type {PointerEvent} */ event) => {
    const box = /** @type {HTMLElement} */ (event.currentTarget).getBoundingClientRect();
    choices.cursor = inside(
      ((event.clientX - box.left) / box.width) * columns,
      ((event.clientY - box.top) / box.height) * rows,
    );
  });
  const hide = choosing(choices, () => (choices.cursor = null));
  const onkeydown = choosing(choices, (/** @type {KeyboardEvent} */ event) => {
    const step = STEPS[event.key];
    if (event.key === "Escape") choices.cursor = null;
    if (!step || event.altKey) return;
    event.preventDefault();
    const far = event.shiftKey ? 10 : 1;
    choices.cursor = inside((cursor?.x ?? 0) + far * step[0], (cursor?.y ?? 0) + far * step[1]);
  });
  const area = {
    class: "area",
    style: { height },
    tabindex: 0,
    role: "application",
    "aria-label": `Chart of ${yTitle} and ${x.title}. The arrow keys read its values.`,
    onpointermove: point,
    onpointerdown: point,
    onpointerleave: hide,
    onfocus: choosing(choices, () => (choices.cursor ??= { x: 0, y: 0 })),
    onblur: hide,
    onkeydown,
  };
  const place = cursor && {
    left: extent(cursor.x / columns),
    top: extent(cursor.y / rows),
    width: extent(1 / columns),
    height: extent(1 / rows),
  };
  const readout =
    cursor &&
    h(
      "div",
      { class: cursor.x < columns * 0.6 ? "readout" : "readout flipped" },
      read(cursor.x, cursor.y),
    );
  return h(
    "div",
    { class: "plot", style: { "--width": width, "--gutter": `${gutter + 1}ch` } },
    h("div", { class: "y-title" }, yTitle),
    h("div", { class: "y-ticks", "aria-hidden": true }, yTicks),
    h(
      "div",
      area,
      marks,
      h("div", { role: "status" }, place && h("div", { class: "cursor", style: place }, readout)),
    ),
    h("div", { class: "x-ticks", "aria-hidden": true }, ticks(x, "left", mostTicks)),
    h("div", { class: "x-title" }, x.title),
  );
}
