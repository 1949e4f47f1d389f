// The paths that dropped files get, and where an #include goes in a prelude.
import assert from "node:assert/strict";
import { readFileSync } from "node:fs";
import { createRequire } from "node:module";
import { posix } from "node:path";
import { browserTest } from "./harness.mjs";

const web = new URL("../../web/", import.meta.url);
const source = readFileSync(new URL("src/files/includes.ts", web), "utf8");
const { code } = createRequire(web)("esbuild").transformSync(source, {
  loader: "ts",
  format: "iife",
  globalName: "includes",
});

/** The module needs a newer JavaScript than Node 20's, so it runs in an empty page. */
function moduleTest(name, body) {
  browserTest(name, async (page) => {
    await page.addScriptTag({ content: code });
    await body({
      pathsOf: (files, present = []) =>
        page.evaluate(
          ([files, present]) => [...window.includes.underIncludePaths(new Map(Object.entries(files)), present).keys()],
          [files, present],
        ),
      withInclude: (...given) => page.evaluate((given) => window.includes.withInclude(...given), given),
    });
  });
}

moduleTest("wherever a project's root lies in what was dropped, its includes are found", async ({ pathsOf }) => {
  let seed = 7;
  const pick = (items) => items[(seed = (seed * 48271) % 2147483647) % items.length];
  for (let round = 0; round < 100; round += 1) {
    const root = pick(["", "csrc/", "include/", "repo/include/", "repo/src/kernels/"]);
    const paths = [...Array(pick([2, 3, 8])).keys()].map((n) => `${pick(["lib/", "lib/detail/", "util/"])}f${n}.h`);
    const includes = paths.map((path, n) => {
      const other = paths[(n + 1) % paths.length];
      return pick([`"${other}"`, `<${other}>`, `"${posix.relative(posix.dirname(path), other)}"`]);
    });
    const text = (n) => `// ${n}\r\n#include <math.h>\r\n${pick(["#include ", " # include"])}${includes[n]}\r\n`;
    const found = await pathsOf(Object.fromEntries(paths.map((path, n) => [root + path, text(n)])));
    assert.equal(found.length, paths.length);
    for (const [n, include] of includes.entries()) {
      const written = include.slice(1, -1);
      const tried = include.startsWith('"') ? [posix.join(posix.dirname(found[n]), written), written] : [written];
      assert.equal(
        tried.find((path) => found.includes(path)),
        found[(n + 1) % found.length],
        `${root} ${include}`,
      );
    }
  }
});

moduleTest("a project's math.h does not take the place of the system's", async ({ pathsOf }) => {
  assert.deepEqual(await pathsOf({ "lib/math.h": "", "lib/a/f.h": "#include <math.h>" }), ["lib/math.h", "lib/a/f.h"]);
});

moduleTest("files that would get the same path keep their own", async ({ pathsOf }) => {
  assert.deepEqual(await pathsOf({ "a/include/f.h": "", "b/include/f.h": "", "b/include/g.h": "" }), [
    "a/include/f.h",
    "b/include/f.h",
    "g.h",
  ]);
});

moduleTest("a single file stands for its only namesake", async ({ pathsOf }) => {
  assert.deepEqual(await pathsOf({ "f.h": "", "g.h": "" }, ["lib/f.h", "a/g.h", "b/g.h"]), ["lib/f.h", "g.h"]);
});

moduleTest("an include goes after the macros that may configure it, and before code", async ({ withInclude }) => {
  const line = '#include "f.h"';
  for (const [before, after] of [
    ["", line],
    [`  # include <f.h> // mine`, `  # include <f.h> // mine`],
    ["// mine\n#define N 2\n\nfloat g() { return f(); }", `// mine\n#define N 2\n${line}\n\nfloat g() { return f(); }`],
    ["#define G(x) \\\n  f(x)", `${line}\n#define G(x) \\\n  f(x)`],
    [`#if 0\n#include "g.h"\n#endif`, `${line}\n#if 0\n#include "g.h"\n#endif`],
    [`// ${line}`, `${line}\n// ${line}`],
  ])
    assert.equal(await withInclude(before, "f.h"), after);
});
