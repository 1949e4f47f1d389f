// The instruction table, against the scripted engine.
import assert from "node:assert/strict";
import {
  becomes,
  browserTest,
  button,
  choose,
  field,
  link,
  ONE_GPU,
  PHONE,
  region,
  shows,
  startDaemon,
  TWO_GPUS,
} from "./harness.mjs";

const measuredRows = (page) => page.locator("tbody tr:has(input)").count();

async function withCatalogue(settings) {
  const daemon = await startDaemon(settings);
  return { daemon, catalogue: await daemon.get("/catalogue") };
}

/** Stores a run of each request. Their SASS is left out, since there may be thousands. */
function storeRuns(daemon, requests, members) {
  return daemon.store(requests.map((request) => ({ request, sass: null, ...members })));
}

browserTest("the instruction table is measured, searched, sorted and compared between GPUs", async (page) => {
  await page.goto(`${(await startDaemon({ gpus: TWO_GPUS })).url}/table`);
  await shows(page.getByRole("main"), "has not been measured");
  const unmeasured = page.locator("tbody tr:not(:has(input))");
  assert.ok((await unmeasured.count()) >= 200);
  for (const model of ["Model One", "Model Two"]) {
    await choose(page, "Measure on", model);
    await button(page, model).waitFor();
    await page.getByRole("progressbar").waitFor({ state: "detached" });
  }
  await page.reload();
  await button(page, "Model Two").waitFor();
  assert.equal(await unmeasured.count(), 0);

  await field(page, "Search").fill("INT64 /");
  await page.getByRole("button", { name: "Latency" }).first().click();
  await page.getByRole("button", { name: "Latency" }).first().click();
  await page.locator("[aria-sort=descending]").waitFor();
  const latencies = (await page.locator("tbody td:nth-child(4)").allInnerTexts()).map(Number);
  assert.ok(latencies.length < 20 && latencies[0] > latencies.at(-1));
  assert.deepEqual(
    latencies,
    latencies.toSorted((a, b) => b - a),
  );
  await link(page, "int64: a / 10").click();
  await shows(region(page, "What differs"), /Model One[^]*Model Two/);
});

browserTest("a row keeps its figures through a new title, cancelled batches and unfinished ones", async (page) => {
  const { daemon, catalogue } = await withCatalogue({ gpus: ONE_GPU });
  const { ids } = storeRuns(daemon, catalogue);
  await daemon.relabel(ids.at(-1), { title: "Worth a look" });
  const fiveTimes = (requests) => Array(5).fill(requests).flat();
  storeRuns(daemon, fiveTimes(catalogue.slice(0, 210)));
  storeRuns(daemon, fiveTimes(catalogue), { status: "cancelled" });
  await page.goto(`${daemon.url}/table`);
  await becomes(() => measuredRows(page), catalogue.length);
  assert.equal(await link(page, catalogue.at(-1).title).getAttribute("href"), `/runs/${ids.at(-1)}`);
});

browserTest("with its GPU down, the table says why nothing is measured", async (page) => {
  const { daemon, catalogue } = await withCatalogue({ gpus: ONE_GPU });
  // The page keeps believing that the GPU is up.
  const fleet = await daemon.get("/gpus");
  await page.route("**/api/v1/gpus", (route) => route.fulfill({ json: fleet }));
  await page.goto(`${daemon.url}/table`);
  daemon.flag("GPU-aaaa");
  await button(page, "Measure all").click();
  await shows(page.getByRole("alert"), new RegExp(`${catalogue.length} runs failed.*fell off the bus`));

  await page.unrouteAll();
  await page.reload();
  await shows(page.getByRole("main"), "every GPU is down");
  assert.ok(await button(page, "Measure all").isDisabled());
});

browserTest("a measurement that is under way is joined, not started again", async (page) => {
  const { daemon, catalogue } = await withCatalogue({ gpus: TWO_GPUS });
  await page.goto(`${daemon.url}/table`);
  await shows(page.getByRole("main"), "has not been measured");
  const started = [...catalogue.slice(0, 2), { expr: "hold go", tags: ["table"] }];
  await daemon.post(
    started.map((request) => ({ ...request, gpu: "Model One" })),
    "?wait=0",
  );
  await choose(page, "Measure on", "Model One");
  await shows(page.getByRole("main"), "2 of 3 runs done");
  assert.equal((await daemon.get("/runs")).runs.length, 3);

  await page.reload();
  await shows(page.getByRole("main"), "2 of 3 runs done");
  await page.locator("summary", { hasText: "Measure on" }).click();
  const disabled = (buttons) => buttons.map((one) => one.disabled);
  await becomes(() => page.locator(".menu[open] button").evaluateAll(disabled), [true, false]);
});

browserTest("Back finds the table's search, sort, ticks and scroll as they were", async (page) => {
  const { daemon, catalogue } = await withCatalogue({ gpus: ONE_GPU });
  storeRuns(daemon, catalogue);
  await page.goto(`${daemon.url}/table`);
  await field(page, "Search").fill("float");
  await page.getByRole("button", { name: "Operation" }).click();
  const row = page.locator("tbody tr").nth(40);
  await row.getByRole("checkbox").check();
  const view = async () => [await row.innerText(), await page.evaluate(() => scrollY)];
  const before = await view();
  assert.ok(before[1] > 0);
  await row.getByRole("link").first().click();
  await region(page, "Figures").waitFor();
  await page.goBack();
  await becomes(view, before);
  assert.equal(await field(page, "Search").inputValue(), "float");
  assert.ok(await row.getByRole("checkbox").isChecked());
});

browserTest(
  "on a phone each GPU's name stands over its columns",
  async (page) => {
    const { daemon, catalogue } = await withCatalogue({ gpus: TWO_GPUS });
    await daemon.post({ ...catalogue[0], gpu: "all" });
    await page.goto(`${daemon.url}/table`);
    for (const [index, name] of ["Model One", "Model Two"].entries()) {
      const heading = await page.getByRole("columnheader", { name }).boundingBox();
      const column = await page.getByRole("columnheader", { name: "Latency" }).nth(index).boundingBox();
      assert.equal(heading.x, column.x);
    }
  },
  PHONE,
);

browserTest("a row takes only runs of its own launch and its own long prelude", async (page) => {
  const daemon = await startDaemon({ gpus: ONE_GPU });
  const request = (await daemon.get("/catalogue")).find(({ prelude }) => prelude?.length > 1000);
  const others = [{ prelude: `${request.prelude}\n// edited` }, { threads: 512 }];
  const { ids } = daemon.store([{}, ...others].map((change) => ({ request: { ...request, ...change } })));
  await page.goto(`${daemon.url}/table`);
  assert.equal(await link(page, request.title).getAttribute("href"), `/runs/${ids[0]}`);
});
