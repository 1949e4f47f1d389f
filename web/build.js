// Bundles the pages into dist/, which CMake embeds in the executable.
import { readFileSync, rmSync, writeFileSync } from "node:fs";
import { basename } from "node:path";
import { build } from "esbuild";

rmSync("dist", { recursive: true, force: true });

// Names carry a hash of the content, so a browser may keep them for ever.
const { metafile } = await build({
  entryPoints: ["src/main.tsx", "src/styles/style.css", "src/icon.svg"],
  outdir: "dist/assets",
  entryNames: "[name]-[hash]",
  publicPath: "/assets",
  loader: { ".svg": "copy", ".woff2": "file" },
  bundle: true,
  splitting: true,
  minify: true,
  format: "esm",
  target: ["chrome123", "firefox120", "safari17.5"],
  metafile: true,
});

let page = readFileSync("src/index.html", "utf8");
for (const [path, output] of Object.entries(metafile.outputs)) {
  const source = output.entryPoint ?? Object.keys(output.inputs)[0];
  page = page.replace(`"${source}"`, `"/assets/${basename(path)}"`);
}
writeFileSync("dist/index.html", page);
