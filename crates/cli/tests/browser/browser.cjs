// One headless Chromium, whose pages note every error and request.

const assert = require("node:assert/strict");
const { chromium } = require("playwright-core");

/** Only turns a hang into a failure. */
const DEADLINE_MS = 45_000;

exports.withPage = async (executablePath, check) => {
  const args = ["--disable-gpu", "--disable-quic", "--disable-sync"];
  const browser = await chromium.launch({ executablePath, args });
  try {
    const page = await browser.newPage({ viewport: { width: 1200, height: 700 } });
    page.setDefaultTimeout(DEADLINE_MS);
    const seen = { errors: [], requests: [] };
    page.on("console", (message) => seen.errors.push(message.text()));
    page.on("pageerror", (error) => seen.errors.push(String(error)));
    page.on("request", (request) => seen.requests.push(request.url()));
    await check(page, seen);
  } finally {
    await browser.close();
  }
};

/** The block that has this heading. */
exports.block = (page, name) =>
  page.locator(".block", { has: page.getByRole("heading", { name, exact: true }) }).last();

/** The last parts of the names in a block's own table. */
exports.names = async (block) => {
  const labels = block.locator(":scope > .table > .scroll > table > tbody > tr > th .label");
  return (await labels.allTextContents()).map((name) => name.replace(/^.*\/work\//, ""));
};

exports.assertContains = async (locator, part) => {
  const text = await locator.innerText();
  assert.ok(text.includes(part), `no ${part} in:\n${text}`);
};
