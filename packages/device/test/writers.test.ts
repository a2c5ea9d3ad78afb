import { spawn } from "node:child_process";
import { once } from "node:events";
import { readdirSync, rmSync, symlinkSync } from "node:fs";
import { join } from "node:path";
import { setImmediate } from "node:timers/promises";
import { fileURLToPath } from "node:url";
import { Worker } from "node:worker_threads";
import { FolderLock, whileLocked } from "@nodegrad/device/internal";
import { expect, onTestFinished, test } from "vitest";
import { expectError } from "../../../test-support/expect.js";
import { temporaryFolder } from "../../../test-support/folder.js";

const HOLDER = fileURLToPath(new URL("children/hold-folder.js", import.meta.url));
const expectBusy = (action) => expectError(action, "BUSY", "another run is writing to");

test.each(["process", "thread"])("a folder's lock keeps others out until its %s is killed", async (kind) => {
  const [folder, alias] = [temporaryFolder(), join(temporaryFolder(), "alias")];
  symlinkSync(folder, alias, "junction");
  const holder =
    kind === "process"
      ? spawn(process.execPath, [HOLDER, folder])
      : new Worker(HOLDER, { argv: [folder], stdout: true });
  const kill = () => void (kind === "process" ? holder.kill("SIGKILL") : holder.terminate());
  onTestFinished(kill);
  await once(holder.stdout, "data");
  expectBusy(() => new FolderLock("test", alias));
  kill();
  await once(holder, "exit");
  const lock = new FolderLock("test", alias);
  expectBusy(() => new FolderLock("test", folder));
  lock.release();
  expect(readdirSync(folder)).toEqual([]);
});

test.skipIf(process.platform === "win32")(
  "a writer whose folder was deleted does not join the new one's writer",
  () => {
    const folder = temporaryFolder();
    const first = new FolderLock("test", folder);
    rmSync(folder, { recursive: true });
    const second = new FolderLock("test", folder);
    expectBusy(() => first.renew());
    second.release();
    expect([first.renew(), first.renew()]).toEqual([true, false]);
    first.release();
  },
);

test("those that wait for a lock file take turns, and leave no file", async () => {
  const [folder, events] = [temporaryFolder(), []];
  const work = async () => {
    events.push("in");
    await setImmediate();
    events.push("out");
  };
  await Promise.all([1, 2, 3].map(() => whileLocked(join(folder, "lock"), work)));
  expect([events.join(" "), readdirSync(folder)]).toEqual(["in out in out in out", []]);
});
