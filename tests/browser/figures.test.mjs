// What stands with a figure: its margin, its own listing, its operands and outputs, and its engine.
import assert from "node:assert/strict";
import {
  becomes,
  browserTest,
  button,
  field,
  ONE_GPU,
  openBench,
  pressRun,
  region,
  shared,
  shows,
  startDaemon,
} from "./harness.mjs";

const server = shared(() => startDaemon({ gpus: ONE_GPU }));

/** The members of a run that opclock 0.1.0 did not have. */
async function newerMembers(daemon) {
  const { latency, sass, toolchain } = await daemon.get(`/runs/${daemon.store([{}]).ids[0]}`);
  const text = "F2F.F16.F32 R0, R1";
  return {
    latency: { ...latency, sass: { ...sass, text, instructions: 1, listing: [{ ...sass.listing[0], text }] } },
    assumed_operands: ["float x", "float s"],
    value: { result: null, operands: { x: "0.5", s: "1" }, outputs: { s: "0.479" } },
    toolchain: { ...toolchain, engine: 2 },
  };
}

browserTest("a figure has its margin beside it on every page", async (page) => {
  const daemon = await server();
  const [request] = await daemon.get("/catalogue");
  const { ids } = daemon.store([{ request }, { request }]);
  const both = /57\.0\s+(cycles )?±3\.5%[^]*7\.43\s+(\/cycle\/SM )?±5\.4%/;
  for (const [address, part] of [
    [`/runs/${ids[0]}`, ".figures"],
    [`/compare?runs=${ids}`, ".columns:has(.bars)"],
    ["/history", "tbody tr"],
    ["/table", "tbody tr"],
  ]) {
    await page.goto(daemon.url + address);
    await shows(page.locator(part).first(), both);
  }
});

browserTest("a run shows its assumed operands, its outputs and a figure's own listing", async (page) => {
  const daemon = await server();
  const { ids } = daemon.store([{}, await newerMembers(daemon)]);
  await page.goto(`${daemon.url}/runs/${ids[1]}`);
  await shows(region(page, "Request"), /Assumed operands\s+float x\s+float s[^]*Lane 0 left\s+s = 0\.479/);
  await shows(region(page, "Timed for the latency"), "F2F.F16.F32");
  assert.doesNotMatch(await page.getByRole("main").innerText(), /Timed for the throughput|earlier engine/);

  await page.goto(`${daemon.url}/compare?runs=${ids}`);
  await shows(region(page, "Latency"), "For B, this figure is for other instructions");
  assert.doesNotMatch(await region(page, "Throughput").innerText(), /other instructions/);
});

browserTest("the workbench shows assumed operands, outputs and a figure's own listing", async (page) => {
  const daemon = await server();
  const members = await newerMembers(daemon);
  await openBench(page, daemon, "a");
  const [{ batch }] = await pressRun(page);
  const { runs } = await daemon.get(`/batches/${batch}?wait=600&view=full`);
  await page.route(`**/batches/${batch}?*`, (route) => route.fulfill({ json: { runs: [{ ...runs[0], ...members }] } }));
  await page.reload();
  await shows(region(page, "Result A"), /Assumed float x, float s\s+Lane 0 left s = 0\.479/);
  await shows(field(page, "Timed for the latency"), "F2F.F16.F32");
  await shows(field(page, "One evaluation"), "FADD");
});

browserTest("a comparison offers to run again what an earlier engine measured", async (page) => {
  const daemon = await server();
  const request = { expr: "old(a)", prelude: `// ${"longer than a summary keeps ".repeat(50)}\nint last;` };
  const [old] = daemon.store([{ request }]).ids;
  const recent = await daemon.post({ expr: "a" });
  await page.goto(`${daemon.url}/runs/${old}`);
  await shows(page.getByRole("main"), "An earlier engine gave this result");
  await page.goto(`${daemon.url}/compare?runs=${recent.id},${old}&baseline=${old}`);
  await shows(page.getByRole("main"), "An earlier engine measured B.");

  await button(page, "Run it again").click();
  await shows(region(page, "Latency").getByRole("row").last(), /^B\s+old\(a\)\s+6\.00\s+baseline/);
  await becomes(() => button(page, "Run it again").count(), 0);
  const [kept, repeat] = new URL(page.url()).searchParams.get("runs").split(",");
  assert.equal(kept, recent.id);
  assert.equal((await daemon.get(`/runs/${repeat}`)).request.prelude, request.prelude);
});

browserTest("a sweep and the instruction table also say that an earlier engine measured them", async (page) => {
  const daemon = await startDaemon({ gpus: ONE_GPU });
  daemon.store([{ request: (await daemon.get("/catalogue"))[0] }]);
  await page.goto(`${daemon.url}/table`);
  await shows(page.getByRole("main"), "An earlier engine measured 1 row.");

  const { batch } = daemon.store([1, 2].map((N) => ({ request: { sweep: { N: [N] } } })));
  await page.goto(`${daemon.url}/compare?batch=${batch}`);
  await button(page, "Run them again").click();
  await shows(region(page, "2 runs"), /N = 1[^]*Model One[^]*N = 2[^]*Model One/);
});
