import assert from "node:assert/strict";
import { existsSync, readFileSync } from "node:fs";
import { test } from "node:test";

const dist = new URL("../../web/dist/", import.meta.url);

test("the page refers only to files of its own bundle, and has no inline script", () => {
  const page = readFileSync(new URL("index.html", dist), "utf8");
  const addresses = [...page.matchAll(/(?:src|href)="([^"]*)"/g)].map((match) => match[1]);
  assert.equal(addresses.length, 3);
  for (const address of addresses) assert.ok(existsSync(new URL(`.${address}`, dist)), address);
  assert.doesNotMatch(page, /<script(?![^>]* src=)/);
});
