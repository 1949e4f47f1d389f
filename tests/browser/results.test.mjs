// What the workbench does with results and with the user's work, against the scripted engine.
import assert from "node:assert/strict";
import {
  becomes,
  browserTest,
  button,
  choose,
  copied,
  field,
  fillOptions,
  inView,
  link,
  openBench,
  PHONE,
  pressRun,
  region,
  shared,
  shows,
  startDaemon,
  TWO_GPUS,
} from "./harness.mjs";

const server = shared(() => startDaemon({ gpus: TWO_GPUS }));

const letters = (card) => card.getByRole("rowheader").locator(".badge").allInnerTexts();

browserTest("after an edit the comparison names no winner, but a new title is no edit", async (page) => {
  await openBench(page, await server(), "a + b", "a + b + c");
  await pressRun(page);
  await field(page, "Title of A").fill("Short");
  await shows(region(page, "Latency"), "a + b wins");
  await field(page, "Expression B").fill("a");
  await shows(page.getByRole("main"), "from before you edited B");
  assert.doesNotMatch(await region(page, "Latency").innerText(), /wins/);
  await field(page, "Expression B").fill("a + b + c");
  await shows(region(page, "Latency"), "a + b wins");
});

browserTest("results stay with their variants when another is removed", async (page) => {
  await openBench(page, await server(), "a", "a + b", "a + b + c");
  await pressRun(page);
  await shows(region(page, "Latency"), "a wins");
  await button(page, "Remove variant A").click();
  await shows(region(page, "Result A"), /a \+ b\s+Verified/);
  await shows(region(page, "Result B"), /a \+ b \+ c\s+Verified/);
  await shows(region(page, "Latency"), /A a \+ b wins/);
  assert.equal(await region(page, "Result C").count(), 0);
});

browserTest("on every model a variant's runs keep its letter, also in a copied link", async (page) => {
  await openBench(page, await server(), "a", "a + b");
  await button(page, "GPU").click();
  await field(page, "GPU").selectOption("all");
  const runs = await pressRun(page);
  await shows(region(page, "Result A2"), /^A2\s+a\s[^]*Model Two/);
  await shows(region(page, "Result B1"), /^B1\s+a \+ b\s[^]*Model One/);
  await page.getByRole("combobox", { name: /^Baseline/ }).selectOption(runs[2].id);
  await shows(region(page, "Latency").getByRole("row", { name: "B1" }), "baseline");
  await page.goto(await copied(page, "Link"));
  await becomes(() => letters(region(page, "Latency")), ["A1", "A2", "B1", "B2"]);
  await shows(region(page, "Latency").getByRole("row", { name: "B1" }), "baseline");
});

browserTest("one variant's option is cleared alone", async (page) => {
  await openBench(page, await server(), "a", "b");
  await fillOptions(page, { Prelude: "int kept;" });
  await button(page, "Set per variant").click();
  await button(page, "Clear Prelude of B").click();
  await shows(field(page, "Prelude of B"), "For example");
  await shows(field(page, "Prelude of A"), "int kept;");
  await button(page, "Clear Prelude of A").click();
  await button(page, "Prelude").waitFor();
});

browserTest("whatever throws work away can be undone, and so can the undoing", async (page) => {
  const daemon = await server();
  const other = await daemon.post({ expr: "theirs" });
  await openBench(page, daemon, "first", "second");
  await fillOptions(page, { Prelude: "int kept;" });
  await pressRun(page);
  const editCopy = async () => {
    await page.goto(other.url);
    await link(page, "Edit a copy").click();
    await shows(field(page, "Expression A"), "theirs");
  };
  for (const [action, act] of [
    ["Removing variant B", () => button(page, "Remove variant B").click()],
    ["Removing Prelude", () => button(page, "Remove Prelude").click()],
    ["Opening “Warp sums”", () => choose(page, "Examples", "Warp sums")],
    ["Editing a copy", editCopy],
  ]) {
    await act();
    await choose(page, "Undo", action);
    await shows(field(page, "Expression B"), "second");
    await shows(field(page, "Prelude"), "int kept;");
    await shows(region(page, "Result B"), /second\s+Verified/);
  }
  await choose(page, "Undo", "Going back");
  await shows(field(page, "Expression A"), "theirs");
});

browserTest("a reload keeps the results, and goes on waiting for the rest", async (page) => {
  const daemon = await server();
  await openBench(page, daemon, "a", "hold reloaded");
  await pressRun(page);
  await shows(region(page, "Result B"), "Measuring");
  await page.reload();
  await shows(region(page, "Result A"), "FADD");
  daemon.flag("reloaded");
  await shows(region(page, "Latency"), "a wins");
});

browserTest("Run shows that its call is under way, and a double click is one press", async (page) => {
  await openBench(page, await server(), "a");
  const calls = [];
  await page.route(/runs\?wait=0/, (route) => calls.push(route));
  await button(page, "Run").click();
  await shows(page.getByRole("main"), "Sending");
  assert.ok(await button(page, "Run").isDisabled());
  await page.keyboard.press("Control+Enter");
  await becomes(() => calls.length, 1);
  await calls[0].continue();
  await shows(region(page, "Result A"), "Verified");
  await button(page, "Run").dispatchEvent("click", { detail: 2 });
  assert.ok(await button(page, "Run").isEnabled());
  assert.equal(calls.length, 1);
});

browserTest(
  "a failure, a refusal and a call that goes wrong each come into view",
  async (page) => {
    await openBench(page, await server(), "a", "b", "fail");
    await pressRun(page);
    await inView(region(page, "Result C").getByRole("alert"));

    await field(page, "Expression C").fill(" ");
    await pressRun(page);
    await shows(page.getByRole("alert"), "Variant C was refused. Expression is required");
    await inView(page.getByRole("alert"));

    await field(page, "Expression C").fill("c");
    await page.route(/runs\?wait=0/, (route) => route.abort());
    await button(page, "Run").click();
    await inView(page.getByRole("alert"));
  },
  PHONE,
);

browserTest("the explanations that were asked for are shown, or why there are none", async (page) => {
  await page.goto((await server()).url);
  await page.route(/api\/v1\/runs\/\w+\?/, async (route) => {
    const run = await (await route.fetch()).json();
    await route.fulfill({ json: { ...run, operand_latency: [{ operand: "b", cycles: 23, ns: 11.6 }] } });
  });
  await choose(page, "Examples", "Hiding latency");
  await field(page, "Expression A").fill("hold explained");
  await pressRun(page);
  (await server()).flag("explained");
  await shows(region(page, "Latency from each operand of A"), /b\s+23\.0/);
  await shows(region(page, "Throughput by warps and chains of A"), "no proved figure");
});
