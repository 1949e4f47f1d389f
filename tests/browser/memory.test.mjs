// The memory ladder, ranges over placements, and rates in FLOP/s and bytes a second.
import assert from "node:assert/strict";
import {
  becomes,
  browserTest,
  button,
  field,
  ONE_GPU,
  openBench,
  PHONE,
  pressRun,
  region,
  shared,
  shows,
  startDaemon,
} from "./harness.mjs";

const server = shared(() => startDaemon({ gpus: ONE_GPU }));

const RANGE = { low_cycles: 250, high_cycles: 330, placements: 64 };

/** A load from L2, as members of a run. */
async function load(daemon, rates = { flops_per_second: 41.2e9, bytes_per_second: 3.02e12 }) {
  const { latency, throughput } = await daemon.get(`/runs/${daemon.store([{}]).ids[0]}`);
  return {
    latency: { ...latency, cycles: 290, ns: 146, range: RANGE },
    throughput: { ...throughput, ...rates },
    launch: { threads: 256, cluster: 1, shared_bytes: 0, same_blocks: true },
    memory: {
      served_by: "L2",
      l1: null,
      l2: { cycles: 290, ns: 146, range: RANGE },
      dram: { cycles: 580, ns: 293, range: null },
    },
  };
}

browserTest("a run's ladder is to scale, with its range and a level that has no figure", async (page) => {
  const daemon = await server();
  const { ids } = daemon.store([await load(daemon), {}]);
  await page.goto(`${daemon.url}/runs/${ids[0]}`);
  await shows(
    region(page, "Figures"),
    /Served by L2.*mean over 64 placements of the data, which took 250\.0 to 330\.0 cycles/,
  );
  const ladder = field(page, "Latency by level");
  await shows(ladder, /L1\s+no figure[^]*L2 this run\s+290\.0\s+146\.0 ns[^]*DRAM\s+580\.0/);
  const [l2, range, dram] = await ladder
    .locator(".track > *")
    .evaluateAll((all) => all.map((one) => [one.offsetLeft, one.offsetWidth]));
  for (const [pixels, cycles] of [
    [l2[1], 290],
    [range[0], 250],
    [range[1], 80],
  ])
    assert.ok(Math.abs(pixels - (dram[1] * cycles) / 580) <= 1.5, `${pixels} pixels for ${cycles} cycles`);

  await page.goto(`${daemon.url}/runs/${ids[1]}`);
  await shows(region(page, "Figures"), "Verified");
  assert.doesNotMatch(await page.getByRole("main").innerText(), /ladder|Served by|FLOP|placement/);
});

browserTest("rates stand on a run, a comparison and the instruction table, in G when they are small", async (page) => {
  const daemon = await server();
  const [request] = await daemon.get("/catalogue");
  const { ids } = daemon.store([{}, { ...(await load(daemon)), request }]);
  for (const [address, part] of [
    [`/runs/${ids[1]}`, page.getByRole("group", { name: "Throughput" })],
    ["/table", page.locator("tbody tr").first()],
    [`/compare?runs=${ids}`, region(page, "Throughput").getByRole("row").last()],
  ]) {
    await page.goto(daemon.url + address);
    await shows(part, /41\.2\sGFLOP\/s[^]*3\.02\sTB\/s/);
  }
  await shows(region(page, "Memory").locator("tbody"), /^B[^]*L2\s+–\s+290\.0\s+580\.0\s*$/);
  await shows(region(page, "Latency"), "range over placements");
});

browserTest("a sweep's throughput can be drawn in the units that it has", async (page) => {
  const daemon = await server();
  const points = [];
  for (const N of [1, 2])
    points.push({ ...(await load(daemon, { flops_per_second: N * 400e12 })), request: { sweep: { N: [N] } } });
  await page.goto(`${daemon.url}/compare?batch=${daemon.store(points).batch}`);
  await becomes(() => field(page, "Unit").getByRole("button").allInnerTexts(), ["per cycle per SM", "TFLOP/s"]);
  await button(page, "TFLOP/s").click();
  await region(page, "Arithmetic against N").getByRole("img").press("ArrowLeft");
  await shows(region(page, "Arithmetic against N").getByRole("status"), /N = 2: 800\.0\sTFLOP\/s/);
});

browserTest("the cost once the code has changed its data stands beside the run's own", async (page) => {
  const daemon = await server();
  const { ids } = daemon.store([
    { value_cases: [{ class: "later", operand: "the data", value: "", cycles: 412, ns: 208 }] },
  ]);
  await page.goto(`${daemon.url}/runs/${ids[0]}`);
  await shows(
    field(page, "Latency by value"),
    /operands and data\s+57\.0[^]*Once the code has changed the data\s+412\.0/,
  );
});

browserTest(
  "the workbench shows the launch, the rates and the ladder, within a phone's width",
  async (page) => {
    const daemon = await server();
    const members = await load(daemon);
    await openBench(page, daemon, "a");
    await button(page, "Launch").click();
    const [{ batch }] = await pressRun(page);
    const { runs } = await daemon.get(`/batches/${batch}?wait=600&view=full`);
    await page.route(`**/batches/${batch}?*`, (route) =>
      route.fulfill({ json: { runs: [{ ...runs[0], ...members }] } }),
    );
    await page.reload();
    await shows(
      region(page, "Result A"),
      /3\.02\sTB\/s[^]*Served by L2 250\.0 to 330\.0 cycles[^]*256 threads a block/,
    );
    await shows(region(page, "Memory ladder of A"), /DRAM\s+580\.0/);
    assert.ok(await page.evaluate(() => document.documentElement.scrollWidth <= innerWidth));
  },
  PHONE,
);
