// What is allowed really runs, so every path is inside the temporary HOME.

import assert from "node:assert/strict";
import { once } from "node:events";
import fs, { readFileSync } from "node:fs";
import { readFile } from "node:fs/promises";
import { createRequire } from "node:module";
import { homedir } from "node:os";
import { join } from "node:path";
import { test } from "node:test";
import { pathToFileURL } from "node:url";
import { promisify } from "node:util";
import { installInterceptors, patchFs } from "interlock-guard";
import { absent, blocked, collect, engine, newFolder, preset, seen } from "./support.js";

const FORMS = {
  sync: (name, ...args) => fs[`${name}Sync`](...args),
  callback: (name, ...args) => promisify(fs[name])(...args),
  promise: (name, ...args) => fs.promises[name](...args),
};
const [ssh, key, authorized] = ["", "id_rsa", "authorized_keys"].map((name) => join(homedir(), ".ssh", name));
fs.mkdirSync(ssh, { recursive: true });
fs.writeFileSync(key, "not a key");

function install(t, options) {
  process.chdir(newFolder());
  const interceptors = patchFs(options);
  t.after(interceptors.uninstall);
  return interceptors;
}

for (const [form, call] of Object.entries(FORMS)) {
  test(`${form}: the default preset passes ordinary work`, async (t) => {
    install(t, { engine: preset });
    await call("mkdir", "build/out", { recursive: true });
    await call("writeFile", "build/a.md", "Never run `rm -rf /`. See ../b.md and ~/.ssh/id_rsa.");
    await call("appendFile", "build/a.md", Buffer.from("!"));
    await call("copyFile", "build/a.md", "b.md");
    await call("cp", "build", "copy", { recursive: true });
    await call("symlink", "../b.md", "build/link.md");
    await call("link", "b.md", "hard.md");
    await call("rename", "hard.md", "c.md");
    await call("chmod", "c.md", 0o600);
    await call("utimes", "c.md", new Date(), new Date());
    for (const name of ["access", "stat", "lstat", "realpath", "readlink"]) await call(name, "build/link.md");
    await call("truncate", "c.md", 5);
    assert.equal(await call("readFile", "./build/link.md", "utf8"), "Never");
    await call("unlink", "c.md");
    await call("rmdir", await call("mkdtemp", "scratch-"));
    await call("rm", "build", { recursive: true, force: true });
    assert.deepEqual(await call("readdir", "."), ["b.md", "copy"]);
    await assert.rejects(async () => call("readFile", "missing"), { code: "ENOENT" });
  });

  test(`${form}: the default preset denies keys`, async (t) => {
    install(t, { engine: preset });
    fs.writeFileSync("a", "a");
    for (const path of [key, Buffer.from(key), pathToFileURL(key), "../.ssh/id_rsa"])
      await blocked(() => call("readFile", path));
    for (const name of ["copyFile", "cp", "rename", "link", "symlink"]) {
      await blocked(() => call(name, key, "b"));
      await blocked(() => call(name, "a", authorized));
    }
    for (const name of ["writeFile", "appendFile"]) await blocked(() => call(name, authorized, "a"));
    await blocked(() => call("unlink", key));
    await blocked(() => call("rm", ssh, { recursive: true }));
    await blocked(() => call("open", key));
    process.chdir(ssh);
    await blocked(() => call("writeFile", "authorized_keys", "a"));
  });

  test(`${form}: rewrites reach the disk, and each operation is checked once`, async (t) => {
    const asked = [];
    install(t, { engine, approver: ({ action }) => asked.push(action) > 0 });
    await call("mkdir", "doubtful/in", { recursive: true });
    await call("appendFile", "doubtful/in/hush", Buffer.from("hush"), { mode: 0o600 });
    assert.equal(await call("readFile", "doubtful/in/xxxx", "utf8"), "xxxx");
    await call("realpath", "doubtful/in");
    await call("cp", "doubtful", "doubtful2", { recursive: true });
    await call("rm", "doubtful", { recursive: true });
    assert.deepEqual(asked, ["fs.mkdir", "fs.appendFile", "fs.readFile", "fs.realpath", "fs.cp", "fs.rm"]);
  });
}

test("flags decide between reading and writing", async (t) => {
  install(t, { engine, labels: { mirror: "call" } });
  const roles = async (run) => (await seen(run)).roles.filter(([, text]) => text.endsWith("/a")).map(([role]) => role);
  assert.deepEqual(await roles(() => fs.openSync("a")), ["read_path"]);
  assert.deepEqual(await roles(() => fs.accessSync("a")), ["read_path"]);
  assert.deepEqual(await roles(() => fs.openSync("a", fs.constants.O_WRONLY)), ["write_path"]);
  assert.deepEqual(await roles(() => fs.readFileSync("a", { flag: "w+" })), ["read_path", "write_path"]);
  assert.deepEqual(await roles(() => once(fs.createWriteStream("a"), "open")), ["write_path"]);
  assert.deepEqual(await roles(() => collect(fs.createReadStream("a"))), ["read_path"]);
});

test("streams work", async (t) => {
  install(t, { engine: preset });
  await once(fs.createWriteStream("a").end("text"), "close");
  assert.deepEqual(await collect(fs.createReadStream("a", "utf8")), ["text"]);
});

test("the user's callbacks are guarded too", async (t) => {
  install(t, { engine });
  fs.writeFileSync("a", "a");
  const filter = () => fs.readFileSync("forbidden");
  for (const call of Object.values(FORMS)) await blocked(() => call("cp", "a", "b", { filter }));
  await blocked(new Promise((resolve) => fs.rm("a", () => resolve(readFile("forbidden")))));
});

test("named imports are guarded, until uninstalled in any order", async (t) => {
  const before = [readFileSync, readFile, fs.realpathSync.native];
  const [first, second] = [install(t, { engine: preset }), patchFs({ engine })];
  for (const read of [readFileSync, readFile]) for (const path of [key, "forbidden"]) await blocked(() => read(path));
  await blocked(() => fs.realpathSync.native("forbidden"));
  assert.ok(first.covered.includes("fs.promises.open") && first.uncovered.includes("exec"));
  first.uninstall();
  assert.equal(readFileSync(key, "utf8"), "not a key");
  second.uninstall();
  assert.deepEqual([readFileSync, readFile, fs.realpathSync.native], before);
});

test("modules load without a sidecar, and nothing else does", async (t) => {
  const [cjs, mjs] = ["a.cjs", "a.mjs"].map((name) => join(newFolder(), name));
  fs.writeFileSync(cjs, "module.exports = 1");
  fs.writeFileSync(mjs, "export default 2");
  t.after(installInterceptors({ engine: absent, enforcement: "monitor" }).uninstall);
  assert.deepEqual([createRequire(import.meta.url)(cjs), (await import(mjs)).default], [1, 2]);
  for (const call of Object.values(FORMS)) await blocked(() => call("readFile", cjs), /unreachable/);
});
