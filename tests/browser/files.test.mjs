// A project's own headers: dropped on the workbench, and shown with a run.
import assert from "node:assert/strict";
import { mkdirSync, mkdtempSync, truncateSync, writeFileSync } from "node:fs";
import { dirname, join } from "node:path";
import {
  becomes,
  browserTest,
  button,
  choose,
  copied,
  field,
  inView,
  link,
  ONE_GPU,
  openBench,
  PHONE,
  pressRun,
  region,
  shared,
  shows,
  startDaemon,
} from "./harness.mjs";

const server = shared(() => startDaemon({ gpus: ONE_GPU }));
const compiler = shared(startDaemon);

/** Writes the files into a new folder, and returns a function that gives a path in it. */
function onDisk(daemon, files) {
  const folder = mkdtempSync(join(daemon.folder, "project-"));
  for (const [path, text] of Object.entries(files)) {
    mkdirSync(dirname(join(folder, path)), { recursive: true });
    writeFileSync(join(folder, path), text);
  }
  return (path) => join(folder, path);
}

/** Drags files or folders from the desktop onto an element. */
async function drop(locator, ...files) {
  await locator.scrollIntoViewIfNeeded();
  const { x, y, width, height } = await locator.boundingBox();
  const browser = await locator.page().context().newCDPSession(locator.page());
  const place = { x: x + width / 2, y: y + height / 2, data: { items: [], files, dragOperationsMask: 1 } };
  for (const type of ["dragEnter", "dragOver", "drop"])
    await browser.send("Input.dispatchDragEvent", { type, ...place });
}

function lists(part, paths) {
  return becomes(() => part.getByRole("list", { name: "Files" }).locator("code").allInnerTexts(), paths);
}

/** Collects the paths whose text the page sends. */
function uploadsOf(page) {
  const sent = [];
  page.on("request", (request) => {
    const bodies = request.method() === "POST" ? [request.postDataJSON()].flat() : [];
    for (const { files } of bodies.filter(({ files }) => typeof files === "object"))
      sent.push(...Object.keys(files).filter((path) => typeof files[path] === "string"));
  });
  return sent;
}

const PROJECT = {
  "repo/include/lib/smooth.cuh":
    '\ufeff#pragma once\r\n#include "lib/detail/cube.h"\r\n// é\r\n__device__ inline float smooth(float x) {\r\n  return cube(x) + 3;\r\n}\r\n',
  "repo/include/lib/detail/cube.h": `#pragma once\n${"// <b>filler</b>\n".repeat(200)}__device__ inline float cube(float x) { return __sinf(x) * x; }\n`,
  "repo/README.md": "Not a header",
  "repo/.cache/stale.h": "",
};
const PATHS = ["lib/detail/cube.h", "lib/smooth.cuh"];

browserTest("a dropped checkout is included and compiled, and the listing leads into its headers", async (page) => {
  const daemon = await compiler();
  await openBench(page, daemon, "smooth(a)");
  await drop(field(page, "Expression A"), onDisk(daemon, PROJECT)("repo"));
  await lists(page, PATHS);
  await button(page, "Include lib/smooth.cuh").click();
  await shows(field(page, "Prelude"), '#include "lib/smooth.cuh"');
  await pressRun(page);
  await shows(region(page, "Result A"), /Compiled only[^]*MUFU\.SIN/);

  await link(page, "Details").click();
  await lists(region(page, "Request"), PATHS);
  await shows(field(page, "Source lines"), /lib\/detail\/cube\.h:202\s+__device__ inline float cube/);
  await button(page, "lib/detail/cube.h:202").click();
  await shows(page.getByRole("dialog").locator(".pointed-at"), "float cube(float x)");
  await inView(page.getByRole("dialog").locator(".pointed-at"));
  await shows(page.getByRole("dialog"), "// <b>filler</b>");
});

browserTest("an error in a header shows its line and how it was included", async (page) => {
  const daemon = await compiler();
  const files = {
    "outer.h": '// outer\n\n#include "deep/inner.h"\n',
    "deep/inner.h": "// inner\nfloat f(float x) { return x * sclae; }\n",
  };
  const run = await daemon.post({ expr: "f(a)", prelude: '#include "outer.h"', files });
  await page.goto(run.url);
  const alert = page.getByRole("alert");
  await shows(alert, /^deep\/inner\.h, line 2: .*sclae[^]*outer\.h, line 3[^]*Prelude, line 1/);
  await becomes(() => alert.locator("pre").innerText(), `float f(float x) { return x * sclae; }\n${" ".repeat(30)}^`);
  await button(page, "outer.h, line 3").click();
  await shows(page.getByRole("dialog").locator(".pointed-at"), '#include "deep/inner.h"');
  await page.keyboard.press("Escape");

  await link(page, "Edit a copy").click();
  await pressRun(page);
  await becomes(() => field(page, "Prelude").locator(".cm-lintRange-error").count(), 1);
});

