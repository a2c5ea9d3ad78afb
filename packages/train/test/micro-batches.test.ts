import { defaultDevice } from "@nodegrad/device";
import { BatchNorm1d, crossEntropy } from "@nodegrad/layers";
import { SGD } from "@nodegrad/optimizers";
import { full, ones, parameter, tensor, zeros } from "@nodegrad/tensor";
import { Trainer } from "@nodegrad/train";
import { describe, expect, test } from "vitest";
import { expectClose, expectError } from "../../../test-support/expect.js";
import { samples, setUp, weightsOf } from "./problem.js";

describe.each(["separate", "combined"])("PopART's test 1_8 is exact with the %s accumulator", (accumulator) => {
  test.each([
    [2, false, 85],
    [1, false, 92.5],
    [2, true, 77.5],
    [1, true, 88.75],
  ])("on %i replicas, Nesterov %s", (replicas, nesterov, expected) => {
    const model = { w0: parameter(tensor(100)), w1: parameter(tensor(200)) };
    const optimizer = new SGD({
      learningRate: 0.25,
      momentum: 1,
      velocityScaling: 14.15,
      lossScaling: 0.15,
      nesterov,
      accumulator,
    });
    const loss = ({ x }) => x.add(model.w0).add(model.w1).abs().sum();
    const trainer = new Trainer({ model, optimizer, loss, accumulation: 5, replicas, gradientReduction: "sum" });
    // biome-ignore lint/suspicious/noApproximativeNumericConstant: the original's input.
    const losses = [0, 1, 2].map(() => trainer.step({ x: full([5 * replicas], 3.1415) }));
    expect([model.w0.item(), model.w1.item()]).toEqual([expected, expected + 100]);
    expect(losses[0]).toBeCloseTo(5 * replicas * 303.1415, 2);
  });
});

const BATCHES = [samples(13, 1), samples(13, 2), samples(4, 3)];

async function train(options, byFit) {
  const { model, trainer } = setUp(options);
  const steps = [];
  if (byFit) await trainer.fit(BATCHES, { onStep: ({ loss, metrics }) => steps.push([loss, metrics.error]) });
  else steps.push(...BATCHES.map((batch) => [trainer.step(batch)]));
  return { steps: tensor(steps), weights: tensor(weightsOf(model)) };
}

describe.each([false, true])("with dropout, class weights, ignored labels and sparse gradients %s", (sparse) => {
  test.each([
    { accumulation: 2 },
    { accumulation: 13 },
    { replicas: 2 },
    { accumulation: 2, replicas: 3 },
    { accumulation: 3, replicas: ["cpu", defaultDevice()] },
  ])("%j gives the uncut batch's losses, metrics and updates", async (cutting) => {
    for (const byFit of [false, true]) {
      const [whole, cut] = [await train({ sparse }, byFit), await train({ sparse, ...cutting }, byFit)];
      expectClose(cut.steps, whole.steps);
      expectClose(cut.weights, whole.weights);
    }
  });
});

test("replicas give the same bits at every run, blocking or not", async () => {
  const runs = [];
  for (const byFit of [false, false, true])
    runs.push((await train({ replicas: 3, exact: true }, byFit)).weights.toArray());
  expect(runs).toEqual(Array(3).fill(runs[0]));
});

function probe(loss, options) {
  const model = { w: parameter(zeros([])) };
  return {
    model,
    trainer: new Trainer({
      model,
      optimizer: new SGD({ learningRate: 1 }),
      loss: (batch) => loss(model.w, batch),
      ...options,
    }),
  };
}

test("uneven micro-batches are weighed by their samples", () => {
  const { model, trainer } = probe((w, { x }) => w.mul(x).mean(), { accumulation: 3 });
  trainer.step({ x: tensor([1, 2, 3, 10]) });
  expect(model.w.item()).toBe(-4);
});

test("a batch of padding only gives 0, and changes nothing", () => {
  const { model, trainer } = probe((w, { x, y }) => crossEntropy(x.mul(w), y), { accumulation: 2 });
  expect([trainer.step({ x: ones([2, 3]), y: tensor([-100n, -100n]) }), model.w.item()]).toEqual([0, 0]);
});

