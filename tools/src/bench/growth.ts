// How compilation grows with a model's depth, and a step with its batch; and what new lengths cost.
import { configureExecution } from "@nodegrad/tensor/internal";
import { figure, spread, table } from "./report.js";
import { median, medianMilliseconds } from "./timing.js";
import { type Batch, batchFor, STACKS, setUp, stepOf, WORKLOADS, type Workload } from "./workloads.js";

const FACTOR = 10;
const DEPTHS = [4, 20];
const NEW_LENGTHS = 40;

/**
 * A step that is traced, planned and loaded anew, less the next one. The Trainer has its memory by then: the time to get
 * gigabytes from the system is no part of compiling, and on a virtual machine it is far from linear.
 */
function compileTimer(workload: Workload): () => number {
  const { trainer, batch } = setUp(workload);
  trainer.step(batch);
  let round = 0;
  return () => {
    configureExecution();
    // A batch with a new field has a new trace.
    const unseen = { ...batch, [`round ${round++}`]: batch.y };
    const [first, second] = [0, 1].map(() => {
      const start = performance.now();
      trainer.step(unseen);
      return performance.now() - start;
    });
    return first - second;
  };
}

/** Steps at the `timed` lengths, by a new Trainer that has only stepped at those `seen`. */
function passMilliseconds(workload: Workload, seen: readonly number[], timed: readonly number[]): number {
  configureExecution();
  const { trainer } = setUp(workload);
  const batchAt = (length: number): Batch => batchFor({ ...workload, shape: workload.shape.with(1, length) });
  for (const length of seen) trainer.step(batchAt(length));
  const batches = timed.map(batchAt);
  const start = performance.now();
  for (const batch of batches) trainer.step(batch);
  return performance.now() - start;
}

function compared(small: () => number, large: () => number, rounds: number): string[] {
  // Once unmeasured, so that what a process does only once does not flatter the ratio.
  small();
  const pairs = Array.from({ length: rounds }, () => [small(), large()]);
  return [...[0, 1].map((at) => figure(median(pairs.map((pair) => pair[at])))), spread(pairs.map(([a, b]) => b / a))];
}

export function printGrowth(names: readonly string[], rounds: number): void {
  const depthRow = table(
    "compilation",
    "blocks",
    "ms for those",
    `ms for ${FACTOR} times as many`,
    "ratio of the times",
  );
  for (const name of names.filter((each) => Object.hasOwn(STACKS, each))) {
    const timer = (depth: number): (() => number) => compileTimer(STACKS[name](depth));
    for (const depth of DEPTHS) depthRow(name, `${depth}`, ...compared(timer(depth), timer(FACTOR * depth), rounds));
  }
  const lengthRow = table("lengths", "ms at their mean length", `ms for ${NEW_LENGTHS} new ones`, "ratio of the times");
  for (const name of names.filter((each) => WORKLOADS[each].labelled === "token")) {
    const lengths = Array.from({ length: NEW_LENGTHS }, (_, index) => 10 + 2 * index);
    const mean = lengths.map(() => lengths.reduce((a, b) => a + b) / NEW_LENGTHS);
    const timer = (seen: readonly number[], timed: readonly number[]) => (): number =>
      passMilliseconds(WORKLOADS[name], seen, timed);
    lengthRow(name, ...compared(timer(mean.slice(0, 2), mean), timer([8, 9], lengths), rounds));
  }
  const batchRow = table("step", "batch", "ms at that", `ms at ${FACTOR} times that`, "ratio of the times");
  for (const name of names) {
    const { shape } = WORKLOADS[name];
    const timer = (samples: number): (() => number) => {
      const step = stepOf({ ...WORKLOADS[name], shape: shape.with(0, samples) });
      step();
      return () => medianMilliseconds(step, 0.5, 2);
    };
    batchRow(name, `${shape[0]}`, ...compared(timer(shape[0]), timer(FACTOR * shape[0]), rounds));
  }
}
