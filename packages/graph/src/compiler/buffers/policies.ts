import { topologicalOrder } from "../../ir/walk.js";
import { add } from "../../ops/elementwise/arithmetic.js";
import { cast } from "../../ops/elementwise/cast.js";
import { sum } from "../../ops/reductions/reduce.js";
import type { BufferPolicy } from "./assign.js";
import { boundaryOf, chooseInPlaceNodes } from "./in-place.js";
import { updateStages } from "./update-stages.js";

/** For a GPU, where a kernel may not write the buffer that it reads, and where every fetch has a cost. */
export const exchangeBuffers: BufferPolicy = {
  summarize: (invalid) => invalid.map((flags) => sum(cast(flags, "float32"))).reduce((a, b) => add(a, b)),
  place: ({ lowered, read, compute }) => ({
    exchanges: lowered.writes.map(({ target, value }) => ({
      input: read(target).buffer,
      buffer: compute(value).buffer,
    })),
  }),
};

/** Up to here, the runtime loads a graph in about the same time for each node. */
const MOST_NODES = 4096;

/** For the CPU: the elementwise tail of each assignment runs over its target. */
export function writeInPlace(mostNodes = MOST_NODES): BufferPolicy {
  return {
    mostNodes,
    place({ lowered: { writes }, encoding, results, mustWait, read, compute }) {
      // With nothing to wait for, a target that nothing reads can be computed where it belongs.
      const reached = new Set(mustWait ? [] : topologicalOrder([...results, ...writes.map(({ value }) => value)]));
      const direct = new Set(mustWait ? [] : writes.filter(({ target }) => !reached.has(target)));
      const late = writes.filter((write) => !direct.has(write));
      const early = [...results, ...Array.from(direct, ({ value, target }) => compute(value, target).value)];
      const { fromMemory, carried } = boundaryOf(chooseInPlaceNodes(early, late), late);

      const reads = [...fromMemory.map(read), ...carried.map((value) => compute(value))];
      const fills = late.map(({ target, value }) => ({ value, buffer: read(target).buffer }));
      return { update: updateStages(reads, fills, encoding) };
    },
  };
}
