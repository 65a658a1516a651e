// Watches programs/page/steps.py on the live page. Arguments: Chromium and the page's address. It
// prints a line when the analyzer is to be killed.

const assert = require("node:assert/strict");
const fs = require("node:fs");
const { assertContains, block, names, withPage } = require("./browser.cjs");

const [chromium, address] = process.argv.slice(2);

async function updateKeepsChoices(page) {
  const files = block(page, "Files");
  const filter = files.getByRole("searchbox").first();
  await filter.fill("work/kept");
  const smallest = files.getByRole("button", { name: "kept.c" });
  await smallest.click();
  await files.getByRole("button", { name: "Written", exact: true }).first().click();
  assert.deepEqual(await names(files), ["kept.a", "kept.b", "kept.c"]);
  await smallest.focus();
  await filter.evaluate((it) => it.closest("section").scrollIntoView());
  const before = await filter.boundingBox();

  fs.writeFileSync("more", "");
  await files.locator(".details").getByText("50.0 KiB on average").waitFor();
  assert.deepEqual(await names(files), ["kept.c", "kept.a", "kept.b"]);
  assert.equal(await filter.inputValue(), "work/kept");
  assert.match(await page.locator(":focus").innerText(), /kept\.c$/);
  assert.ok(Math.abs((await filter.boundingBox()).y - before.y) < 2, "the page has scrolled");
}

withPage(chromium, async (page, seen) => {
  await page.goto(address);
  await page.locator("#running").getByRole("link", { name: "steps.py" }).click();
  await page.getByText(/^Running for /).waitFor();
  await page.getByRole("heading", { name: "Process against time" }).waitFor();
  await updateKeepsChoices(page);

  await page.getByRole("button", { name: "Pause" }).click();
  await assertContains(page.locator(".status"), "Paused");
  await page.getByRole("button", { name: "Resume" }).click();
  fs.writeFileSync("end", "");
  await page.getByText(/^Exited with code 3 after /).waitFor();
  await page.getByRole("link", { name: "All jobs" }).click();
  await page.locator("#saved").getByText("exited with code 3").waitFor();
  assert.deepEqual(seen.errors, []);
  assert.deepEqual(
    new Set(seen.requests.map((it) => new URL(it).origin)),
    new Set([new URL(address).origin]),
  );

  console.log("kill the analyzer");
  await page.getByRole("alert").getByText("The analyzer is unreachable").waitFor();
  await assertContains(page.locator("#saved"), "steps.py");
});
