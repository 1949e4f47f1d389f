// Real daemons and a real Chromium for the browser tests.
import assert from "node:assert/strict";
import { execFileSync, spawn } from "node:child_process";
import { once } from "node:events";
import { existsSync, mkdtempSync, readFileSync, rmSync, writeFileSync } from "node:fs";
import { createRequire } from "node:module";
import { tmpdir } from "node:os";
import { delimiter, join } from "node:path";
import { after, test } from "node:test";
import { setTimeout as sleep } from "node:timers/promises";
import { fileURLToPath } from "node:url";

const { chromium } = createRequire(new URL("../../web/", import.meta.url))("playwright-core");

const PATIENCE_MS = 60_000;
const OPCLOCK = process.env.OPCLOCK ?? fileURLToPath(new URL("../../build/opclock", import.meta.url));

const executablePath = process.env.PATH.split(delimiter)
  .flatMap((folder) => ["chromium", "chromium-browser", "google-chrome"].map((name) => join(folder, name)))
  .find(existsSync);

export const ONE_GPU = "Model One:GPU-aaaa:sm_90";
export const TWO_GPUS = `${ONE_GPU},Model Two:GPU-bbbb:sm_89`;
export const PHONE = { viewport: { width: 360, height: 740 }, hasTouch: true };

/** An export of runs on an H100 by opclock 0.1.0, less their kernels and its UUID. */
export const H100_RUNS = fileURLToPath(new URL("h100.jsonl", import.meta.url));

let browser;
let stored = 0;
const daemons = [];

after(async () => {
  await browser?.close();
  for (const daemon of daemons) await daemon.close();
});

/** `opclock serve` on a free loopback port and a folder of its own. */
class Daemon {
  folder = mkdtempSync(join(tmpdir(), "opclock-test-"));
  port = 0;

  /** With `gpus` (NAME:UUID:ARCH,...) the engine is the scripted one of tests/stand_in; without, the real one with no GPU. */
  constructor({ gpus, options = [] }) {
    this.executable = gpus ? `${OPCLOCK}_stand_in` : OPCLOCK;
    this.options = options;
    const inherited = Object.entries(process.env).filter(([name]) => !name.startsWith("OPCLOCK_"));
    this.env = {
      ...Object.fromEntries(inherited),
      CUDA_VISIBLE_DEVICES: "",
      STAND_IN_GPUS: gpus,
      STAND_IN_FLAGS: this.folder,
    };
  }

  get url() {
    return `http://127.0.0.1:${this.port}`;
  }

  async start() {
    const options = ["serve", "--port", this.port, "--data", join(this.folder, "data"), ...this.options];
    this.process = spawn(this.executable, options, { env: this.env });
    this.exited = once(this.process, "exit");
    let log = "";
    this.port = await new Promise((resolve, reject) => {
      const read = (chunk) => {
        const port = /listening on http:\/\/\S+:(\d+)\D/.exec((log += chunk))?.[1];
        if (port) resolve(port);
      };
      this.process.stdout.on("data", read);
      this.process.stderr.on("data", read);
      this.exited.then(() => reject(new Error(`the daemon did not start:\n${log}`)), reject);
    });
  }

  async kill() {
    this.process.kill("SIGKILL");
    await this.exited;
  }

  async close() {
    await this.kill();
    rmSync(this.folder, { recursive: true });
  }

  command(...words) {
    return execFileSync(this.executable, [...words, "--data", join(this.folder, "data")], {
      env: this.env,
      encoding: "utf8",
      stdio: "pipe",
    });
  }

  /** Stores a batch of ended runs, each the H100's `a / b` but for the given members, and returns their ids. */
  store(changes) {
    const [opening, first] = readFileSync(H100_RUNS, "utf8").split("\n", 2).map(JSON.parse);
    const name = (letter) => letter + String(stored).padStart(11, "0");
    const batch = name("b");
    const lines = changes.map(({ request, status = "measured", ...result }) => ({
      run: {
        ...first.run,
        seq: (stored += 1),
        id: name("r"),
        batch,
        status,
        created_at: new Date(1e12 + stored).toISOString(),
        request: { ...first.run.request, tags: [], ...request },
      },
      result: { ...first.result, notes: [], value_cases: null, ...result },
      artifacts: null,
    }));
    const file = join(this.folder, "stored.jsonl");
    writeFileSync(file, [opening, ...lines, { end: true }].map((line) => `${JSON.stringify(line)}\n`).join(""));
    this.command("import", file);
    return { batch, ids: lines.map(({ run }) => run.id) };
  }

  /** Lets the stand-in's runs that wait for this name go on, or takes down its GPU of that UUID. */
  flag(name) {
    writeFileSync(join(this.folder, name), "");
  }

