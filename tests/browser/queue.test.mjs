// Waiting and several GPUs, against the scripted engine.
import assert from "node:assert/strict";
import {
  browserTest,
  button,
  eventually,
  field,
  ONE_GPU,
  openBench,
  region,
  shows,
  startDaemon,
  TWO_GPUS,
} from "./harness.mjs";

browserTest("the SASS shows before the timings, which still arrive after a restart", async (page) => {
  const daemon = await startDaemon({ gpus: ONE_GPU, options: ["--lease-ms", 1000] });
  await openBench(page, daemon, "hold go");
  await button(page, "Run").click();
  await shows(region(page, "Result A"), /Latency\s+–[^]*Measuring[^]*FADD/);
  await daemon.kill();
  await shows(page.getByRole("alert"), "does not answer");
  daemon.flag("go");
  await daemon.start();
  await shows(region(page, "Result A"), /Latency\s+7\.00 cycles/);
  assert.equal(await page.getByRole("alert").count(), 0);
});

browserTest("the SASS shows while the timed kernels still compile", async (page) => {
  const daemon = await startDaemon({ gpus: ONE_GPU });
  await openBench(page, daemon, "sass go");
  await Promise.all([page.waitForRequest(/stage=compiling&until=sass/), button(page, "Run").click()]);
  daemon.flag("go");
  await shows(region(page, "Result A"), /Compiling[^]*FADD/);
});

browserTest("a queued run shows its position, and runs and batches can be cancelled", async (page) => {
  const daemon = await startDaemon({ gpus: ONE_GPU, options: ["--cores", 1] });
  const runs = await daemon.post(Array(30).fill({ expr: "hold go" }), "?wait=0");
  await page.goto(`${daemon.url}/runs/${runs.at(-1).id}`);
  await eventually(async () => {
    const { queue } = await daemon.get(`/runs/${runs.at(-1).id}`);
    assert.equal(await region(page, "Figures").getByRole("status").innerText(), `Queued, number ${queue.position}`);
  });
  await button(page, "Cancel").click();
  await shows(region(page, "Figures"), "was cancelled");

  await page.goto(`${daemon.url}/compare?batch=${runs[0].batch}`);
  await shows(page.getByRole("main"), "1 of 30 runs done");
  await button(page, "Cancel").click();
  await page.getByRole("progressbar").waitFor({ state: "detached" });
  const { runs: ended } = await daemon.get(`/batches/${runs[0].batch}`);
  assert.ok(ended.every(({ status }) => status === "cancelled"));
});

browserTest("every model can be measured at once, and a GPU that is down says why", async (page) => {
  const daemon = await startDaemon({ gpus: TWO_GPUS });
  await openBench(page, daemon, "a + b");
  await button(page, "GPU").click();
  await field(page, "GPU").selectOption("all");
  await button(page, "Run").click();
  await shows(region(page, "Latency"), "ns, lower is better");
  await shows(region(page, "What differs"), /Model One[^]*Model Two/);

  daemon.flag("GPU-bbbb");
  await eventually(async () => assert.ok((await daemon.get("/gpus")).gpus.some(({ up }) => !up)));
  await button(page, "Run").click();
  await shows(page.locator(".notice"), /Model Two was skipped.*fell off the bus/);
  await page.goto(`${daemon.url}/gpus`);
  await shows(region(page, "Model One"), "Up");
  await shows(region(page, "Model Two"), /Down\s+it fell off the bus/);
  await shows(page.getByRole("banner"), "1 of 2 GPUs up");
});
