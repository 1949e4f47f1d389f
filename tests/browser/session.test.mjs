// Signing in and out.
import assert from "node:assert/strict";
import {
  browserTest,
  button,
  choose,
  eventually,
  field,
  link,
  ONE_GPU,
  openBench,
  region,
  shows,
  signIn,
  startDaemon,
} from "./harness.mjs";

browserTest("a token signs in, names the author, and stops working when revoked", async (page) => {
  const daemon = await startDaemon({ gpus: ONE_GPU, options: ["--require-tokens"] });
  const token = daemon.command("token", "add", "kernels");
  await page.goto(`${daemon.url}/history`);
  await signIn(page, "wrong");
  await shows(page.getByRole("alert"), /token/i);
  await signIn(page, ` ${token.trim()} `);
  await shows(page.getByRole("main"), "No runs yet");
  assert.equal(await page.evaluate(() => document.cookie), "");

  await openBench(page, daemon, "a + b");
  await button(page, "Run").click();
  await link(page, "Details").click();
  await shows(page.locator(".byline"), "kernels");

  await choose(page, "kernels", "Sign out");
  await signIn(page, token.trim());
  await region(page, "Figures").waitFor();
  daemon.command("token", "revoke", "kernels");
  await eventually(async () => {
    await page.reload();
    await field(page, "Token").waitFor({ timeout: 2000 });
  });
});

/** Ada has a result on her bench, and a variant that she removed. */
async function adaAtWork(page) {
  const daemon = await startDaemon({ gpus: ONE_GPU, options: ["--require-tokens"] });
  const [ada, bob] = ["ada", "bob"].map((name) => daemon.command("token", "add", name).trim());
  await page.goto(daemon.url);
  await signIn(page, ada);
  await field(page, "Expression A").fill("secret(a)");
  await button(page, "Remove variant C").click();
  await button(page, "Run").click();
  await shows(region(page, "Result A"), "secret(a)");
  return { daemon, ada, bob };
}

async function holdsNoSecret(page) {
  await shows(page.getByRole("main"), "Nothing measured yet");
  assert.doesNotMatch(await page.evaluate(() => document.body.textContent + JSON.stringify(sessionStorage)), /secret/);
}

browserTest("signing out leaves nothing of the workbench to the next user", async (page) => {
  const { bob } = await adaAtWork(page);
  await choose(page, "ada", "Sign out");
  await field(page, "Token").waitFor();
  assert.doesNotMatch(await page.evaluate(() => JSON.stringify(sessionStorage)), /secret/);
  await signIn(page, bob);
  await holdsNoSecret(page);
});

browserTest("after a session has ended, the workbench is kept for its own user only", async (page) => {
  const { ada, bob } = await adaAtWork(page);
  const returnAs = async (token) => {
    await page.context().clearCookies();
    await page.reload();
    await signIn(page, token);
  };
  await returnAs(ada);
  await shows(region(page, "Result A"), "secret(a)");
  await returnAs(bob);
  await holdsNoSecret(page);
});

browserTest("a tab notices that somebody else has signed in from another", async (page) => {
  const { daemon, bob } = await adaAtWork(page);
  const other = await page.context().newPage();
  await other.goto(daemon.url);
  await choose(other, "ada", "Sign out");
  await signIn(other, bob);
  await shows(other.getByRole("banner"), "bob");
  await page.evaluate(() => dispatchEvent(new Event("focus")));
  await holdsNoSecret(page);
});
