// Clicks through the comparison of two runs of programs/changing.c. Arguments: Chromium, the page,
// and the markup that the new run had in its command, a region and a path.

const assert = require("node:assert/strict");
const { assertContains, names, withPage } = require("./browser.cjs");

const [chromium, file, markup] = process.argv.slice(2);

withPage(chromium, async (page, seen) => {
  await page.goto(`file://${file}`);
  const sections = await page.locator("section").evaluateAll((all) => all.map((it) => it.id));
  assert.equal(sections.join(" "), "verdict totals regions files");
  await assertContains(page.locator("#verdict"), "write_calls went from 103 to 4,004");

  const regions = page.locator("#regions .block");
  assert.equal((await names(regions))[0], "growing");
  await assertContains(regions, "1 to 40");
  // Only the new run has the region of that name, so it has the least of the old time.
  await regions.getByRole("button", { name: "Old", exact: true }).click();
  assert.deepEqual(await names(regions), ["growing", "constant", markup]);
  await regions.getByRole("button", { name: "Old", exact: true }).press("Enter");
  assert.deepEqual(await names(regions), [markup, "constant", "growing"]);

  await assertContains(page.locator("#verdict"), markup);
  await assertContains(page.locator("#files"), markup);
  assert.equal(await page.locator("img").count(), 0);
  assert.deepEqual(seen, { errors: [], requests: [`file://${file}`] });
});
