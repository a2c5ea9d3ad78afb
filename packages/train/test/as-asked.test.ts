import { BatchNorm1d, binaryCrossEntropyWithLogits, crossEntropy, Dropout, Linear, Module } from "@nodegrad/layers";
import { Adam, SGD } from "@nodegrad/optimizers";
import { ones, parameter, tensor, valueAndGrad } from "@nodegrad/tensor";
import { Trainer } from "@nodegrad/train";
import { expect, test } from "vitest";
import { expectError, expectRejection } from "../../../test-support/expect.js";

const x = tensor([
  [1, 2],
  [3, 5],
]);
const trainerFor = (model, loss, optimizer = new SGD({ learningRate: 0.1 })) => new Trainer({ model, optimizer, loss });

class Holder {
  layer = new Linear(2, 2);
}

class Hiding extends Module {
  #secret = new Linear(2, 2);
  holder = new Holder();
  head = new Linear(2, 1);
  viaPrivate(x) {
    return this.head.forward(this.#secret.forward(x));
  }
  viaHolder(x) {
    return this.head.forward(this.holder.layer.forward(x));
  }
}

test.each(["viaPrivate", "viaHolder"])("a parameter that the model hides is refused: %s", (method) => {
  const model = new Hiding();
  const loss = () => model[method](x).sum();
  expectError(() => trainerFor(model, loss).step({}), "INVALID_ARGUMENT", /Hiding.*\[2(, 2)?\].*#private/);
  expectError(() => valueAndGrad(model.parameters(), loss)(), "INVALID_ARGUMENT", "does not list");
});

test("a parameter that is in no model is refused, and those of other models are left alone", () => {
  const [model, teacher, loose] = [new Linear(2, 2), new Linear(2, 2), parameter(ones([2, 2]))];
  const viaLoose = () => model.forward(loose).sum();
  expectError(() => trainerFor(model, viaLoose).step({}), "INVALID_ARGUMENT", "does not list");
  trainerFor({ loose }, viaLoose);
  const before = teacher.weight.toArray();
  for (const loss of [
    viaLoose,
    () => teacher.forward(model.forward(x)).sum(),
    () => model.forward(teacher.weight).sum(),
  ])
    expect(trainerFor(model, loss).step({})).toBeTypeOf("number");
  expect(teacher.weight.toArray()).toEqual(before);
});

test("a plain tensor in a parameter's place in a list is refused", () => {
  const model = Object.assign(new Module(), { weights: [], bias: parameter(ones([2])) });
  model.weights.push(parameter(ones([2])));
  model.weights[0] = model.weights[0].mul(0.5);
  const step = () => trainerFor(model, () => model.weights[0].add(model.bias).sum()).step({});
  expectError(step, "INVALID_ARGUMENT", '"weights.0" is a parameter');
  model.weights[0] = parameter(ones([2]));
  expect(step()).toBe(4);
});

test("a forward pass from outside the function is refused", () => {
  const model = new Linear(2, 1);
  const outside = model.forward(x);
  expectError(() => valueAndGrad(model, () => outside.sum())(), "NOT_DIFFERENTIABLE", "forward pass inside");
});

test("an evaluation drops nothing and moves no statistics, also in modules that the model does not list", async () => {
  const [w, norm, dropout] = [parameter(ones([2])), new BatchNorm1d(2, { epsilon: 1e-12 }).freeze(), new Dropout()];
  const trainer = trainerFor({ w }, ({ x }) => dropout.forward(norm.forward(x.mul(w))).mean());
  expect((await trainer.evaluate([{ x }])).loss).toBeCloseTo(11 / 4, 5);
  expect([norm.runningMean.toArray(), norm.training]).toEqual([[0, 0], true]);
});

test("a number that changes between epochs or evaluations is followed, and within an epoch is caught", async () => {
  const [w, batches] = [parameter(ones([1])), Array(6).fill({})];
  let factor = 1;
  const trainer = trainerFor({ w }, () => w.sum().mul(factor), new SGD({ learningRate: 0 }));
  const history = await trainer.fit(batches, { epochs: 3, validation: batches, onEpoch: () => factor++ });
  expect(history.flatMap(({ loss, validation }) => [loss, validation.loss])).toEqual([1, 1, 2, 2, 3, 3]);
  expect((await trainer.evaluate(batches)).loss).toBe(4);
  await expectRejection(
    trainer.fit(batches, { onStep: ({ step }) => step === 5 && factor++ }),
    "STALE_TRACE",
    "4 has become 5",
  );
});

test("a stale number is caught within 128 steps, however long the run", () => {
  const w = parameter(ones([1]));
  let factor = 1;
  const trainer = trainerFor({ w }, () => w.sum().mul(factor));
  const steps = (count) => Array.from({ length: count }, () => trainer.step({}));
  steps(260);
  factor = 2;
  expectError(() => steps(128), "STALE_TRACE", "1 has become 2");
});

test.each([
  ["learningRate", { learningRate: (step) => step.rsqrt() }, "Infinity"],
  ["learningRate", { learningRate: (step) => step.sub(1) }, "-1"],
  ["weightDecay", { weightDecay: (step) => step.div(step) }, "NaN"],
  ["betas[1]", { betas: [0.9, (step) => step.add(1)] }, "1"],
])("a schedule of %s that leaves its range changes nothing", (name, options, value) => {
  const [w, optimizer] = [parameter(ones([1])), new Adam(options)];
  expectError(() => trainerFor({ w }, () => w.sum(), optimizer).step({}), "INVALID_ARGUMENT", `${name} gave ${value},`);
  expectError(() => optimizer.update({ w }, { w: ones([1]) }), "INVALID_ARGUMENT", `${name} gave ${value},`);
  expect([w.item(), optimizer.stepCount]).toEqual([1, 0]);
});

test("targets that are no probabilities are refused, unless their weight is 0", () => {
  const [logits, targets] = [tensor([[0, 0]]), tensor([[1, -1]])];
  expectError(() => crossEntropy(logits, targets), "INVALID_ARGUMENT", "target -1 at position 1");
  expectError(() => binaryCrossEntropyWithLogits(logits, targets), "INVALID_ARGUMENT", "target -1 at position 1");
  expect(binaryCrossEntropyWithLogits(logits, targets, { weight: tensor([1, 0]) }).item()).toBeCloseTo(Math.LN2 / 2);
});

test("a state is converted to the model's dtypes, unless it does not fit in them", () => {
  const norm = new BatchNorm1d(1);
  const half = (value) => tensor([value], { dtype: "float16" });
  norm.loadState({ weight: half(2), bias: half(-1), running_mean: half(0.5), running_var: half(4) });
  expect([norm.weight.dtype, norm.weight.item(), norm.runningVar.item()]).toEqual(["float32", 2, 4]);
  const narrow = new Linear(1, 1, { bias: false }).cast("float16");
  expectError(() => narrow.loadState({ weight: tensor([[1e6]]) }), "STATE_MISMATCH", "do not fit in float16");
});
