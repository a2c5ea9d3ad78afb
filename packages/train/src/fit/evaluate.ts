import { NodegradError } from "@nodegrad/tensor";
import type { Learner } from "../learner.js";
import { addToTally, emptyTally, joinTallies, type Tally } from "../summary.js";
import { type Batches, Pass, statesOf } from "./batches.js";
import type { FitOptions } from "./options.js";

/** With `shard`, the ranks take the batches in turn. Undefined if the signal fired on any rank. */
export async function evaluate(
  where: string,
  learner: Learner,
  batches: Batches<unknown>,
  { shard = true, signal }: Pick<FitOptions, "shard" | "signal">,
): Promise<Tally | undefined> {
  const { ranks } = learner;
  if (shard && ranks.size > 1) await statesOf(batches, ranks, true);
  const all = await ranks.fromAll(async () => {
    const [pass, tally] = [new Pass(batches, signal), emptyTally()];
    try {
      for (let index = 0, batch = await pass.next(); batch; index++, batch = await pass.next()) {
        if (!shard || index % ranks.size === ranks.rank) addToTally(tally, await learner.measure(batch.data));
      }
    } finally {
      await pass.close();
    }
    return { tally, isAborted: signal?.aborted ?? false };
  });
  if (all.some(({ isAborted }) => isAborted)) return undefined;
  const joined = joinTallies(all.map((each) => each.tally));
  if (joined.sums.length === 0)
    throw new NodegradError("INVALID_ARGUMENT", where, "the data to evaluate on gave no batches.");
  return joined;
}
