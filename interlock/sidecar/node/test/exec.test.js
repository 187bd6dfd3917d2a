// What is allowed really runs, so PATH holds only fakes, which print their arguments.

import assert from "node:assert/strict";
import { exec, execFile, execFileSync, execSync, fork, spawn, spawnSync } from "node:child_process";
import { once } from "node:events";
import { writeFileSync } from "node:fs";
import { test } from "node:test";
import { promisify } from "node:util";
import { installInterceptors } from "interlock-guard";
import { blocked, collect, engine, newFolder, preset } from "./support.js";

process.chdir((process.env.PATH = newFolder()));
for (const name of ["git", "cat", "bash"]) writeFileSync(name, '#!/bin/sh\necho "$@"\n', { mode: 0o755 });
writeFileSync("child.cjs", "console.log(process.argv.slice(2).join(' '))");

const output = async (child) => (await collect(child.stdout)).join("");
const FORMS = {
  exec: (...words) => promisify(exec)(words.join(" ")).then(({ stdout }) => stdout),
  execSync: (...words) => String(execSync(words.join(" "))),
  execFile: (file, ...args) => promisify(execFile)(file, args).then(({ stdout }) => stdout),
  execFileSync: (file, ...args) => execFileSync(file, args, { encoding: "utf8" }),
  spawn: (file, ...args) => output(spawn(file, args, { env: { ...process.env, CI: "1" } })),
  "spawn in a shell": (file, ...args) => output(spawn(file, args, { shell: true })),
  spawnSync: (file, ...args) => String(spawnSync(file, args).stdout),
};

for (const [form, run] of Object.entries(FORMS)) {
  test(`${form}: the default preset`, async (t) => {
    t.after(installInterceptors({ engine: preset }).uninstall);
    assert.equal(await run("git", "status", "--short"), "status --short\n");
    await blocked(() => run("git", "push", "--force", "origin", "main"), /git_history/);
    await blocked(() => run("cat", "../.ssh/id_rsa"));
  });

  test(`${form}: rewritten, and checked once`, async (t) => {
    let asks = 0;
    t.after(installInterceptors({ engine, approver: () => ++asks > 0 }).uninstall);
    assert.deepEqual([await run("git", "doubtful"), asks], ["doubtful\n", 1]);
    assert.equal(await run("git", "a", /^exec(Sync)?$|shell/.test(form) ? "hush" : "stale"), "a xxxx\n");
  });
}

test("quoted words and piped data are not commands, but a shell's input is", async (t) => {
  t.after(installInterceptors({ engine: preset }).uninstall);
  const input = "git push --force origin main";
  assert.equal(spawnSync("git", ["commit", "-m", `a; ${input}`], { input }).status, 0);
  await blocked(() => spawnSync("bash", { input }));
  await blocked(() => spawnSync("bash", ["-c", input]));
  await blocked(() => spawnSync("cat", ["id_rsa"], { cwd: "../.ssh" }));
});

test("fork", async (t) => {
  t.after(installInterceptors({ engine }).uninstall);
  await blocked(() => fork("child.cjs", ["forbidden"]));
  assert.equal(await output(fork("child.cjs", ["stale"], { silent: true, execArgv: ["--no-warnings"] })), "xxxx\n");
});

test("exec keeps its shape", async (t) => {
  t.after(installInterceptors({ engine }).uninstall);
  const running = promisify(exec)("git a");
  assert.ok(running.child.pid);
  assert.deepEqual(await running, { stdout: "a\n", stderr: "" });
  await assert.rejects(promisify(exec)("git b; exit 3"), { code: 3, stdout: "b\n" });
  let refusal;
  const child = exec("git forbidden", (error) => (refusal = error));
  child.stdin.end("a");
  assert.equal(child.kill(), false);
  await once(child, "close");
  assert.equal(refusal.action, "child_process.exec");
});
