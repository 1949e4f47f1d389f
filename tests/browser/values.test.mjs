// What is typed reaches the daemon whole, and so does a copy of a run.
import assert from "node:assert/strict";
import {
  browserTest,
  button,
  choose,
  field,
  fillOptions,
  link,
  ONE_GPU,
  openBench,
  pressRun,
  shared,
  shows,
  startDaemon,
} from "./harness.mjs";

const server = shared(() => startDaemon({ gpus: ONE_GPU }));

browserTest("a flag may hold spaces and dashes, and a quoted tag a comma", async (page) => {
  await openBench(page, await server(), "a");
  await fillOptions(page, { Flags: '-DOFF=4 - 1 --use_fast_math "-DN=a -b"', Tags: 'one, "x,y", 5" disk' });
  const [{ request }] = await pressRun(page);
  assert.deepEqual(request.flags, ["-DOFF=4 - 1", "--use_fast_math", "-DN=a -b"]);
  assert.deepEqual(request.tags, ["one", "x,y", '5" disk']);
});

browserTest("a copy of a run is the same request", async (page) => {
  const daemon = await server();
  const [run] = await daemon.post([
    {
      expr: "a",
      flags: ["-DOFF=4 - 1", "-DN=a -DM", '-DS="a" "-b"'],
      tags: ["x,y", '"quoted"', 'a", "b'],
    },
  ]);
  await page.goto(run.url);
  await link(page, "Edit a copy").click();
  const [copy] = await pressRun(page);
  assert.deepEqual(copy.request, run.request);
});

browserTest("a new title leaves a run's tags as they are", async (page) => {
  const daemon = await server();
  const run = await daemon.post({ expr: "a", tags: ["x,y"] });
  await page.goto(run.url);
  await choose(page, "Manage", "Change title");
  await field(page, "Title").fill("Renamed");
  await button(page, "Save").click();
  await shows(page.getByRole("heading", { level: 1 }), "Renamed");
  assert.deepEqual((await daemon.get(`/runs/${run.id}`)).tags, ["x,y"]);
});

browserTest("input ranges without a reference are refused, not dropped", async (page) => {
  await openBench(page, await server(), "a");
  await button(page, "Accuracy").click();
  await field(page, "Input ranges").fill("a = 0, 1");
  await button(page, "Run").click();
  await shows(page.getByRole("alert"), "Variant A was refused. Reference is required");
});