  async get(path) {
    return (await fetch(`${this.url}/api/v1${path}`)).json();
  }

  async relabel(id, labels) {
    assert.ok((await fetch(`${this.url}/api/v1/runs/${id}`, { method: "PATCH", body: JSON.stringify(labels) })).ok);
  }

  async post(body, query = "") {
    return (await fetch(`${this.url}/api/v1/runs${query}`, { method: "POST", body: JSON.stringify(body) })).json();
  }
}

export async function startDaemon(settings = {}) {
  const daemon = new Daemon(settings);
  daemons.push(daemon);
  await daemon.start();
  return daemon;
}

/** Calls `make` when it is first needed, so that skipped tests start nothing. */
export function shared(make) {
  let value;
  return () => (value ??= make());
}

/** A test with a fresh page. It fails if the page throws, opens an alert, breaks its content policy or calls another host. */
export function browserTest(name, body, contextOptions = {}) {
  test(name, { skip: !executablePath && "no Chromium on PATH" }, async () => {
    browser ??= await chromium.launch({ executablePath, args: ["--disable-gpu", "--disable-quic"] });
    const context = await browser.newContext({ permissions: ["clipboard-read", "clipboard-write"], ...contextOptions });
    context.setDefaultTimeout(PATIENCE_MS);
    const page = await context.newPage();
    const problems = [];
    page.on("pageerror", (error) => problems.push(error.stack));
    page.on("dialog", (dialog) => dialog.dismiss().then(() => problems.push("an alert opened")));
    page.on("console", (message) => /Content.Security.Policy/.test(message.text()) && problems.push(message.text()));
    page.on(
      "request",
      (request) => /^https?:\/\/(?!127\.0\.0\.1:)/.test(request.url()) && problems.push(request.url()),
    );
    try {
      await body(page);
    } finally {
      await context.close();
      assert.deepEqual(problems, []);
    }
  });
}

/** Tries `check` until it stops throwing. */
export async function eventually(check) {
  for (const deadline = Date.now() + PATIENCE_MS; ; await sleep(25)) {
    try {
      return await check();
    } catch (error) {
      if (Date.now() > deadline) throw error;
    }
  }
}

/** Waits until the element's text matches a pattern or contains a string. */
export function shows(locator, expected) {
  return eventually(async () => {
    const text = await locator.innerText();
    if (expected instanceof RegExp) assert.match(text, expected);
    else assert.ok(text.includes(expected), `"${expected}" is not in:\n${text}`);
  });
}

/** Waits until what `read` gives is `expected`. */
export function becomes(read, expected) {
  return eventually(async () => assert.deepEqual(await read(), expected));
}

/** Waits until the whole element is on the screen. */
export function inView(locator) {
  const seen = (element) =>
    new Promise((resolve) =>
      new IntersectionObserver(([entry]) => resolve(entry.intersectionRatio > 0.99)).observe(element),
    );
  return becomes(() => locator.evaluate(seen), true);
}

export const region = (page, name) => page.getByRole("region", { name, exact: true });
export const button = (page, name) => page.getByRole("button", { name, exact: true });
export const link = (page, name) => page.getByRole("link", { name, exact: true });
export const field = (page, name) => page.getByLabel(name, { exact: true });

export async function choose(page, menu, item) {
  await page.locator("summary", { hasText: menu }).click();
  await page.locator(".menu[open] .menu-items").getByText(item).first().click();
}

/** Returns what an item of the "Copy as" menu puts on the clipboard. */
export async function copied(page, item) {
  await page.evaluate(() => navigator.clipboard.writeText(""));
  await choose(page, "Copy as", item);
  return eventually(
    async () => (await page.evaluate(() => navigator.clipboard.readText())) || assert.fail("nothing was copied"),
  );
}

/** Opens the workbench with a variant for each expression, of which there may be up to three. */
export async function openBench(page, daemon, ...expressions) {
  await page.goto(daemon.url);
  for (const name of [..."ABC"].slice(expressions.length).reverse())
    await button(page, `Remove variant ${name}`).click();
  for (const [index, text] of expressions.entries()) await field(page, `Expression ${"ABC"[index]}`).fill(text);
}

/** Unfolds options of the workbench, and types into them. */
export async function fillOptions(page, options) {
  for (const [name, text] of Object.entries(options)) {
    await button(page, name).click();
    await field(page, name).fill(text);
  }
}

/** Presses Run, waits until the page has taken in the answer, and returns that. */
export async function pressRun(page) {
  const [answer] = await Promise.all([page.waitForResponse(/runs\?wait=0/), button(page, "Run").click()]);
  await becomes(() => button(page, "Run").isEnabled(), true);
  return answer.json();
}

export async function signIn(page, token) {
  await field(page, "Token").fill(token);
  await button(page, "Sign in").click();
}