browserTest("only what the daemon lacks is sent, and an edited file takes its own place", async (page) => {
  const daemon = await startDaemon({ gpus: ONE_GPU });
  const sent = uploadsOf(page);
  const at = onDisk(daemon, PROJECT);
  await openBench(page, daemon, "a");
  await drop(page.getByRole("heading", { level: 1 }), at("repo"));
  await lists(page, PATHS);
  const [first] = await pressRun(page);
  assert.deepEqual(sent.splice(0).sort(), PATHS);

  await button(page, "Remove Files").click();
  await drop(page.getByRole("heading", { level: 1 }), at("repo/include"));
  await lists(page, PATHS);
  assert.equal((await pressRun(page))[0].request.files, first.request.files);

  writeFileSync(at("repo/include/lib/detail/cube.h"), "// edited");
  await drop(page.getByRole("heading", { level: 1 }), at("repo/include/lib/detail/cube.h"));
  await shows(page.getByRole("main"), "Replaced lib/detail/cube.h.");
  await shows(region(page, "Result A"), "Edited since");
  await lists(page, PATHS);
  assert.deepEqual(sent, ["lib/detail/cube.h"]);
});

browserTest("chosen files survive a reload and a copy, and removing one can be undone", async (page) => {
  const daemon = await server();
  const at = onDisk(daemon, { "lib/a.h": "// a", "lib/notes.txt": "", "step.ptx": ".version 8.0" });
  await openBench(page, daemon, "a");
  await button(page, "Files").click();
  for (const [name, path] of [
    ["a folder", "lib"],
    ["choose files", "step.ptx"],
  ]) {
    const [chooser] = await Promise.all([page.waitForEvent("filechooser"), button(page, name).click()]);
    await chooser.setFiles(at(path));
  }
  await lists(page, ["lib/a.h", "step.ptx"]);
  assert.equal(await button(page, "Include step.ptx").count(), 0);
  await page.reload();
  const [run] = await pressRun(page);

  await link(page, "Details").click();
  assert.match(await copied(page, "Command line"), new RegExp(`--again ${run.id}`));
  await link(page, "Edit a copy").click();
  await button(page, "Remove lib/a.h").click();
  await lists(page, ["step.ptx"]);
  await choose(page, "Undo", "Removing lib/a.h");
  await lists(page, ["lib/a.h", "step.ptx"]);
  assert.deepEqual((await pressRun(page))[0].request, run.request);
});

browserTest("each variant can have its own version of a header", async (page) => {
  const daemon = await server();
  const at = onDisk(daemon, { "old/f.h": "// old", "new/f.h": "// new", "g.h": "// g" });
  await openBench(page, daemon, "a", "a");
  await drop(field(page, "Expression B"), at("old/f.h"));
  await button(page, "Set per variant").click();
  await drop(field(page, "Expression B"), at("new/f.h"));
  await drop(page.getByRole("heading", { level: 1 }), at("g.h"));
  for (const [name, text] of [
    ["A", "// old"],
    ["B", "// new"],
  ]) {
    await lists(region(page, `Variant ${name}`), ["f.h", "g.h"]);
    await button(region(page, `Variant ${name}`), "f.h").click();
    await shows(page.getByRole("dialog"), text);
    await button(page, "Close").click();
  }
  await button(region(page, "Variant B"), "Include g.h").click();
  const runs = await pressRun(page);
  assert.deepEqual(
    runs.map(({ request }) => request.prelude),
    ["", '#include "g.h"'],
  );
  await shows(region(page, "What differs"), "Files");
});

browserTest("what cannot be taken is refused with its reason, and nothing is sent", async (page) => {
  const daemon = await server();
  const sent = uploadsOf(page);
  const at = onDisk(daemon, { "docs/a.md": "", "f.cubin": "\x7fELF\0\0", "huge.h": "" });
  truncateSync(at("huge.h"), 65 * 2 ** 20);
  await openBench(page, daemon, "a");
  for (const [path, reason] of [
    ["docs", "no headers"],
    ["f.cubin", "f.cubin is not text in UTF-8"],
    ["huge.h", "65 MiB, and the limit is 64 MiB"],
  ]) {
    await drop(field(page, "Expression A"), at(path));
    await shows(page.getByRole("alert"), reason);
  }
  assert.deepEqual(sent, []);
  assert.equal(await field(page, "Expression A").innerText(), "a");
});

browserTest("files that the daemon has let go are asked for again", async (page) => {
  const daemon = await server();
  const at = onDisk(daemon, { "f.h": "// f" });
  await openBench(page, daemon, "a");
  await drop(field(page, "Expression A"), at("f.h"));
  await lists(page, ["f.h"]);
  await page.evaluate(
    () => (sessionStorage.workbench = sessionStorage.workbench.replace(/[\da-f]{64}/, "0".repeat(64))),
  );
  await page.reload();
  await shows(page.getByRole("alert"), "no longer has these files");
  await drop(field(page, "Expression A"), at("f.h"));
  await lists(page, ["f.h"]);
});

browserTest(
  "a large folder can be searched, within a phone's width",
  async (page) => {
    const daemon = await server();
    const paths = [...Array(250).keys()].map((n) => `big/a_folder_with_a_name_that_is_longer_than_the_screen/f${n}.h`);
    await openBench(page, daemon, "a");
    await drop(
      field(page, "Expression A"),
      onDisk(daemon, Object.fromEntries(paths.map((path) => [path, `// ${path}`])))("big"),
    );
    await shows(page.getByRole("list", { name: "Files" }), "and 150 more files");
    await field(page, "Find a file").fill("F249");
    await lists(page, [paths[249]]);
    assert.ok(await page.evaluate(() => document.documentElement.scrollWidth <= innerWidth));
  },
  PHONE,
);
