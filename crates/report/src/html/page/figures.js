// The blocks that take no input: sentences, single figures, shares and plain data.

/** @import { Data, Facts, Histogram, Split, Tiles } from "./types.js" */
import { h } from "./dom.js";
import { extent, greatest, inUnit } from "./units.js";

/** A narrower part of the bar has no room for its label. */
const LEAST_LABELLED_SHARE = 0.12;

/** @param {Facts} block */
export function factsView({ facts }) {
  const items = facts.map(({ label, text, tone, section }) =>
    h(
      "div",
      { key: label, class: `fact ${tone}` },
      h("dt", {}, label),
      h(
        "dd",
        {},
        text,
        section && " ",
        section && h("a", { href: `#${section}`, "aria-label": `More: ${label}` }, "More"),
      ),
    ),
  );
  return h("dl", { class: "facts" }, items);
}

/** @param {Tiles} block */
export function tilesView({ tiles }) {
  const items = tiles.map(({ label, value, note }) =>
    h(
      "div",
      { key: label },
      h("dt", {}, label),
      h("dd", { class: "value" }, value),
      h("dd", { class: "dim" }, note),
    ),
  );
  return h("dl", { class: "tiles" }, items);
}

/** @param {string} color */
export function swatch(color) {
  return h("i", { class: "swatch", style: { background: `var(--${color})` } });
}

/** @param {Split} block */
export function splitView({ parts }) {
  const segments = parts.map(({ label, text, share, color }) =>
    h(
      "span",
      {
        title: `${label}: ${text}`,
        style: { width: extent(share), background: `var(--${color})` },
      },
      share >= LEAST_LABELLED_SHARE && label,
    ),
  );
  const legend = parts.map(({ label, text, share, color, meaning }) =>
    h(
      "div",
      { key: label },
      h("dt", {}, swatch(color), label),
      h("dd", {}, h("b", {}, inUnit(share, "share")), ` ${text}`),
      h("dd", { class: "dim" }, meaning),
    ),
  );
  return h(
    "div",
    { class: "split" },
    h("div", { class: "whole", "aria-hidden": true }, segments),
    h("dl", {}, legend),
  );
}

/** @param {Histogram} block */
export function histogramView({ parts }) {
  const most = greatest(parts.map((part) => part.share));
  const rows = parts.map(({ label, text, share }) =>
    h(
      "tr",
      { key: label },
      h("th", { scope: "row" }, label),
      h("td", { class: "track" }, h("i", { style: { width: extent(share / most) } })),
      h("td", {}, text),
      h("td", { class: "dim" }, inUnit(share, "share")),
    ),
  );
  return h("table", { class: "histogram" }, h("tbody", {}, rows));
}

/** @param {Data} block */
export function dataView({ text }) {
  return h("pre", { tabindex: 0 }, text);
}
