// The ranked list of what held the job back.

/** @import { Findings } from "./types.js" */
import { h } from "./dom.js";

/** @param {Findings} block */
export function findingsView({ findings }) {
  const cards = findings.map(({ id, title, stake, evidence, place, advice, section }) => {
    const more = h("a", { href: `#${section}`, "aria-label": `More: ${title}` }, "More");
    const lines = { Evidence: [evidence, " ", more], Where: [place], Try: [advice] };
    const terms = Object.entries(lines).flatMap(([term, text]) => [
      h("dt", { class: "dim" }, term),
      h("dd", {}, text),
    ]);
    const head = h(
      "p",
      {},
      h("b", {}, title),
      h("span", { class: "stake" }, `At stake: ${stake}`),
      h("code", { class: "dim" }, id),
    );
    return h("li", { key: id }, head, h("dl", {}, terms));
  });
  return h("ol", { class: "findings" }, cards);
}
