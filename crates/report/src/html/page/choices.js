// What the reader has chosen in each block. It outlives the data, which a live page replaces.

/**
 * @typedef {object} Choices
 * @property {string} path Names the block within the page.
 * @property {() => void} redraw Shows the block again, after a choice has changed.
 * @property {string} filter
 * @property {{title: string, descending: boolean} | null} sort
 * @property {Map<string, boolean>} opened Whether the rows under a row are shown, by its key.
 * @property {Set<string>} detailed The keys of the rows whose details are shown.
 * @property {Map<string, number>} limits How many rows are shown under a row, by its key.
 * @property {string} layer The label of a map's layer.
 * @property {{x: number, y: number} | null} cursor The place in a chart that is read out.
 * @property {string} zoomed The key of the flame graph's box that fills the width.
 * @property {string | null} chosen The key of the one that is read out.
 */

/** @type {Map<string, Choices>} */
const choicesByPath = new Map();

/** @param {string} path */
export function choicesOf(path) {
  const choices = choicesByPath.get(path) ?? {
    path,
    redraw() {},
    filter: "",
    sort: null,
    opened: new Map(),
    detailed: new Set(),
    limits: new Map(),
    layer: "",
    cursor: null,
    zoomed: "",
    chosen: null,
  };
  choicesByPath.set(path, choices);
  return choices;
}

/**
 * A handler that makes a change and shows its effect.
 * @template {Event} E
 * @param {Choices} choices
 * @param {(event: E) => unknown} change
 */
export function choosing(choices, change) {
  return (/** @type {E} */ event) => {
    change(event);
    choices.redraw();
  };
}
