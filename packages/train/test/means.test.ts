import { DataLoader } from "@nodegrad/data";
import { crossEntropy, Linear } from "@nodegrad/layers";
import { SGD } from "@nodegrad/optimizers";
import { tensor } from "@nodegrad/tensor";
import { Trainer } from "@nodegrad/train";
import { expect, test } from "vitest";

const X = [2, -1, 0.5, 3, -2, 1, 0.25];
const LABELS = [0, -100, 1, -100, -100, 0, 1];
const MASK = [1, 0, 0, 1, 1, 0, 1];
const DATA = { x: tensor(X).unsqueeze(1), y: tensor(LABELS, { dtype: "int32" }), mask: tensor(MASK) };

// The logits are [x, -x], so the loss of class 0 is log(1 + e⁻²ˣ), and that of class 1 is log(1 + e²ˣ).
const total = (values) => values.reduce((a, b) => a + b, 0);
const lossAt = (x, label) => Math.log1p(Math.exp(label === 0 ? -2 * x : 2 * x));
function crossEntropyWith(weights) {
  const counted = LABELS.flatMap((label, at) => (label < 0 ? [] : [[weights[label], lossAt(X[at], label)]]));
  return total(counted.map(([weight, loss]) => weight * loss)) / total(counted.map(([weight]) => weight));
}
const meanSquare = total(X.map((x) => x * x)) / X.length;
const maskedSquare = total(X.map((x, at) => x * x * MASK[at])) / total(MASK);
const first = (logits) => logits.select(1, 0);

const LOSSES = {
  "ignored labels": [(logits, { y }) => crossEntropy(logits, y), crossEntropyWith([1, 1])],
  "class weights": [(logits, { y }) => crossEntropy(logits, y, { weight: tensor([1, 5]) }), crossEntropyWith([1, 5])],
  "a counted and a plain mean": [
    (logits, { y }) => crossEntropy(logits, y).add(first(logits).square().mean().mul(0.5)),
    crossEntropyWith([1, 1]) + 0.5 * meanSquare,
  ],
  "a perplexity": [(logits, { y }) => crossEntropy(logits, y).exp(), Math.exp(crossEntropyWith([1, 1]))],
  "a root of a mean": [(logits) => first(logits).square().mean().sqrt(), Math.sqrt(meanSquare)],
  "a mask's own count": [(logits, { mask }) => first(logits).square().mul(mask).sum().div(mask.sum()), maskedSquare],
  "a quotient of means": [(logits, { mask }) => first(logits).square().mul(mask).mean().div(mask.mean()), maskedSquare],
  "a root of a mean of sums": [(logits) => logits.square().sum(1).mean().sqrt(), Math.sqrt(2 * meanSquare)],
  "a root of a sum for each sample": [
    (logits) => logits.square().sum().div(logits.dim(0)).sqrt(),
    Math.sqrt(2 * meanSquare),
  ],
  "a clamped count": [
    (logits, { mask }) => first(logits).square().mul(mask).sum().div(mask.sum().maximum(1)),
    maskedSquare,
  ],
};

function trainerFor(lossOf, options = {}, learningRate = 0) {
  const model = new Linear(1, 2, { bias: false });
  model.weight.assign(tensor([[1], [-1]]));
  const loss = (batch) => lossOf(model.forward(batch.x), batch);
  return { model, trainer: new Trainer({ model, optimizer: new SGD({ learningRate }), loss, ...options }) };
}

test.each(Object.keys(LOSSES))("an evaluation with %s does not depend on the batch size", async (name) => {
  const [lossOf, expected] = LOSSES[name];
  const { trainer } = trainerFor(lossOf);
  for (const batchSize of [1, 3, 7]) {
    expect((await trainer.evaluate(new DataLoader(DATA, { batchSize }))).loss).toBeCloseTo(expected, 5);
  }
});

test("an epoch's loss and its validation count labels too", async () => {
  const [lossOf, expected] = LOSSES["class weights"];
  const loader = new DataLoader(DATA, { batchSize: 2 });
  const [{ loss, validation }] = await trainerFor(lossOf).trainer.fit(loader, { validation: loader });
  expect(loss).toBeCloseTo(expected, 5);
  expect(validation.loss).toBeCloseTo(expected, 5);
});

test("micro-batches divide by the whole batch's count, also one that the loss computes itself", () => {
  const { model, trainer } = trainerFor(LOSSES["a mask's own count"][0], { accumulation: 4 }, 0.1);
  expect(trainer.step(DATA)).toBeCloseTo(maskedSquare, 5);
  // The loss is w² times the masked mean of x².
  expect(model.weight.toArray()[0][0]).toBeCloseTo(1 - 0.1 * 2 * maskedSquare, 5);
});

test.each([2, 4])(
  "a quotient of means over %i micro-batches of different sizes is the whole batch's",
  (accumulation) => {
    const relative = (logits, { x }) => first(logits).square().mean().div(x.abs().mean());
    const { model, trainer } = trainerFor(relative, { accumulation }, 0.1);
    const expected = meanSquare / (total(X.map(Math.abs)) / X.length);
    expect(trainer.step(DATA)).toBeCloseTo(expected, 5);
    expect(model.weight.toArray()[0][0]).toBeCloseTo(1 - 0.1 * 2 * expected, 5);
  },
);
