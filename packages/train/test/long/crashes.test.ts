import { spawn, spawnSync } from "node:child_process";
import { once } from "node:events";
import { readdirSync } from "node:fs";
import { fileURLToPath } from "node:url";
import { expect, test } from "vitest";
import { resultOf, runNode } from "../../../../test-support/child.js";
import { temporaryFolder } from "../../../../test-support/folder.js";
import { chooser } from "../../../../test-support/random.js";

const TRAIN = new URL("../children/train.js", import.meta.url);
const trainer = { norm: true, adam: true, accumulation: 2 };

/** Kills it some milliseconds after its first step. A checkpoint follows every step, and takes most of the time. */
async function killedAfter(milliseconds, options) {
  const child = spawn(process.execPath, [fileURLToPath(TRAIN), JSON.stringify({ ...options, talk: true })]);
  child.stdout.once("data", () => setTimeout(() => child.kill("SIGKILL"), milliseconds));
  await once(child, "exit");
}

test("a run that is killed again and again, also while it writes, ends with the bits of an unbroken one", async () => {
  const [folder, { integer }] = [temporaryFolder(), chooser(0)];
  const fit = { epochs: 12, keepBest: true };
  const options = { trainer, fit: { ...fit, checkpoint: { folder, everySteps: 1, resume: true } } };
  let midWrite = 0;
  for (let kill = 0; kill < 6 || (midWrite === 0 && kill < 20); kill++) {
    await killedAfter(integer(0, 30), options);
    midWrite += Number(readdirSync(folder).some((name) => name.endsWith(".partial")));
  }
  expect(midWrite).toBeGreaterThan(0);
  expect(await resultOf(TRAIN, [JSON.stringify(options)])).toEqual(
    await resultOf(TRAIN, [JSON.stringify({ trainer, fit })]),
  );
  expect(readdirSync(folder)).toHaveLength(2);
});

test.skipIf(process.platform === "win32")(
  "a disk that takes no more gives a clear error, and costs no checkpoint",
  async () => {
    const folder = temporaryFolder();
    const optionsFor = (epochs) => JSON.stringify({ trainer, fit: { epochs, checkpoint: { folder, resume: true } } });
    await resultOf(TRAIN, [optionsFor(1)]);
    // A limit on the size of files fails a write halfway, as a full disk does, and needs no privileges.
    const limited = spawnSync(
      "sh",
      ["-c", 'ulimit -f 1 && exec "$@"', "sh", process.execPath, fileURLToPath(TRAIN), optionsFor(2)],
      { encoding: "utf8" },
    );
    expect(JSON.parse(limited.stdout)[0].error).toMatch(
      /^WRITE_FAILED save: cannot write a checkpoint into .*EFBIG.* earlier ones/,
    );
    expect(readdirSync(folder)).toEqual(["checkpoint-000001"]);
    expect(await resultOf(TRAIN, [optionsFor(2)])).toEqual(await resultOf(TRAIN, [JSON.stringify({ trainer })]));
  },
);

test.each([
  ["exit", 1, 7],
  ["exit", 2, 7],
  ["throw", 2, 1],
  ["return", 2, 0],
])("a process can %s with %i replicas at work", async (way, replicas, code) => {
  const { exit, stderr } = await runNode(new URL("../children/exit.js", import.meta.url), [way, String(replicas)]);
  expect([exit, stderr]).toEqual([code, way === "throw" ? expect.stringContaining("thrown from a timer") : ""]);
});
