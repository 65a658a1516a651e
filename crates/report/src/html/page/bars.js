// Stacked bars, side by side.

/** @import { Bars, Unit } from "./types.js" */
/** @import { Choices } from "./choices.js" */
import { h } from "./dom.js";
import { swatch } from "./figures.js";
import { plotView } from "./plot.js";
import { extent, greatest, inUnit } from "./units.js";

const AXIS_TITLES = {
  ns: "Time",
  bytes: "Size",
  count: "Number",
  share: "Share",
  rate: "Data rate",
  cores: "Cores",
  threads: "Threads",
};

/**
 * A round number of which at most five reach `most`.
 * @param {number} most
 * @param {Unit} unit
 */
function gridStep(most, unit) {
  if (unit === "bytes" || unit === "rate") return 2 ** Math.ceil(Math.log2(most / 5));
  const power = 10 ** Math.floor(Math.log10(most / 5));
  return power * ([1, 2, 5].find((factor) => 5 * factor * power >= most) ?? 10);
}

/**
 * @param {Bars} block
 * @param {Choices} choices
 */
export function barsView({ x, unit, series, is_small }, choices) {
  const totals = x.labels.map((_, at) =>
    series.reduce((sum, { values }) => sum + (values[at] ?? 0), 0),
  );
  const most = greatest(totals) || 1;
  const step = gridStep(most, unit);
  const levels = Array.from({ length: Math.floor(most / step) + 1 }, (_, at) => at * step);
  const atLevel = (/** @type {number} */ level) => ({ top: extent(1 - level / most) });
  const bars = x.labels.map((_, at) =>
    h(
      "div",
      {},
      series.map(
        ({ color, values }) =>
          !!values[at] &&
          h("i", {
            key: color,
            style: { height: extent((values[at] ?? 0) / most), background: `var(--${color})` },
          }),
      ),
    ),
  );
  const plot = {
    x,
    mostTicks: 12,
    yTitle: AXIS_TITLES[unit],
    gutter: greatest(levels.map((level) => inUnit(level, unit).length)),
    yTicks: levels.map((level) => h("span", { style: atLevel(level) }, inUnit(level, unit))),
    rows: 1,
    marks: [
      ...levels.map((level) => h("i", { class: "grid", style: atLevel(level) })),
      h("div", { class: "bars" }, bars),
    ],
    read: (/** @type {number} */ at) => [
      h("b", {}, x.names[at]),
      ...series.map(({ label, color, values }) =>
        h("div", {}, swatch(color), `${label}: ${inUnit(values[at], unit)}`),
      ),
    ],
    width: is_small || x.labels.length > 24 ? "1fr" : `${Math.max(16, 3 * x.labels.length)}rem`,
    height: is_small ? "7rem" : "12rem",
  };
  const legend = series.map(({ label, color }) => h("span", {}, swatch(color), label));
  return h(
    "div",
    { class: "chart" },
    h("div", { class: "legend" }, (is_small || series.length > 1) && legend),
    plotView(plot, choices),
  );
}
