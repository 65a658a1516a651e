// Clicks through the comparison of two runs of programs/changing.c. Arguments: Chromium, the page,
// and the markup that the new run had in its command, a region and a path.

const assert = require("node:assert/strict");
const { assertContains, names, withPage } = require("./browser.cjs");

const [chromium, file, markup] = process.argv.slice(2);

withPage(chromium, async (page, seen) => {
  await page.goto(`file://${file}`);
  const sections = await page.locator("section").evaluateAll((all) => all.map((it) => it.id));
  assert.equal(sections.toSorted().join(" "), "files regions totals verdict");
  await assertContains(page.locator("#verdict"), "write_calls went from 103 to 4,004");

  const regions = page.locator("#regions .block");
  assert.equal((await names(regions))[0], "growing");
  await assertContains(regions, "1 to 40");
  const header = regions.getByRole("button", { name: "New", exact: true });
  await header.click();
  assert.equal((await names(regions))[0], "growing");
  await header.press("Enter");
  assert.equal((await names(regions))[2], "growing");
  await assertContains(regions, markup);

  await assertContains(page.locator("#verdict"), markup);
  await assertContains(page.locator("#files"), markup);
  assert.equal(await page.locator("img").count(), 0);
  assert.deepEqual(seen, { errors: [], requests: [`file://${file}`] });
});
