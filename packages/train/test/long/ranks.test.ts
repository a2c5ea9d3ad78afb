import { readdirSync } from "node:fs";
import { tensor } from "@nodegrad/tensor";
import { describe, expect, test } from "vitest";
import { resultOf } from "../../../../test-support/child.js";
import { expectClose } from "../../../../test-support/expect.js";
import { temporaryFolder } from "../../../../test-support/folder.js";
import { resultOfRanks, runRanks, withoutMpi } from "../../../../test-support/mpi.js";

const TRAIN = new URL("../children/train.js", import.meta.url);
const onRanks = (options, ranks = 2) => resultOfRanks(ranks, TRAIN, [JSON.stringify(options)]);

describe.skipIf(withoutMpi)("under mpirun", () => {
  // The last batch has one sample, so a rank goes without.
  test.each([
    [2, {}],
    [2, { trainer: { sparse: true, accumulation: 2, replicas: 2 } }],
    [3, { trainer: { adam: true } }],
    [2, { ownData: true, fit: { shard: false } }],
  ])("%i ranks with %j agree to the bit, and match one process to rounding", async (ranks, options) => {
    const [all, [alone]] = [await onRanks(options, ranks), await resultOf(TRAIN, [JSON.stringify(options)])];
    expect(all).toEqual(Array(ranks).fill(all[0]));
    expect(all[0].samples).toBe(options.ownData ? 15 : 21);
    for (const name of ["losses", "weights"]) expectClose(tensor(all[0][name]), tensor(alone[name]));
  });

  test("a rank that dies ends the job with a message, and the last checkpoint resumes it to the same bits", async () => {
    const [folder, trainer] = [temporaryFolder(), { norm: true, adam: true }];
    const fit = { checkpoint: { folder, everySteps: 2, resume: true } };
    const { exit, stdout, stderr } = await runRanks(2, TRAIN, [JSON.stringify({ trainer, fit, count: 22, dieAt: 5 })]);
    expect([exit === 0 || exit === "hung", stdout + stderr]).toEqual([false, expect.stringMatching(/rank 1/i)]);
    expect(readdirSync(folder).sort()).toEqual(["checkpoint-000002", "checkpoint-000003"]);
    expect(await onRanks({ trainer, fit, count: 22, seeded: false })).toEqual(await onRanks({ trainer, count: 22 }));
  });

  test.each([
    [{ abortAt: 2 }, /^AbortError/],
    [{ ownData: true, badLabelOn: 1, fit: { shard: false } }, /^INDEX_OUT_OF_RANGE.* label 9/],
    [{ ownData: true }, /first batches differ.* shard: false/],
    [{ failIn: "length" }, /in step 2 of the epoch they have 21, 0 samples.* shard: false/],
    [{ failIn: "data" }, /trouble in data/],
    [{ failIn: "onStep" }, /trouble in onStep/],
    [{ failIn: "onEpoch" }, /trouble in onEpoch/],
    [{ failIn: "validation" }, /^INDEX_OUT_OF_RANGE.* label 9/],
  ])("with %j, all ranks stop together", async (options, message) => {
    const [first, second] = await onRanks(options);
    expect([first.error, second.error, first.weights]).toEqual([
      expect.stringMatching(message),
      expect.stringMatching(message),
      second.weights,
    ]);
  });
});
