// Waiting, several GPUs and signing in, against the scripted engine.
import assert from "node:assert/strict";
import {
  browserTest,
  button,
  choose,
  eventually,
  field,
  link,
  openBench,
  region,
  shows,
  startDaemon,
} from "./harness.mjs";

const ONE_GPU = "Model One:GPU-aaaa:sm_90";
const TWO_GPUS = `${ONE_GPU},Model Two:GPU-bbbb:sm_89`;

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
  await page.goto(`${daemon.url}/gpus`);
  await shows(region(page, "Model One"), "Up");
  await shows(region(page, "Model Two"), /Down\s+it fell off the bus/);
  await shows(page.getByRole("banner"), "1 of 2 GPUs up");
});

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

browserTest("a token signs in, names the author, and stops working when revoked", async (page) => {
  const daemon = await startDaemon({ gpus: ONE_GPU, options: ["--require-tokens"] });
  const token = daemon.command("token", "add", "kernels");
  const signIn = async (text) => {
    await field(page, "Token").fill(text);
    await button(page, "Sign in").click();
  };
  await page.goto(`${daemon.url}/history`);
  await signIn("wrong");
  await shows(page.getByRole("alert"), /token/i);
  await signIn(` ${token.trim()} `);
  await shows(page.getByRole("main"), "No runs yet");
  assert.equal(await page.evaluate(() => document.cookie), "");

  await openBench(page, daemon, "a + b");
  await button(page, "Run").click();
  await link(page, "Details").click();
  await shows(page.locator(".byline"), "kernels");

  await choose(page, "kernels", "Sign out");
  await signIn(token.trim());
  await region(page, "Figures").waitFor();
  daemon.command("token", "revoke", "kernels");
  await eventually(async () => {
    await page.reload();
    await field(page, "Token").waitFor({ timeout: 2000 });
  });
});
