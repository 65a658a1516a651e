// A grid of values as colours, with a choice of what the values are.

/** @import { HeatMap, Layer } from "./types.js" */
/** @import { Choices } from "./choices.js" */
import { choosing } from "./choices.js";
import { h } from "./dom.js";
import { plotView, ticks } from "./plot.js";
import { greatest, inUnit } from "./units.js";

const RAMP = ["--ramp-0", "--ramp-1", "--ramp-2", "--ramp-3"];
const PIXELS_OF_A_LABEL = 16;

/** What each canvas shows, so that moving the cursor paints nothing. @type {WeakMap<HTMLCanvasElement, {layer: Layer, theme: string}>} */
const painted = new WeakMap();

/**
 * One pixel for each value. Those that are zero or were not measured stay clear.
 * @param {HTMLCanvasElement} canvas
 * @param {Layer} layer
 * @param {number} most
 */
function paint(canvas, layer, most) {
  const style = getComputedStyle(document.documentElement);
  const colors = RAMP.map((name) => style.getPropertyValue(name).trim());
  const [before, theme] = [painted.get(canvas), colors.join()];
  if (before?.layer === layer && before.theme === theme) return;
  painted.set(canvas, { layer, theme });
  const stops = colors.map((color) => [1, 3, 5].map((at) => parseInt(color.slice(at, at + 2), 16)));
  const image = new ImageData(canvas.width, canvas.height);
  layer.values.forEach((value, at) => {
    if (!value) return;
    const position = Math.min(1, value / most) * (stops.length - 1);
    const below = Math.min(Math.floor(position), stops.length - 2);
    const color = stops[below].map(
      (low, channel) => low + (stops[below + 1][channel] - low) * (position - below),
    );
    image.data.set([...color, 255], 4 * at);
  });
  canvas.getContext("2d")?.putImageData(image, 0, 0);
}

/**
 * @param {HeatMap} block
 * @param {Choices} choices
 */
export function mapView({ x, y, square, layers }, choices) {
  const layer = layers.find(({ label }) => label === choices.layer) ?? layers[0];
  const [width, height] = [x.labels.length, y.labels.length];
  const most = greatest(layer.values);
  const pixels = square
    ? Math.min(512, Math.max(240, 16 * height))
    : Math.min(512, Math.max(96, 28 * height));
  const after = (/** @type {HTMLCanvasElement} */ canvas) => paint(canvas, layer, most);
  const plot = {
    x,
    mostTicks: square ? Math.floor(pixels / 40) : 8,
    yTitle: y.title,
    yTicks: ticks(y, "top", height <= 32 ? Math.floor(pixels / PIXELS_OF_A_LABEL) : 13),
    gutter: greatest(y.labels.map((label) => label.length)),
    rows: height,
    marks: [h("canvas", { width, height, after })],
    read: (/** @type {number} */ across, /** @type {number} */ down) => [
      h("b", {}, `${y.names[down]} ${x.names[across]}`),
      ...layers.map(({ label, unit, values }) =>
        h("div", {}, `${label}: ${inUnit(values[down * width + across], unit)}`),
      ),
    ],
    width: square ? `${pixels}px` : "1fr",
    height: `${pixels}px`,
  };
  const buttons = layers.map(({ label }) =>
    h(
      "button",
      {
        key: label,
        "aria-pressed": label === layer.label,
        onclick: choosing(choices, () => (choices.layer = label)),
      },
      label,
    ),
  );
  const scale = h(
    "span",
    { class: "scale" },
    inUnit(0, layer.unit),
    h("i"),
    inUnit(most, layer.unit),
  );
  const legend = h(
    "div",
    { class: "legend" },
    h("span", { class: "layers", role: "group", "aria-label": "Colour shows" }, buttons),
    scale,
  );
  return h("div", { class: "chart" }, legend, plotView(plot, choices));
}
