import { execFileSync, spawn } from "node:child_process";
import { randomUUID } from "node:crypto";
import { once } from "node:events";
import {
  chmodSync,
  lstatSync,
  mkdirSync,
  readdirSync,
  statSync,
  symlinkSync,
  utimesSync,
  writeFileSync,
} from "node:fs";
import { readFile } from "node:fs/promises";
import { join, relative } from "node:path";
import { fileURLToPath } from "node:url";
import { describe, expect, onTestFinished, test } from "vitest";
import { beforeEachChange, contentsOf } from "../../../test-support/files.js";
import { temporaryFolder } from "../../../test-support/folder.js";
import { whileUnchanged, writeAtomically } from "../dist/internal.js";

const write = (path, text, times = 1) => writeAtomically("test", path, Array(times).fill(Buffer.from(text)));

test("a write that fails does not hold up the next, and the longest name can be written", async () => {
  const [folder, name] = [temporaryFolder(), "é".repeat(127)];
  const results = await Promise.allSettled([
    writeAtomically("test", join(folder, name), [7]),
    write(join(folder, name), "ok"),
  ]);
  expect([results[0].reason.code, contentsOf(folder)]).toEqual(["WRITE_FAILED", { [name]: "ok" }]);
});

test.each(["EPERM", "EBUSY", "EACCES"])("a rename outlasts a passing %s", async (code) => {
  const folder = temporaryFolder();
  let refusals = 2;
  const refuse = (call) => {
    if (call === "rename" && refusals-- > 0) throw Object.assign(new Error(code), { code });
  };
  await beforeEachChange(refuse, () => write(join(folder, "a"), "new"));
  expect([refusals, contentsOf(folder)]).toEqual([-1, { a: "new" }]);
});

test("a partial file stays while its writer lives, and goes with the next write after that", async () => {
  const folder = temporaryFolder();
  const child = spawn(process.execPath, [
    fileURLToPath(new URL("children/write.js", import.meta.url)),
    join(folder, "a"),
  ]);
  onTestFinished(() => child.kill("SIGKILL"));
  await once(child.stdout, "data");
  await write(join(folder, "a"), "whole");
  expect(Object.values(contentsOf(folder))).toEqual(["whole", "half"]);
  child.kill("SIGKILL");
  await once(child, "exit");
  await write(join(folder, "b"), "other");
  expect(contentsOf(folder)).toEqual({ a: "whole", b: "other" });
});

test("another machine's partial file goes after a day, and another program's never", async () => {
  const folder = temporaryFolder();
  const [fresh, old] = [0, 1].map(() => `a.00000000-999999999-${randomUUID()}.partial`);
  const others = ["a.partial", `film.${randomUUID()}.partial`];
  for (const name of [fresh, old, ...others, `a.${randomUUID()}.partial`]) writeFileSync(join(folder, name), "");
  for (const name of [old, ...others]) utimesSync(join(folder, name), 0, 0);
  await write(join(folder, "a"), "");
  expect(readdirSync(folder).sort()).toEqual(["a", fresh, ...others]);
});

test("files that belong together are read again if they were replaced in between", async () => {
  const [first, second] = ["a", "b"].map((name) => join(temporaryFolder(), name));
  const writeBoth = (text) => Promise.all([write(first, text), write(second, text)]);
  await writeBoth("old");
  const both = await whileUnchanged("test", [first], async () => {
    const text = await readFile(first, "utf8");
    if (text === "old") await writeBoth("new");
    return [text, await readFile(second, "utf8")];
  });
  expect(both).toEqual(["new", "new"]);
});

describe.skipIf(process.platform === "win32")("with links and modes", () => {
  test("writes land in the order of the calls, however the path is spelt", async () => {
    const folder = temporaryFolder();
    const path = join(folder, "real", "new", "a");
    mkdirSync(join(folder, "real"));
    symlinkSync("real", join(folder, "alias"));
    symlinkSync(join("alias", "new", "a"), join(folder, "latest"));
    const spellings = [path, relative(".", path), join(folder, "alias", "new", "a"), join(folder, "latest")];
    await Promise.all(spellings.map((spelling, index) => write(spelling, String(index), 1 + 40 * (3 - index))));
    expect(contentsOf(join(folder, "real"))).toEqual({ "new/a": "3" });
    expect(lstatSync(join(folder, "latest")).isSymbolicLink()).toBe(true);
  });

  test.each([0o600, 0o664])("a file keeps its mode %i, and is never more open while it is written", async (mode) => {
    const folder = temporaryFolder();
    const path = join(folder, "a");
    writeFileSync(path, "old");
    chmodSync(path, mode);
    function* pieces() {
      for (const name of readdirSync(folder)) expect(statSync(join(folder, name)).mode & 0o777 & ~mode).toBe(0);
      yield Buffer.from("new");
    }
    await writeAtomically("test", path, pieces());
    expect([statSync(path).mode & 0o777, contentsOf(folder)]).toEqual([mode, { a: "new" }]);
  });

  test("a named pipe is written into, and not replaced", async () => {
    const path = join(temporaryFolder(), "pipe");
    execFileSync("mkfifo", [path]);
    const [text] = await Promise.all([readFile(path, "utf8"), write(path, "through")]);
    expect([text, statSync(path).isFIFO()]).toEqual(["through", true]);
  });
});
