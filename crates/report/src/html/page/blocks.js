// A block is a title, a note and one of the kinds of content listed here.

/** @import { Block, Body } from "./types.js" */
/** @import { Choices } from "./choices.js" */
/** @import { View } from "./dom.js" */
import { barsView } from "./bars.js";
import { choicesOf } from "./choices.js";
import { h, update } from "./dom.js";
import { dataView, factsView, histogramView, splitView, tilesView } from "./figures.js";
import { findingsView } from "./findings.js";
import { flameView } from "./flame.js";
import { mapView } from "./map.js";
import { tableView } from "./table.js";

/** @type {{[Type in Body["type"]]: (body: Extract<Body, {type: Type}>, choices: Choices) => View}} */
const KINDS = {
  findings: findingsView,
  facts: factsView,
  tiles: tilesView,
  split: splitView,
  histogram: histogramView,
  data: dataView,
  table: tableView,
  bars: barsView,
  flame: flameView,
  map: mapView,
};

/**
 * A block that needs less than the page's width lets the next stand beside it.
 * @param {Block} block
 */
function shapeOf(block) {
  if (block.type === "bars" && block.is_small) return "paired";
  if (block.type === "map" && block.square) return block.x.labels.length <= 16 ? "narrow" : "half";
  return block.type === "histogram" || (block.type === "bars" && block.x.labels.length <= 8)
    ? "narrow"
    : "wide";
}

/**
 * @param {Block} block
 * @param {Choices} choices
 * @param {string} heading
 * @returns {View}
 */
function blockView(block, choices, heading) {
  const content = /** @type {(body: Body, choices: Choices) => View} */ (KINDS[block.type]);
  const after = (/** @type {HTMLElement} */ element) => {
    choices.redraw = () => update(element, blockView(block, choices, heading));
  };
  return h(
    "div",
    { key: choices.path, class: `block ${shapeOf(block)}`, after },
    block.title && h(heading, {}, block.title),
    block.note && h("p", { class: "note dim" }, block.note),
    content(block, choices),
  );
}

/**
 * @param {Block[]} blocks
 * @param {string} path Names what they are in.
 * @param {"h3" | "h4"} heading
 */
export function blockViews(blocks, path, heading) {
  return blocks.map((block) =>
    blockView(block, choicesOf(`${path}/${block.type} ${block.title}`), heading),
  );
}
