// Launches and carried operands: typed, copied and shown.
import assert from "node:assert/strict";
import { execFileSync } from "node:child_process";
import { dirname } from "node:path";
import {
  becomes,
  browserTest,
  button,
  copied,
  field,
  fillOptions,
  link,
  ONE_GPU,
  openBench,
  pressRun,
  region,
  shared,
  shows,
  startDaemon,
} from "./harness.mjs";

const server = shared(() => startDaemon({ gpus: ONE_GPU }));

async function fillLaunch(page, sizes) {
  await button(page, "Launch").click();
  for (const [name, text] of Object.entries(sizes)) await field(page, name).fill(text);
}

/** Runs a copied command in a shell, and returns the run that it made. */
async function runOf(daemon, command) {
  const script = `opclock() { "$0" "$@"; }\n${command}`;
  execFileSync("sh", ["-c", script, daemon.executable], {
    env: daemon.env,
    cwd: dirname(daemon.executable),
    stdio: "pipe",
  });
  return (await daemon.get("/runs?limit=1&view=full")).runs[0];
}

browserTest("a launch and carry survive a reload and a copy, and a size of 0 is not dropped", async (page) => {
  await openBench(page, await server(), "g[i++ + j]");
  await fillLaunch(page, { Threads: " 256 ", Cluster: "2", "Shared bytes": "0" });
  await fillOptions(page, { Carry: "i, j" });
  await page.reload();
  const [{ request }] = await pressRun(page);
  assert.deepEqual([request.threads, request.cluster, request.shared_bytes, request.carry], [256, 2, 0, ["i", "j"]]);

  await link(page, "Details").click();
  await shows(region(page, "Request"), /Carry\s+i, j\s+Threads\s+256\s+Cluster\s+2\s+Shared bytes\s+0/);
  await link(page, "Edit a copy").click();
  assert.equal(await field(page, "Threads").inputValue(), "256");
  assert.deepEqual((await pressRun(page))[0].request, request);
});

browserTest("several sizes are swept, an empty one is left out, and a bad one is named", async (page) => {
  await openBench(page, await server(), "a");
  await fillLaunch(page, { Threads: "64, 128, 256" });
  const runs = await pressRun(page);
  assert.deepEqual(
    runs.map(({ request }) => [request.sweep.threads[0], request.cluster]),
    [64, 128, 256].map((size) => [size, undefined]),
  );
  await becomes(() => region(page, "Latency against threads").locator("circle").count(), 3);

  await field(page, "Shared bytes").fill("48 KB");
  await pressRun(page);
  await shows(page.getByRole("alert"), "Shared bytes must be a whole number");
});

browserTest("variants that differ only in their launch have a curve each", async (page) => {
  const daemon = await server();
  const [{ batch }] = await daemon.post([128, 256].map((threads) => ({ expr: "a", threads, sweep: { N: [1, 2] } })));
  await page.goto(`${daemon.url}/compare?batch=${batch}`);
  await shows(region(page, "Latency against N").locator("figcaption"), /a, threads = 128\s+a, threads = 256/);
});

browserTest("a copied command makes the same request", async (page) => {
  const daemon = await server();
  const plain = {
    expr: "-f(a, 'x') * $N",
    type: "unsigned",
    args: ["int i = lane", "float b[2] = {1, 2}"],
    prelude: 'int f(int, char);\n// "`it`"',
    setup: "g[0] = 1;",
    flags: ["--use_fast_math", "-DM=a b"],
    feed: "i",
    carry: ["i", "b"],
    threads: 128,
    shared_bytes: 0,
    sweep: { cluster: [2], T: ["V<float, 2>"] },
    accuracy: { reference: "-a", over: { a: [-1, 1] } },
    explain: ["operands"],
    gpu: "Model One",
    arch: "sm_90",
    title: "It's",
    tags: ["x,y"],
  };
  for (const body of [plain, { expr: "a", sweep: { P: ["a, b"] } }]) {
    const [run] = await daemon.post([body]);
    await page.goto(run.url);
    for (const item of ["Command line", "curl command"]) {
      const command = await copied(page, item);
      if (body === plain && item === "Command line")
        assert.match(command, /--carry i --carry b --threads 128 --shared-bytes 0/);
      const repeat = await runOf(daemon, command);
      assert.notEqual(repeat.id, run.id);
      assert.deepEqual({ ...repeat.request, author: "" }, { ...run.request, author: "" }, command);
    }
  }
});

browserTest("a run says how it was launched, unless it is too old to know", async (page) => {
  const daemon = await server();
  const blocks = { threads: 128, cluster: 2, shared_bytes: 65536, same_blocks: true };
  const warp = { threads: 32, cluster: 1, shared_bytes: 0, same_blocks: false };
  const { ids } = daemon.store([{ launch: blocks, request: { threads: 128 } }, { launch: warp }, {}]);
  await page.goto(`${daemon.url}/runs/${ids[0]}`);
  await shows(region(page, "Figures"), /Launch 128 threads a block, 2 blocks a cluster, 65536 bytes of dynamic shared/);
  await page.goto(`${daemon.url}/runs/${ids[1]}`);
  await shows(
    region(page, "Figures"),
    /chosen from the code .*one warp for the latency, 1024 threads for the throughput\./,
  );
  await page.goto(`${daemon.url}/runs/${ids[2]}`);
  await shows(region(page, "Figures"), "Verified");
  assert.doesNotMatch(await region(page, "Figures").innerText(), /Launch/);
});

browserTest("a comparison and its Markdown name a difference in launch", async (page) => {
  const daemon = await server();
  const { ids } = daemon.store(
    [128, 256].map((threads) => ({
      request: { carry: ["cursor"] },
      launch: { threads, cluster: 1, shared_bytes: 0, same_blocks: true },
    })),
  );
  await page.goto(`${daemon.url}/compare?runs=${ids}`);
  await shows(region(page, "What differs"), /Threads launched\s+A\s+128\s+B\s+256/);
  const text = await copied(page, "Markdown");
  for (const part of [/\b128 threads/, /\b256 threads/, /cursor/]) assert.match(text, part);
});

browserTest("a bench that was kept before there were launches still runs", async (page) => {
  await openBench(page, await server(), "a + b");
  await pressRun(page);
  await page.evaluate(() => {
    const newer = ["threads", "cluster", "shared_bytes", "carry", "files"];
    const older = JSON.parse(sessionStorage.workbench, (name, value) => (newer.includes(name) ? undefined : value));
    sessionStorage.workbench = JSON.stringify(older);
  });
  await page.reload();
  await shows(region(page, "Result A"), "Verified");
  assert.equal((await pressRun(page))[0].request.expr, "a + b");
});
