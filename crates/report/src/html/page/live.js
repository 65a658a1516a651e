// Starts the live page, which asks the analyzer for its data each second.

/** @import { JobRow, Page } from "./types.js" */
/** @import { Screen } from "./frame.js" */
import { h } from "./dom.js";
import { jobScreen, keepDrawn, show } from "./frame.js";
import { addressOf, jobsScreen } from "./jobs.js";

const PERIOD_MS = 1000;
/** A large job's page takes a while to make, so this only ends a wait for an analyzer that hangs. */
const PATIENCE_MS = 30_000;
const LIST_PATIENCE_MS = 5000;

const parameters = new URLSearchParams(location.search);
const wantedJob = parameters.get("job");

const live = {
  /** @type {JobRow[] | undefined} */
  jobs: undefined,
  /** How many older jobs the analyzer has left out of them. */
  omitted: 0,
  /** @type {Page | undefined} */
  page: undefined,
  /** The row that the job had when `page` was asked for. */
  pageRow: "",
  problem: "",
  /** @type {Date | undefined} */
  updated: undefined,
  isPaused: false,
};

/** An answer whose meaning is known, with words for the reader. */
class Refusal extends Error {}

/**
 * @param {string} route
 * @param {number} patienceMs
 */
async function ask(route, patienceMs) {
  const token = parameters.get("token");
  const headers = token ? { Authorization: `Bearer ${encodeURIComponent(token)}` } : undefined;
  const answer = await fetch(route, {
    headers,
    cache: "no-store",
    signal: AbortSignal.timeout(patienceMs),
  });
  if (answer.ok) return answer.json();
  if (answer.status === 401 || answer.status === 403) {
    throw new Refusal(
      "The analyzer refuses this page's token. Open the address that nonius serve printed.",
    );
  }
  throw new Refusal(
    `The analyzer answered with error ${answer.status}: ${(await answer.text()).slice(0, 300)}`,
  );
}

async function refresh() {
  /** @type {{ jobs: JobRow[], omitted?: number }} */
  const { jobs, omitted = 0 } = await ask("jobs", LIST_PATIENCE_MS);
  if (!live.isPaused) [live.jobs, live.omitted] = [jobs, omitted];
  if (wantedJob === null) return;
  const row = jobs.find(({ id }) => id === wantedJob);
  if (!row) throw new Refusal("The analyzer has no such job. All jobs lists those that it has.");
  if (row.state !== "running" && JSON.stringify(row) === live.pageRow) return;
  const page = await ask(`jobs/${encodeURIComponent(row.id)}/page`, PATIENCE_MS);
  if (!live.isPaused) [live.page, live.pageRow] = [page, JSON.stringify(row)];
}

/** @returns {Screen} */
function currentScreen() {
  if (live.page) return jobScreen(live.page);
  if (live.jobs && wantedJob === null) return jobsScreen(live.jobs, live.omitted);
  return {
    title: "Loading",
    links: [],
    content: [!live.problem && h("p", { class: "empty" }, "Loading…")],
  };
}

function drawLive() {
  const onclick = () => {
    live.isPaused = !live.isPaused;
    drawLive();
  };
  const [word, tone] = live.problem
    ? ["Not updating", "bad"]
    : live.isPaused
      ? ["Paused", "warning"]
      : ["Live", "good"];
  const status = h(
    "div",
    { class: "status" },
    wantedJob !== null && h("a", { href: addressOf() }, "All jobs"),
    h("span", { key: "light", class: `light ${tone}` }, word),
    h("button", { class: "pill", onclick }, live.isPaused ? "Resume" : "Pause"),
  );
  const age = live.updated ? ` The figures are from ${live.updated.toLocaleTimeString()}.` : "";
  const alert = live.problem && h("p", { class: "problem" }, live.problem + age);
  show(currentScreen(), { home: addressOf(), status, alert });
}

/** Never has two requests out, so a slow analyzer is asked less often. */
async function poll() {
  const start = performance.now();
  if (!live.isPaused && !(document.hidden && live.updated)) {
    try {
      await refresh();
      [live.problem, live.updated] = ["", new Date()];
    } catch (cause) {
      const unreachable =
        "The analyzer is unreachable: it has stopped, or the connection is down. Trying again each second.";
      live.problem = cause instanceof Refusal ? cause.message : unreachable;
    }
    drawLive();
  }
  setTimeout(poll, Math.max(PERIOD_MS / 10, PERIOD_MS - (performance.now() - start)));
}

keepDrawn(drawLive);
poll();
