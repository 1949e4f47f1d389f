// The history as time passes, and comparisons of runs that lack something.
import assert from "node:assert/strict";
import { becomes, browserTest, button, field, link, ONE_GPU, region, shared, shows, startDaemon } from "./harness.mjs";

const server = shared(() => startDaemon({ gpus: ONE_GPU }));

browserTest("the history follows its runs to their end, also behind others that wait", async (page) => {
  const daemon = await startDaemon({ gpus: ONE_GPU, options: ["--cores", 8] });
  await daemon.post({ expr: "hold first" }, "?wait=0");
  for (let count = 0; count < 5; count += 1) await daemon.post({ expr: "hold never" }, "?wait=0");
  await page.goto(`${daemon.url}/history`);
  const row = page.getByRole("row", { name: "hold first" });
  await shows(row, "Running");
  daemon.flag("first");
  await shows(row, /10\.0[^]*Verified/);
});

browserTest("Back finds the history's ticks, older runs and scroll as they were", async (page) => {
  const daemon = await server();
  daemon.store(Array.from({ length: 80 }, (_, index) => ({ request: { title: `Run ${index}`, tags: ["many"] } })));
  await page.goto(`${daemon.url}/history?tag=many`);
  await button(page, "Show older runs").click();
  await field(page, "Tick Run 10").check();
  await field(page, "Tick Run 11").check();
  const scrolled = await page.evaluate(() => scrollY);
  await link(page, "Compare").click();
  await region(page, "Latency").waitFor();
  await page.goBack();
  await shows(page.getByRole("main"), "2 runs ticked");
  await becomes(() => page.evaluate(() => scrollY), scrolled);

  await link(page, "Workbench").click();
  await link(page, "History").click();
  await page.getByRole("checkbox").first().waitFor();
  assert.doesNotMatch(await page.getByRole("main").innerText(), /ticked/);
});

browserTest("a search ignores spacing, and finds an architecture", async (page) => {
  const daemon = await server();
  daemon.store([{ request: { expr: "wanted / b", title: "Found" } }, { request: { expr: "wanted * b" } }]);
  await page.goto(`${daemon.url}/history`);
  await field(page, "Search").fill("wanted/b sm_90");
  await becomes(() => page.locator(".run-label a").allInnerTexts(), ["Found"]);
});

browserTest("a comparison says which runs failed or were not measured, and claims nothing of them", async (page) => {
  const daemon = await server();
  const [failed, measured, compiled] = await daemon.post([
    { expr: "fail" },
    { expr: "a" },
    { expr: "a", arch: "sm_80" },
  ]);
  await page.goto(`${daemon.url}/compare?runs=${failed.id},${measured.id}`);
  await shows(page.getByRole("main"), "A failed: As ordered.");
  await shows(region(page, "Latency").getByRole("row").last(), "baseline");
  assert.equal(await region(page, "Accuracy").count(), 0);

  await page.goto(`${daemon.url}/compare?runs=${measured.id},${compiled.id}`);
  await shows(page.getByRole("main"), "B was compiled, but not measured");
  assert.doesNotMatch(await region(page, "What differs").innerText(), /same GPU/);
});

browserTest("a run keeps its letter when one before it has been deleted", async (page) => {
  const daemon = await server();
  const { ids } = daemon.store([{}, {}]);
  await page.goto(`${daemon.url}/compare?runs=gone00000000,${ids}`);
  await becomes(() => page.locator(".runs .badge").allInnerTexts(), ["B", "C"]);
});
