// The live page's list of jobs.

/** @import { Block, Cell, Column, JobRow, Row, Unit } from "./types.js" */
/** @import { Screen } from "./frame.js" */
import { blockViews } from "./blocks.js";
import { h } from "./dom.js";
import { inUnit, localTime } from "./units.js";

/** @type {Column[]} */
const JOB_COLUMNS = [
  { title: "State", kind: "text" },
  { title: "Started", kind: "number" },
  { title: "Wall time", kind: "number" },
  { title: "CPU time", kind: "number" },
  { title: "Processes", kind: "number" },
  { title: "Ranks", kind: "number" },
];

/**
 * This page's address, for one job or for the list. It keeps the token.
 * @param {string} [id]
 */
export function addressOf(id) {
  const query = new URLSearchParams(location.search);
  if (id === undefined) query.delete("job");
  else query.set("job", id);
  return `?${query}`;
}

/**
 * @param {number | null} value
 * @param {Unit} unit
 * @returns {Cell}
 */
function figure(value, unit) {
  return value === null ? null : [inUnit(value, unit), value];
}

/**
 * @param {JobRow} job
 * @returns {Row}
 */
function jobRow(job) {
  /** @type {Cell} */
  const started =
    job.start_unix_ns > 0 ? [localTime(job.start_unix_ns / 1e6), job.start_unix_ns] : null;
  const times = [job.wall_ns, job.cpu_ns].map((ns) => figure(ns, "ns"));
  const cells = [
    job.outcome,
    started,
    ...times,
    figure(job.processes, "count"),
    job.ranks > 0 ? figure(job.ranks, "count") : "",
  ];
  return {
    key: job.id,
    name: job.command || job.id,
    aside: job.id,
    link: addressOf(job.id),
    cells,
  };
}

/**
 * @param {JobRow[]} jobs
 * @param {number} omitted
 * @returns {Screen}
 */
export function jobsScreen(jobs, omitted) {
  const newestFirst = [...jobs].sort((a, b) => b.start_unix_ns - a.start_unix_ns);
  /**
   * @param {JobRow["state"]} state
   * @param {string} title
   * @param {string} ifNone
   */
  const section = (state, title, ifNone) => {
    const rows = newestFirst.filter((job) => job.state === state).map(jobRow);
    /** @type {Block} */
    const table = {
      type: "table",
      title: "",
      note: "",
      subject: "Command",
      columns: JOB_COLUMNS,
      rows,
    };
    const content =
      rows.length > 0 ? blockViews([table], state, "h3") : h("p", { class: "dim" }, ifNone);
    return h(
      "section",
      { key: state, id: state, "aria-label": title },
      h("h2", {}, title),
      h("div", { class: "blocks" }, content),
    );
  };
  const content = [
    h("h1", { class: "unseen" }, "Jobs"),
    section(
      "running",
      "Running jobs",
      "None. A job appears here when it is started with nonius run --stream ADDRESS -- COMMAND.",
    ),
    section("saved", "Saved jobs", "None yet. A job moves here when it ends."),
    omitted > 0 && h("p", { class: "dim" }, `And ${omitted} older, which nonius report opens.`),
  ];
  return { title: "Jobs", links: [], content };
}
