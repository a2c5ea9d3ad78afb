import { PLAIN_CPU, planComputation } from "@nodegrad/graph/compiler";
import { fingerprint, topologicalOrder } from "@nodegrad/graph/internal";
import { Adam, AdamW, cosineSchedule, GradientAccumulator, RMSprop, SGD } from "@nodegrad/optimizers";
import { ones, SelectedRows } from "@nodegrad/tensor";
import { asOneGraph } from "@nodegrad/tensor/internal";
import { expect, test } from "vitest";
import { shareCommonNodes } from "../../graph/dist/compiler/passes/simplify.js";

const [HEIGHT, WIDTH] = [50, 4];
const table = () => ones([HEIGHT, WIDTH], { device: "cpu" });
const isTall = ({ shape }) => shape[0] === HEIGHT;

/** Of an action on the CPU: its ops, those that are as large as a table, and its buffers of that size. */
function costOf(action) {
  let cost: unknown;
  asOneGraph("test", (trace) => {
    action();
    const targets = [...trace.written].filter(({ isTraced }) => !isTraced);
    const roots = shareCommonNodes(trace.finish([], targets));
    const writes = targets.map((_, index) => ({ target: roots[2 * index], value: roots[2 * index + 1] }));
    const { inputs } = fingerprint(roots);
    const { buffers } = planComputation({ inputs, outputs: [], writes }, PLAIN_CPU);
    const temporaries = buffers.filter(({ role }) => role === "temporary");
    const ops = topologicalOrder(roots).filter((node) => node.inputs.length > 0);
    const passes = ops.filter(isTall).map(({ op }) => op.name);
    cost = { ops: ops.length, passes, buffers: temporaries.filter(isTall).length };
  });
  return cost;
}

const learningRate = cosineSchedule({ start: 0.1, steps: 10 });
const sgd = (options) => new SGD({ learningRate, ...options });

const CASES = [
  [() => sgd(), 2],
  [() => sgd({ lossScaling: 8, clipNorm: 1, dampening: 0.1 }), 2],
  [() => sgd({ weightDecay: 0.1 }), 3],
  [() => sgd({ momentum: 0.9 }), 4],
  [() => sgd({ momentum: 0.9, accumulator: "combined" }), 4],
  [() => sgd({ momentum: 0.9, lossScaling: 8, velocityScaling: 2, dampening: 0.1 }), 5],
  [() => sgd({ momentum: 0.9, weightDecay: 0.1 }), 6],
  [() => sgd({ momentum: 0.9, nesterov: true }), 6],
  [() => new RMSprop(), 9],
  [() => new Adam({ lossScaling: 8 }), 12],
  [() => new AdamW({ learningRate }), 13],
];

test.each(CASES)("an update makes few passes, in place, and each parameter adds no scalar op: %#", (make, passes) => {
  const [one, two] = [["a"], ["a", "b"]].map((paths) => {
    const [model, grads] = [0, 1].map(() => new Map(paths.map((path) => [path, table()])));
    const optimizer = make();
    return { ...costOf(() => optimizer.update(model, grads, { scaled: true })), optimizer };
  });
  const isClipped = one.optimizer.state().values.options.clipNorm !== null;
  expect(one.passes.filter((name) => name !== "rowSquares").length).toBe(passes);
  expect(one.buffers).toBe(0);
  // A norm is the squares of the rows, their sum, its reshape, and one term of the total.
  expect(two.ops - one.ops).toBe(passes + (isClipped ? 4 : 0));
});

test.each([
  ["separate", 5, 0],
  // Nothing orders the velocity's two readers, so the step is set aside in scratch memory before it decays.
  ["combined", 3, 1],
])("accumulating is one pass for each gradient: %s", (accumulator, applying, buffers) => {
  const sums = new GradientAccumulator({ a: table() }, sgd({ momentum: 0.9, accumulator }), { reduction: "sum" });
  const grads = { a: table() };
  expect(costOf(() => sums.add(grads))).toMatchObject({ passes: ["add"], buffers: 0 });
  expect(costOf(() => sums.apply())).toMatchObject({ passes: { length: applying }, buffers });
});

test.each([
  [() => sgd({ clipNorm: 1 }), 1],
  [() => sgd({ momentum: 0.9, weightDecay: 0.1, lazy: true }), 2],
  [() => new Adam({ lazy: true }), 3],
])("a sparse update only writes rows into tables, in place: %#", (make, tables) => {
  const [model, optimizer] = [{ a: table() }, make()];
  const a = new SelectedRows({ rows: [7, 3, 7], height: HEIGHT, value: ones([3, WIDTH], { device: "cpu" }) });
  const cost = { passes: Array(tables).fill("writeRows"), buffers: 0 };
  expect(costOf(() => optimizer.update(model, { a }))).toMatchObject(cost);
});