test("a field of another length is an error unless it is shared, and scalars and numbers are not cut", () => {
  const loss = (w, { x, scales, bias, power }) => w.mul(x).mean().mul(scales.sum()).mul(bias).mul(power);
  const batch = { scales: tensor([1, 2]), x: tensor([1, 2, 3]), bias: tensor(2), power: 5 };
  expectError(
    () => probe(loss, { replicas: 2 }).trainer.step(batch),
    "SHAPE_MISMATCH",
    /"scales" is \[2\] and "x" is \[3\].* shared option/,
  );
  const { model, trainer } = probe(loss, { replicas: 2, shared: ["scales"] });
  trainer.step(batch);
  expect(model.w.item()).toBeCloseTo(-60, 4);
});

test.each([1, 2])("a shared name that the batch lacks is an error, with an accumulation of %i", (accumulation) => {
  const loss = (w, { x, scales }) =>
    w
      .mul(x)
      .mean()
      .mul(scales?.sum() ?? 1);
  const [x, scales] = [tensor([1, 3]), tensor([1, 2])];
  const misspelt = probe(loss, { accumulation, shared: ["scale"] });
  expectError(() => misspelt.trainer.step({ x, scales }), "INVALID_ARGUMENT", /"scale", but .* "x", "scales"/);
  const optional = probe(loss, { accumulation, shared: ["scales"] });
  optional.trainer.step({ x, scales: undefined });
  expect([misspelt.model.w.item(), optional.model.w.item()]).toEqual([0, -2]);
});

test("batch norm sees one micro-batch at a time, and keeps the first replica's statistics", () => {
  const model = new BatchNorm1d(1);
  const loss = ({ x }) => model.forward(x).mean();
  new Trainer({ model, optimizer: new SGD({ learningRate: 0 }), loss, accumulation: 2, replicas: 2 }).step({
    x: tensor([1, 3, 50, 50, 10, 30, 50, 50], { shape: [8, 1] }),
  });
  expect(model.runningMean.item()).toBeCloseTo(0.9 * 0.2 + 0.1 * 20, 5);
});

test.each([{}, { accumulation: 2 }, { accumulation: 2, replicas: 2 }])(
  "with %j, a bad label or a NaN in the last sample leaves no trace in weights, statistics or the random stream",
  (cutting) => {
    const [good] = BATCHES;
    const spoilt = (field, value) => ({ ...good, [field]: lastRowSet(good[field], value) });
    const run = (interfere) => {
      const { model, trainer } = setUp({ norm: true, adam: true, exact: true, ...cutting });
      for (let step = 0; step < 2; step++) {
        interfere(trainer);
        trainer.step(good);
      }
      return weightsOf(model);
    };
    const disturbed = run((trainer) => {
      expectError(() => trainer.step(spoilt("labels", 9)), "INDEX_OUT_OF_RANGE", "label 9");
      expectError(() => trainer.step(spoilt("level", Number.NaN)), "NOT_FINITE", "the loss is NaN");
    });
    expect(disturbed).toEqual(run(() => {}));
  },
);

function lastRowSet(field, value) {
  const copy = field.clone();
  copy.slice(12, 13).assign(value);
  return copy;
}

test("a parameter that the loss does not use is not decayed, and a loss that uses none is an error", () => {
  const { model, trainer } = setUp();
  const before = model.unused.weight.item();
  trainer.step(BATCHES[0]);
  expect(model.unused.weight.item()).toBe(before);
  expectError(
    () => probe((_, { x }) => x.sum()).trainer.step({ x: ones([1]) }),
    "INVALID_ARGUMENT",
    "Is it the same model",
  );
});

test.each([
  [{ accumulation: 0 }, "accumulation must be a whole number of at least 1"],
  [{ replicas: [] }, "replicas must be a whole number of at least 1"],
  [{ replicas: 1000 }, "at most 256"],
  [{ gradientReduction: "avg" }, 'gradientReduction must be "mean" or "sum"'],
  [{ shared: "x" }, "a list of the names of fields"],
  [{ precision: "half" }, "precision must be"],
])("refuses %j", (options, message) => expectError(() => setUp(options), "INVALID_ARGUMENT", message));
