// An error budget on a comparison, and saving one as a file.
import assert from "node:assert/strict";
import { join } from "node:path";
import { pathToFileURL } from "node:url";
import {
  browserTest,
  copied,
  field,
  H100_RUNS,
  link,
  ONE_GPU,
  openBench,
  pressRun,
  region,
  shared,
  shows,
  startDaemon,
} from "./harness.mjs";

/** expf, precise and with fast math, against one reference. */
const exponentials = shared(async () => {
  const daemon = await startDaemon({ gpus: ONE_GPU });
  daemon.command("import", H100_RUNS);
  const { runs } = await daemon.get("/runs?view=full");
  const [fast, precise] = runs.filter(({ request }) => request.expr === "expf(a)");
  assert.ok(fast.latency.cycles < precise.latency.cycles && fast.accuracy.max_ulp > precise.accuracy.max_ulp);
  return { daemon, precise, fast, address: `${daemon.url}/compare?runs=${precise.id},${fast.id}` };
});

async function enter(page, name, value) {
  await field(page, name).fill(String(value));
  await field(page, name).press("Enter");
}

async function openSaved(page, daemon) {
  const [download] = await Promise.all([page.waitForEvent("download"), link(page, "Save as HTML").click()]);
  const file = join(daemon.folder, download.suggestedFilename());
  assert.match(file, /\.html$/);
  await download.saveAs(file);
  await page.context().setOffline(true);
  await page.goto(pathToFileURL(file).href);
}

browserTest("a budget makes the winner the fastest within it, and stays in the link", async (page) => {
  const { precise, address } = await exponentials();
  const winner = region(page, "Latency").locator(".finding .badge");
  await page.goto(address);
  await shows(winner, "B");
  await enter(page, "Max ULP", Math.ceil(precise.accuracy.max_ulp));
  await shows(winner, "A");
  await shows(region(page, "Latency").getByRole("row").last(), "over the error budget");

  await page.goto(await copied(page, "Link"));
  await shows(winner, "A");
  await enter(page, "Max ULP", "");
  await shows(winner, "B");
  await enter(page, "Max abs", "small");
  await shows(page.getByRole("alert"), "Max abs");
});

browserTest("on the workbench, a budget names the variants whose error is not known", async (page) => {
  await openBench(page, (await exponentials()).daemon, "a", "a + b");
  await pressRun(page);
  await enter(page, "Max abs", "1e-6");
  await page.reload();
  await shows(page.getByRole("main"), "The budget leaves out A and B");
  assert.equal(await region(page, "Latency").locator(".finding .badge").count(), 0);
});

browserTest("a comparison is saved with its budget, and opens with no daemon", async (page) => {
  const { daemon, precise, address } = await exponentials();
  await page.goto(`${address}&max_ulp=${Math.ceil(precise.accuracy.max_ulp)}`);
  await openSaved(page, daemon);
  for (const text of ["expf(a)", "MUFU.EX2", "budget"]) await shows(page.locator("body"), text);
});

browserTest("a sweep can be saved too", async (page) => {
  const { daemon } = await exponentials();
  const [{ batch }] = await daemon.post([{ expr: "a * N", sweep: { N: [3, 5] } }]);
  await page.goto(`${daemon.url}/compare?batch=${batch}`);
  await openSaved(page, daemon);
  await shows(page.locator("body"), /N ?= ?3[^]*N ?= ?5/);
});
