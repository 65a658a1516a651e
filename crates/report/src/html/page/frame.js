// What is around the blocks: the top bar, a job's heading and its sections.

/** @import { Page } from "./types.js" */
/** @import { Child } from "./dom.js" */
import { blockViews } from "./blocks.js";
import { h, update } from "./dom.js";
import { localTime } from "./units.js";

/** @typedef {{title: string, links: Child[], content: Child[]}} Screen */

/**
 * @param {Page} page
 * @returns {Screen}
 */
export function jobScreen({ command, outcome, tone, start_unix_ms, place, sections }) {
  const start = start_unix_ms > 0 && `Started ${localTime(start_unix_ms)} ${place}`;
  const heading = h(
    "header",
    {},
    h("h1", { tabindex: 0 }, command),
    h("p", {}, h("b", { class: `outcome ${tone}` }, outcome), h("span", { class: "dim" }, start)),
  );
  const views = sections.map(({ id, title, blocks }) =>
    h(
      "section",
      { key: id, id, "aria-label": title },
      h("h2", {}, title),
      h("div", { class: "blocks" }, blockViews(blocks, id, "h3")),
    ),
  );
  const links = sections.map(({ id, title }) => h("a", { key: id, href: `#${id}` }, title));
  return { title: command, links, content: [heading, ...views] };
}

let hasScrolled = false;

/**
 * @param {Screen} screen
 * @param {{home?: string, status?: Child, alert?: Child}} [live]
 */
export function show({ title, links, content }, { home, status, alert } = {}) {
  const brand = h(home ? "a" : "span", { class: "brand", href: home }, "Nonius");
  const bar = h(
    "div",
    { class: "bar" },
    brand,
    h("nav", { "aria-label": "Sections" }, links),
    status,
  );
  const top = h("div", { class: "top" }, bar, h("div", { role: "alert" }, alert));
  update(
    /** @type {HTMLElement} */ (document.getElementById("page")),
    h("div", {}, top, h("main", {}, content)),
  );
  document.title = `${title} · Nonius`;
  // The browser looked for the section that the address names before there was one.
  if (!hasScrolled && links.length > 0) {
    hasScrolled = true;
    document.getElementById(location.hash.slice(1))?.scrollIntoView();
  }
}

/**
 * Calls `draw` now, and whenever the colours of the maps change.
 * @param {() => void} draw
 */
export function keepDrawn(draw) {
  matchMedia("(prefers-color-scheme: dark)").addEventListener("change", draw);
  draw();
}
