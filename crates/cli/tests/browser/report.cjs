// Clicks through the report of programs/page/late.c. Arguments: Chromium, the report, and the markup
// that the job had in its command, a path and a plug-in's result.

const assert = require("node:assert/strict");
const { assertContains, block, names, withPage } = require("./browser.cjs");

const [chromium, file, markup] = process.argv.slice(2);

async function verdict(page) {
  const sections = await page.locator("section").evaluateAll((all) => all.map((it) => it.id));
  const expected = "verdict timeline processes files mpi ranks waits counters plugins events gaps";
  assert.equal(sections.join(" "), expected);
  const verdict = page.locator("#verdict");
  await assertContains(verdict, "Rank 1 sends late from MPI_Send at late.c:26: rank 0 waited");
  await assertContains(verdict, "2 ranks of late on 1 host");
  await verdict.getByRole("link", { name: "More: A rank sends late" }).click();
  assert.ok((await page.locator("#waits").boundingBox()).y < 100);

  const causes = block(page, "Who is waited for");
  await causes.getByRole("button", { name: "rank 1: MPI_Send at late.c:26" }).click();
  const expectedRows = ["rank 1: MPI_Send at late.c:26", "rank 0: MPI_Recv at late.c:23"];
  assert.deepEqual(await names(causes), expectedRows);
}

async function markupStaysText(page) {
  await assertContains(page.locator("h1"), markup);
  assert.ok((await page.title()).includes(markup));
  assert.deepEqual(JSON.parse(await page.locator("#plugins pre").innerText()), { said: markup });
  await assertContains(block(page, "Files"), markup.replaceAll("/", ""));
  assert.equal(await page.locator("img").count(), 0);
  assert.equal(await page.locator("script").count(), 2);
}

async function tables(page) {
  const files = block(page, "Files");
  const parts = async () => (await names(files)).filter((name) => /^part\d/.test(name));
  const header = files.getByRole("button", { name: "Written", exact: true }).first();
  await files
    .getByRole("button", { name: /\/work\/\*\.dat$/, expanded: false })
    .first()
    .click();
  await header.click();
  assert.deepEqual((await parts()).slice(0, 2), ["part30.dat", "part29.dat"]);
  await header.press("Enter");
  assert.deepEqual((await parts()).slice(0, 2), ["part1.dat", "part2.dat"]);
  assert.equal((await parts()).length, 12);
  await files.getByRole("button", { name: /^Show 1\d more$/ }).click();
  assert.equal((await parts()).length, 30);

  const filter = files.getByRole("searchbox").first();
  await filter.fill("WORK/PART17.");
  assert.deepEqual(await parts(), ["part17.dat"]);
  await files.getByRole("button", { name: "part17.dat" }).press("Space");
  assert.deepEqual(await block(page, "Write calls by size").locator("th, td").allInnerTexts(), [
    "1.00 KiB to <2.00 KiB",
    "",
    "17",
    "100%",
  ]);
  await assertContains(files.locator(".details"), "write at late.c:12");
  await filter.fill("no such file");
  await assertContains(files, "No row matches");
}

async function charts(page) {
  const matrix = block(page, "Communication matrix");
  const [area, readout] = [matrix.locator(".area"), matrix.locator(".readout")];
  await area.hover({ position: { x: 10, y: 200 } });
  await assertContains(readout, "From rank 1 to rank 0\nData: 12.0 KiB\nMessages: 3");
  // The script writes the chart's numbers, and Rust those of the table.
  const cells = await block(page, "Pairs of ranks").locator("tbody td").allInnerTexts();
  const values = await readout.locator("div").allInnerTexts();
  assert.deepEqual(
    values.map((it) => it.split(": ")[1]),
    cells,
  );
  await area.press("ArrowUp");
  await area.press("ArrowRight");
  await assertContains(readout, "From rank 0 to rank 1\nData: 0 B");
  await matrix.getByRole("button", { name: "Messages" }).click();
  assert.equal(await matrix.locator(".scale").textContent(), "03");

  // Reading the page's own canvas twice would draw a warning.
  const pixels = () =>
    matrix.locator("canvas").evaluate((canvas) => {
      const copy = canvas.cloneNode().getContext("2d");
      copy.drawImage(canvas, 0, 0);
      return [...copy.getImageData(0, 0, 2, 2).data];
    });
  const only = (color) => [...Array(8).fill(0), ...color, 255, 0, 0, 0, 0];
  assert.deepEqual(await pixels(), only([0x6b, 0x17, 0x42]));
  await page.emulateMedia({ colorScheme: "dark" });
  await page.evaluate(
    "new Promise((done) => requestAnimationFrame(() => requestAnimationFrame(done)))",
  );
  assert.deepEqual(await pixels(), only([0xfd, 0xea, 0xa8]));

  const load = block(page, "Load per rank");
  await load.locator(".area").press("End");
  const [outside, inside] = await block(page, "Each rank")
    .locator("tbody tr")
    .last()
    .locator("td")
    .allInnerTexts();
  await assertContains(
    load.locator(".readout"),
    `Rank 1\nWork outside MPI: ${outside}\nIn MPI: ${inside}`,
  );
  const map = block(page, "Rank against time");
  await map.locator(".area").press("ArrowDown");
  assert.match(await map.locator(".readout").innerText(), /^Rank 1 at .* to .*\nTime in MPI: /);
}

withPage(chromium, async (page, seen) => {
  await page.goto(`file://${file}`);
  assert.deepEqual(seen.errors, []);
  for (const check of [verdict, markupStaysText, tables, charts]) await check(page);
  assert.deepEqual(seen, { errors: [], requests: [`file://${file}`] });
});
