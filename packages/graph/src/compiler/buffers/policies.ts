import { topologicalOrder } from "../../ir/walk.js";
import { add } from "../../ops/elementwise/arithmetic.js";
import { cast } from "../../ops/elementwise/cast.js";
import { sum } from "../../ops/reductions/reduce.js";
import { type Placed, stageOf } from "../stage.js";
import type { BufferPolicy } from "./assign.js";
import { boundaryOf, chooseInPlaceNodes } from "./in-place.js";
import { updateRuns } from "./update-runs.js";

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

/**
 * For the CPU: the elementwise tail of each assignment runs over its target. `inStretches` takes a large update through
 * the cache a stretch at a time, and `hasPool` says that the runtime's own threads may have just run.
 */
export function writeInPlace({ inStretches = false, hasPool = false, mostNodes = MOST_NODES } = {}): BufferPolicy {
  return {
    mostNodes,
    place({ lowered: { writes, shards }, encoding, results, mustWait, read, compute }) {
      // With nothing to wait for, a target that nothing reads can be computed where it belongs.
      const reached = new Set(mustWait ? [] : topologicalOrder([...results, ...writes.map(({ value }) => value)]));
      const direct = new Set(mustWait ? [] : writes.filter(({ target }) => !reached.has(target)));
      const late = writes.filter((write) => !direct.has(write));
      const early = [...results, ...Array.from(direct, ({ value, target }) => compute(value, target).value)];
      const { fromMemory, carried } = boundaryOf(chooseInPlaceNodes(early, late), late);

      const reads = [...fromMemory.map(read), ...carried.map((value) => compute(value))];
      const fills = late.map(({ target, value }) => ({ value, buffer: read(target).buffer }));
      const { runs, rest } = inStretches
        ? updateRuns(reads, fills, encoding, hasPool && !shards)
        : { runs: undefined, rest: fills };
      return { updateRuns: runs, update: rest.length > 0 ? stageOf(readBy(rest, reads), rest, encoding) : undefined };
    },
  };
}

function readBy(fills: readonly Placed[], reads: readonly Placed[]): Placed[] {
  const boundary = new Set(reads.map(({ value }) => value));
  const roots = fills.map(({ value }) => value);
  const reached = new Set(topologicalOrder(roots, (value) => !boundary.has(value)));
  return reads.filter(({ value }) => reached.has(value));
}
