// Rank 1 gives a buffer away while a collective of several transfers is under way, or before its turn has come.
import { world } from "@nodegrad/distributed";
import { ones } from "@nodegrad/tensor";

const job = world();
const outcomes = [];
for (const [call, dtype] of [
  ["allReduceAsync", "float32"],
  ["allReduceAsync", "float16"],
  ["broadcastAsync", "float32"],
]) {
  const tensors = [ones([3]), ones([2 ** 22], { dtype })];
  const elements = tensors[1].data();
  const pending = job[call](tensors);
  if (job.rank === 1) structuredClone(elements, { transfer: [elements.buffer] });
  outcomes.push(await pending.catch(({ code, message }) => `${code} ${message}`));
}
const after = ones([2]);
job.allReduce([after]);
const all = job.allGather([...outcomes, after.toArray()]);
if (job.rank === 0) console.log(JSON.stringify(all));
