// Permanent links, the history and comparisons, against the real engine with no GPU.
import assert from "node:assert/strict";
import { execFile } from "node:child_process";
import { promisify } from "node:util";
import {
  browserTest,
  button,
  choose,
  copied,
  eventually,
  field,
  link,
  region,
  shared,
  shows,
  startDaemon,
} from "./harness.mjs";

const team = shared(async () => {
  const daemon = await startDaemon();
  const [signed, unsigned, shift, repeat] = await daemon.post([
    { expr: "a / 2", type: "int", author: "kernels", title: "Signed", tags: ["halving"] },
    { expr: "a / 2", type: "unsigned", author: "kernels", title: "Unsigned", tags: ["halving"] },
    { expr: "a >> 1", type: "unsigned", author: "inference", title: "Shift" },
    { expr: "a / 2", type: "int", author: "inference", title: "Repeat" },
  ]);
  return { daemon, signed, unsigned, shift, repeat };
});

function listed(page, titles) {
  return eventually(async () => assert.deepEqual((await page.locator(".run-label a").allInnerTexts()).sort(), titles));
}

browserTest("a permanent link survives a reload, with the kernels a click away", async (page) => {
  const { signed } = await team();
  await page.goto(signed.url);
  await page.reload();
  await shows(page.getByRole("heading", { level: 1 }), "Signed");
  const code = region(page, "Machine code");
  for (const { text, meaning } of signed.sass.listing) {
    await shows(code, text);
    await shows(code, meaning);
  }
  for (const [view, text] of [
    ["Timed kernels", "Accepted"],
    ["PTX", ".version"],
    ["Generated source", /\d+\s+\S/],
  ]) {
    await button(page, view).click();
    await shows(code, text);
  }
  await shows(region(page, "Who else measured this"), /Repeat[^]*inference/);
});

browserTest("a source line lights up its own instructions", async (page) => {
  const { daemon } = await team();
  await page.goto((await daemon.post({ expr: "int x = a * b;\nreturn __popc(x);", type: "int" })).url);
  await page.getByRole("button", { name: /expr:2/ }).focus();
  await shows(page.locator("tr[data-lit]"), /^\s*POPC/);
});

browserTest("the history is searched, and runs of two authors are compared", async (page) => {
  const { daemon } = await team();
  await page.goto(`${daemon.url}/history`);
  await field(page, "Tag").fill("halving");
  await listed(page, ["Signed", "Unsigned"]);
  await field(page, "Tick Unsigned").check();
  await field(page, "Tag").fill("");
  await field(page, "Author").fill("inference");
  await listed(page, ["Repeat", "Shift"]);
  await field(page, "Search").pressSequentially("a >>");
  await listed(page, ["Shift"]);
  await field(page, "Tick Shift").check();
  await field(page, "GPU").fill("nothing");
  await shows(page.getByRole("main"), "No run matches");

  await link(page, "Compare").click();
  await page.reload();
  await shows(page.getByRole("main"), "2 runs by kernels and inference");
  await shows(region(page, "SASS diff"), "A and B are the same machine code");
  await shows(region(page, "What differs"), /a \/ 2[^]*a >> 1/);
});

browserTest("the baseline can be changed, and only like is checked against like", async (page) => {
  const { daemon, signed, unsigned, shift } = await team();
  await page.goto(`${daemon.url}/compare?runs=${signed.id},${unsigned.id},${shift.id},gone00000000`);
  await shows(page.getByRole("main"), "perhaps deleted: gone00000000");
  await shows(region(page, "Accuracy"), "B, C cannot be checked against A");
  assert.ok(await button(page, "Check against A").isDisabled());
  assert.equal(await page.locator(".diff .removed").count(), 2);

  await page.getByRole("combobox", { name: /^Baseline/ }).selectOption(unsigned.id);
  await page.reload();
  await button(page, "Check against B").click();
  await shows(region(page, "Accuracy"), "that takes a GPU");
  const [check] = (await daemon.get("/runs?limit=1")).runs;
  assert.deepEqual([check.request.expr, check.request.accuracy.reference], ["a >> 1", "a / 2"]);
  await fetch(`${daemon.url}/api/v1/runs/${check.id}`, { method: "DELETE" });
});

browserTest("a run is copied as curl and Markdown, run again, retitled and deleted", async (page) => {
  const { daemon } = await team();
  const run = await daemon.post({ expr: "a + '$' + sizeof(\"`\\\\!\")", type: "int" });
  await page.goto(run.url);
  const { stdout } = await promisify(execFile)("sh", ["-c", await copied(page, "curl")], {
    env: { ...process.env, no_proxy: "*" },
  });
  assert.deepEqual(JSON.parse(stdout).request, run.request);
  assert.ok((await copied(page, "Markdown")).includes(run.id));

  await button(page, "Run again").click();
  await page.waitForURL((url) => !url.pathname.includes(run.id));
  const address = page.url();
  await shows(region(page, "Figures"), "Compiled only");
  await choose(page, "Manage", "Change title");
  await field(page, "Title").fill("Renamed");
  await button(page, "Save").click();
  await shows(page.getByRole("heading", { level: 1 }), "Renamed");
  await choose(page, "Manage", "Delete");
  await button(page, "Delete").click();
  await page.waitForURL(/history/);
  await page.goto(address);
  await shows(page.getByRole("main"), "No such run");
});

browserTest("markup in every field stays text on every page", async (page) => {
  const { daemon } = await team();
  const markup = (name) => `"'><img src=x onerror=alert(1) alt=${name}>`;
  const comment = (name) => `/* ${markup(name)} */`;
  const labels = { author: markup("author"), title: markup("title"), tags: [markup("tag")] };
  const runs = await daemon.post([
    {
      ...labels,
      expr: `a + b ${comment("expr")}`,
      args: [`float a = ${comment("args")} 1.5f`],
      prelude: comment("prelude"),
      setup: comment("setup"),
      accuracy: { reference: `b + a ${comment("reference")}` },
      flags: ["-DFLAG=<img>"],
      sweep: { N: ["<img>", "<img >"] },
    },
    { ...labels, expr: "a", prelude: `#error ${markup("error")}` },
    { ...labels, expr: "a", type: "<img>" },
    { ...labels, expr: "a", gpu: markup("gpu") },
  ]);
  const [first, , failed, badType, badGpu] = runs;
  const ids = runs.map(({ id }) => id).join(",");
  const names = Object.keys(labels).map((name) => name.replace("tags", "tag"));
  for (const [address, texts] of [
    [
      `/runs/${first.id}`,
      [...[...names, "expr", "args", "prelude", "setup", "reference"].map(markup), "-DFLAG=<img>", "N = <img>"],
    ],
    [`/runs/${failed.id}`, [markup("error")]],
    [`/runs/${badType.id}`, ["<img>"]],
    [`/runs/${badGpu.id}`, ["alt=gpu>"]],
    [`/compare?runs=${ids}`, [...names, "prelude", "setup"].map(markup)],
    [`/history?q=${encodeURIComponent(markup("title"))}`, names.map(markup)],
    [`/?copy=${ids}`, ["expr", "prelude", "error"].map(markup)],
  ]) {
    await page.goto(daemon.url + address);
    for (const text of texts) await shows(page.getByRole("main"), text);
    assert.equal(await page.locator("img:not(.cm-widgetBuffer)").count(), 0, address);
  }
});
