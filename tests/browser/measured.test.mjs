// The pages filled with figures.
import assert from "node:assert/strict";
import { browserTest, button, eventually, field, H100_RUNS, region, shared, shows, startDaemon } from "./harness.mjs";

const history = shared(async () => {
  const daemon = await startDaemon();
  daemon.command("import", H100_RUNS);
  const { runs } = await daemon.get("/runs?view=full");
  const all = (expr) => runs.filter(({ request }) => request.expr === expr).reverse();
  return {
    url: daemon.url,
    all,
    one: (expr) => all(expr)[0],
    page: (expr) => `${daemon.url}/runs/${all(expr)[0].id}`,
    comparison: (...compared) => `${daemon.url}/compare?runs=${compared.map(({ id }) => id)}`,
  };
});

/** The first number in the element is `value`, to the three digits that are shown. */
function showsFigure(locator, value) {
  return eventually(async () => {
    const shown = Number(/\d[\d,.]*/.exec(await locator.innerText())[0].replaceAll(",", ""));
    assert.ok(Math.abs(shown / value - 1) <= 0.005, `${shown} is shown for ${value}`);
  });
}

browserTest("a run shows its own figures, notes and value cases", async (page) => {
  const runs = await history();
  const { latency, throughput, notes, value_cases: cases } = runs.one("a / b");
  await page.goto(runs.page("a / b"));
  const tile = (name) => region(page, "Figures").getByRole("group", { name });
  await showsFigure(tile("Latency"), latency.cycles);
  await showsFigure(tile("Time"), latency.ns);
  await showsFigure(tile("Throughput"), throughput.per_cycle_per_sm);
  for (const { message } of notes) await shows(field(page, "Notes"), message);
  const denormal = cases.find((one) => one.class === "denormal");
  await showsFigure(
    field(page, "Latency by value").getByRole("row", { name: "denormal" }).first().locator("b"),
    denormal.cycles,
  );
});

browserTest("bars are to scale, with ratios to the chosen baseline", async (page) => {
  const runs = await history();
  const [slow, fast] = [runs.one("a / b"), runs.one("__fdividef(a, b)")];
  const ratio = slow.latency.cycles / fast.latency.cycles;
  await page.goto(runs.comparison(slow, fast));
  await shows(region(page, "Latency"), "__fdividef(a, b) wins");
  await shows(region(page, "Throughput"), "__fdividef(a, b) wins");
  const rows = region(page, "Latency").getByRole("row");
  await shows(rows.last(), `${ratio.toFixed(2)}× faster`);
  const [long, short] = await rows.locator(".track span").evaluateAll((bars) => bars.map((bar) => bar.offsetWidth));
  assert.ok(Math.abs(long / short / ratio - 1) < 0.02);

  await page.getByRole("combobox", { name: /^Baseline/ }).selectOption(fast.id);
  await shows(rows.first(), `${ratio.toFixed(2)}× slower`);
  await shows(rows.last(), "baseline");
});

browserTest("errors are given with their inputs, and plotted against input and cost", async (page) => {
  const runs = await history();
  const [precise, fast] = runs.all("expf(a)");
  await page.goto(`${runs.url}/runs/${fast.id}`);
  const accuracy = region(page, "Accuracy");
  await showsFigure(accuracy.locator("dd").first(), fast.accuracy.max_ulp);
  await shows(accuracy, `a = ${fast.accuracy.worst.ulp.operands.a} gives ${fast.accuracy.worst.ulp.got}`);

  const { nan_mismatches: nans, infinity_mismatches: infinities } = runs.one("a * __frcp_rn(b)").accuracy;
  await page.goto(runs.page("a * __frcp_rn(b)"));
  await shows(accuracy, `besides ${(nans + infinities).toLocaleString("en-US")} results with a wrong NaN or infinity`);

  await page.goto(runs.comparison(precise, fast));
  const plot = (name) => accuracy.getByRole("img", { name });
  await eventually(async () => assert.equal(await plot("ULP against a").locator(".curve").count(), 2));
  const [a, b] = await Promise.all(
    (await plot("Latency, cycles against").locator("circle").all()).map((dot) => dot.boundingBox()),
  );
  assert.ok(b.x > a.x && b.y > a.y, "fast math is less exact and cheaper");
});

browserTest("the bound, each operand's latency and the parallelism curve are shown", async (page) => {
  const runs = await history();
  const run = runs.one("a + __sinf(b)");
  await page.goto(runs.page("a + __sinf(b)"));

  await showsFigure(field(page, "Latency by operand").locator("b").last(), run.operand_latency.at(-1).cycles);
  await eventually(async () =>
    assert.equal(await region(page, "Parallelism").locator("circle").count(), run.parallelism.length),
  );
  await page.goto(runs.page("a / 2"));
  await shows(region(page, "Figures"), runs.one("a / 2").bound.message);
});

browserTest(
  "every page fits a phone, in the system's theme until another is chosen",
  async (page) => {
    const runs = await history();
    for (const [address, last] of [
      [runs.url, ".cm-content"],
      [runs.page("expf(a)"), ".curve"],
      [runs.comparison(...runs.all("expf(a)"), runs.one("a / b")), ".curve"],
      [`${runs.url}/history`, ".runs"],
      [`${runs.url}/table`, ".catalogue"],
    ]) {
      await page.goto(address);
      await page.locator(last).first().waitFor();
      assert.ok(await page.evaluate(() => document.documentElement.scrollWidth <= innerWidth), address);
    }
    const isDark = () =>
      page.evaluate(() => Number(/\d+/.exec(getComputedStyle(document.documentElement).backgroundColor)) < 128);
    assert.equal(await isDark(), true);
    await button(page, "Switch between light and dark").click();
    await page.reload();
    assert.equal(await isDark(), false);
  },
  { viewport: { width: 360, height: 740 }, colorScheme: "dark" },
);
