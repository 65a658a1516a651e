// Clicks through the report of programs/samples/split.c. Arguments: Chromium, the report, and the
// markup that is the name of its function `light`.

const assert = require("node:assert/strict");
const { assertContains, block, names, withPage } = require("./browser.cjs");

const [chromium, file, markup] = process.argv.slice(2);

async function sections(page) {
  const ids = await page.locator("section").evaluateAll((all) => all.map((it) => it.id));
  assert.deepEqual(ids.slice(0, 4), ["verdict", "timeline", "processes", "hotspots"]);
  await assertContains(page.locator("#verdict"), "heavy in split has 7");
  assert.deepEqual((await names(block(page, "Hot functions"))).slice(0, 2), ["heavy", markup]);
  assert.equal(await page.locator("img").count(), 0);
}

async function flameGraph(page) {
  const flame = block(page, "Flame graph");
  const [area, reading] = [flame.locator(".boxes"), flame.locator(".reading")];
  const box = (name) => flame.locator(".box").getByText(name, { exact: true });
  const share = async (name) =>
    (await box(name).boundingBox()).width / (await box("All samples").boundingBox()).width;
  assert.ok(Math.abs((await share("heavy")) - 0.75) < 0.03);
  await box("heavy").hover();
  assert.match(
    await reading.textContent(),
    /^heavy CPU time: 1\.\d+ s \(7\d%\), of which its own: 1\.\d+ s/,
  );
  await box(markup).click();
  assert.equal(await share(markup), 1);
  assert.equal(await box("heavy").count(), 0);
  await flame.getByRole("button", { name: "Zoom out" }).click();

  const chosen = () => reading.locator("b").textContent();
  for (const [key, name] of [
    ["ArrowLeft", "heavy"],
    ["ArrowUp", "work"],
    ["ArrowDown", "heavy"],
    ["Enter", "heavy"],
  ]) {
    await area.press(key);
    assert.equal(await chosen(), name);
  }
  assert.equal(await share("heavy"), 1);
  await area.press("Escape");
  await flame.getByRole("searchbox").fill("HEAV");
  assert.match(await flame.locator(".found").textContent(), /^Found: 1\.\d+ s \(7\d%\)$/);
  assert.deepEqual(await flame.locator(".box:not(.faint)").allTextContents(), ["heavy"]);
}

async function timeline(page) {
  for (const [title, pattern] of [
    ["CPU", /\nBusy cores: [01][.\d]*$/],
    ["Memory", /\nResident: [.\d]+ MiB$/],
  ]) {
    const chart = block(page, title);
    await chart.locator(".area").hover();
    assert.match(await chart.locator(".readout").innerText(), pattern);
  }
}

withPage(chromium, async (page, seen) => {
  await page.goto(`file://${file}`);
  for (const check of [sections, flameGraph, timeline]) await check(page);
  assert.deepEqual(seen, { errors: [], requests: [`file://${file}`] });
});
