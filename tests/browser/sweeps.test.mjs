// The plots of sweeps, from stored runs.
import assert from "node:assert/strict";
import { becomes, browserTest, PHONE, region, shared, shows, startDaemon } from "./harness.mjs";

const server = shared(startDaemon);

const point = (N, request, members) => ({ request: { sweep: { N: [N] }, ...request }, ...members });
const latency = (page) => region(page, "Latency against N");

async function openSweep(page, points) {
  const daemon = await server();
  const { batch, ids } = daemon.store(points);
  await page.goto(`${daemon.url}/compare?batch=${batch}`);
  await latency(page).getByRole("img").waitFor();
  return ids;
}

browserTest("an axis gives its values exactly", async (page) => {
  await openSweep(
    page,
    [14, 15, 16, 17, 18].map((power) => point(2 ** power)),
  );
  await shows(latency(page), /16,384\s*32,768\s*65,536\s*131,072\s*262,144/);
});

browserTest("a free point is drawn, and a missing one is named", async (page) => {
  const none = { latency: null, throughput: null };
  await openSweep(page, [
    point(1, {}, { ...none, verdict: "free" }),
    point(2),
    point(3, {}, { ...none, verdict: "unverified" }),
    point(4),
  ]);
  for (const card of [latency(page), region(page, "Throughput against N")]) {
    await becomes(() => card.locator("circle").count(), 3);
    await shows(card, /free[^]*No figure for N = 3/);
  }
});

browserTest("labels do not split a curve", async (page) => {
  const ids = await openSweep(
    page,
    [1, 2, 3].map((N) => point(N)),
  );
  await (await server()).relabel(ids[1], { title: "The odd one", tags: ["look"] });
  await page.reload();
  await becomes(() => latency(page).locator("circle").count(), 3);
  assert.equal(await latency(page).locator(".curve").count(), 1);
});

browserTest("every curve has a name and a colour of its own", async (page) => {
  const requests = Array.from({ length: 18 }, (_, index) => ({ args: [`float a = ${index % 17}`] }));
  await openSweep(
    page,
    requests.flatMap((request) => [point(1, request), point(2, request)]),
  );
  const legend = latency(page).locator("figcaption");
  const names = await legend.locator("> span").allInnerTexts();
  const colours = await legend
    .locator(".dot")
    .evaluateAll((dots) => dots.map((dot) => getComputedStyle(dot).backgroundColor));
  assert.deepEqual([new Set(names).size, new Set(colours).size], [18, 18]);
  assert.ok(names.includes("a / b, float a = 16"));
});

browserTest(
  "a tap brings up a point, and another opens its run",
  async (page) => {
    const ids = await openSweep(
      page,
      [1, 2, 3].map((N) => point(N)),
    );
    const { x, y } = await latency(page).locator("circle").nth(1).boundingBox();
    await page.touchscreen.tap(x, y);
    await shows(latency(page).getByRole("status"), "N = 2: 57.0 cycles");
    await page.touchscreen.tap(x, y);
    await page.waitForURL(`**/runs/${ids[1]}`);
  },
  PHONE,
);
