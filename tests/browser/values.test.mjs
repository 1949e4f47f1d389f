// What is typed reaches the daemon whole, and so does a copy of a run.
import assert from "node:assert/strict";
import {
  browserTest,
  button,
  choose,
  copied,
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

browserTest("sweep values and 64-bit ranges are not cut up or rounded", async (page) => {
  await openBench(page, await server(), "a");
  await fillOptions(page, { Sweep: "T = V<float, 2>, 1..2 // three" });
  await button(page, "Accuracy").click();
  await field(page, "Reference").fill("a");
  await field(page, "Input ranges").fill("a = [9007199254740993, 18446744073709551615]");
  const runs = await pressRun(page);
  assert.deepEqual(
    runs.map(({ request }) => request.sweep.T[0]),
    ["V<float, 2>", 1, 2],
  );
  assert.deepEqual(runs[0].request.accuracy.over.a, ["9007199254740993", "18446744073709551615"]);

  await field(page, "Sweep").fill("N = 2,");
  await pressRun(page);
  await shows(page.getByRole("alert"), "Sweep (N) has an empty value");
});

browserTest("Markdown holds all of a run", async (page) => {
  const daemon = await server();
  const request = { expr: "a / b + a_name_that_is_long_enough_to_be_cut(a, b) + end", flags: ["--use_fast_math"] };
  const { ids } = daemon.store([
    {
      request,
      notes: [{ code: "warning", message: "Mind this" }],
      value_cases: [{ class: "denormal", operand: "a", value: "1e-40", cycles: 540, ns: 273 }],
    },
    {},
  ]);
  for (const address of [`/runs/${ids[0]}`, `/compare?runs=${ids}`]) {
    await page.goto(daemon.url + address);
    const text = await copied(page, "Markdown");
    for (const part of [request.expr, request.flags[0], "Mind this", "1e-40"]) assert.ok(text.includes(part), text);
  }
});

browserTest("a copy of a run is the same request", async (page) => {
  const daemon = await server();
  const [run] = await daemon.post([
    {
      expr: "a",
      sweep: { T: ["V<float, 2>"], P: ["a, b"], R: ["1..2"], E: [""], D: ["1.0"], S: ['"a // b";'] },
      accuracy: { reference: "a", over: { a: ["9007199254740993", "0xffffffffffffffff"] } },
      flags: ["-DOFF=4 - 1", "-DN=a -DM", '-DS="a" "-b"'],
      tags: ["x,y", '"quoted"', 'a", "b'],
    },
  ]);
  await page.goto(run.url);
  await link(page, "Edit a copy").click();
  await shows(field(page, "Sweep"), "T = V<float, 2>");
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
