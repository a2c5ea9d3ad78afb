import { inspect } from "node:util";
import { defaultDevice } from "@nodegrad/device";
import {
  BatchNorm1d,
  Conv1d,
  crossEntropy,
  dropout,
  Embedding,
  Linear,
  LSTM,
  Module,
  Sequential,
  TransformerBlock,
} from "@nodegrad/layers";
import { AdamW, SGD } from "@nodegrad/optimizers";
import { arange, compile, formatGraph, manualSeed, ones, rand, randn, tensor, valueAndGrad } from "@nodegrad/tensor";
import { cacheStatistics, configureExecution } from "@nodegrad/tensor/internal";
import { Trainer } from "@nodegrad/train";
import { expect, onTestFinished, test } from "vitest";
import { expectClose, expectError } from "../../../test-support/expect.js";
import { temporaryFolder } from "../../../test-support/folder.js";

function compilationsDuring(action) {
  const before = cacheStatistics().compilations;
  action();
  return cacheStatistics().compilations - before;
}

class Language extends Module {
  positions = new Embedding(12, 8);
  block = new TransformerBlock(8, 2, { feedForward: 16, dropout: 0.1, causal: true });
  head = new Linear(8, 50);

  constructor(sparse) {
    super();
    this.tokens = new Embedding(50, 8, { sparse });
  }

  loss({ ids, labels }) {
    const x = this.tokens.forward(ids).add(this.positions.weight.narrow(0, 0, ids.dim(1)));
    const logits = this.head.forward(this.block.forward(x, { keyIsPadding: ids.equal(0) }));
    return crossEntropy(logits.range(1, { end: -1 }).reshape([-1, 50]), labels.flatten());
  }
}

function batchOf(samples, length) {
  const ids = rand([samples, length]).mul(50).cast("int32");
  return { ids, labels: ids.range(1, { start: 1 }) };
}

function setUp({ sparse = false, ...options } = {}) {
  manualSeed(0);
  const model = new Language(sparse);
  const optimizer = new SGD({ learningRate: 0.1, clipNorm: 1, lazy: sparse });
  return {
    model,
    optimizer,
    trainer: new Trainer({ model, optimizer, loss: (batch) => model.loss(batch), ...options }),
  };
}

test.each([
  ["a whole step", {}, {}],
  ["a step in segments", {}, { mostNodes: 60 }],
  ["a step on the standard ops", {}, { tuned: false }],
  ["micro-batches with sparse gradients", { accumulation: 2, sparse: true }, {}],
])("after two lengths, %s takes any other without compiling, and gives the same numbers", (_, options, settings) => {
  configureExecution(settings);
  onTestFinished(() => configureExecution());
  const batches = [5, 7, 3, 11].map((length) => batchOf(4, length));
  const { model, trainer } = setUp(options);
  const losses = batches.slice(0, 2).map((batch) => trainer.step(batch));
  // A GPU copies out each micro-batch by an eager op: here for two lengths of two fields.
  const copies = options.accumulation && defaultDevice().kind !== "cpu" ? 4 : 0;
  expect(compilationsDuring(() => losses.push(...batches.slice(2).map((batch) => trainer.step(batch))))).toBe(copies);

  // Outside `compile`, every trace has numbers for its sizes.
  const plain = setUp(options);
  const expected = batches.map((batch) => {
    const { value, grads } = valueAndGrad(plain.model, () => plain.model.loss(batch), { sparse: true })();
    plain.optimizer.update(plain.model, grads);
    return value.item();
  });
  expectClose(tensor(losses), tensor(expected), 1e-4);
  for (const [path, weight] of model.parameters()) expectClose(weight, plain.model.parameters().get(path), 1e-4);
});

test("the batch can be symbolic too, a length may fill its table, and one beyond it is refused with its number", () => {
  const { trainer } = setUp();
  const batches = [
    [4, 5],
    [3, 6],
    [2, 9],
    [5, 4],
  ].map((sizes) => batchOf(...sizes));
  for (const batch of batches.slice(0, 2)) trainer.step(batch);
  expect(trainer.step(batchOf(4, 12))).toBeGreaterThan(0);
  expectError(() => trainer.step(batchOf(4, 13)), "INDEX_OUT_OF_RANGE", "13 entries from 0");
  expect(compilationsDuring(() => batches.slice(2).map((batch) => trainer.step(batch)))).toBe(0);
});

test.each([
  ["shape", (x) => x.sum(1).div(x.shape[1])],
  ["size", (x) => x.sum(1).mul(2).div(x.size)],
  ["arithmetic on a size", (x) => x.sum(1).mul(1 / x.dim(1))],
  ["a branch", (x) => (x.shape[1] > 4 ? x.mean(1) : x.sum(1).div(x.dim(1)))],
  ["a literal size", (x) => x.mean(1).mul(x.reshape([2, Number(x.dim(1))]).max())],
])("code that reads a number gets the true one: %s", (_, fn) => {
  const compiled = compile(fn);
  for (const length of [2, 3, 5, 4, 7]) expect(compiled(ones([2, length])).toArray()).toEqual([1, 1]);
});

test("reading one axis leaves the others symbolic", () => {
  const compiled = compile((x) => x.sum(0).div(x.shape[1]));
  const inputs = [2, 3, 4, 5].map((rows) => ones([rows, 1 + 1]));
  for (const x of inputs.slice(0, 2)) compiled(x);
  expect(compilationsDuring(() => expect(inputs.slice(2).map((x) => compiled(x).toArray()[0])).toEqual([2, 2.5]))).toBe(
    0,
  );
});

test("a decision about a size holds only where it is true", () => {
  const compiled = compile((x) => ({ head: x.range(0, { end: 4 }), rest: x.range(0, { start: 3 }), size: x.dim(0) }));
  const ranged = compile((x) => [x.range(0, { end: 4 }), x.range(0, { start: 3 })]);
  for (const length of [6, 5, 9, 4, 3, 2, 1, 0, 8]) {
    const all = Array.from({ length }, (_, index) => index);
    expect(ranged(arange(length)).map((part) => part.toArray())).toEqual([all.slice(0, 4), all.slice(3)]);
    expect(compiled(arange(length)).size).toBe(length);
  }
});

test("an argument may give its size alone, as to a generator's noise", () => {
  const count = compile((sized, longer) => [arange(sized.dim(0)).sum(), longer.mean()]);
  for (const n of [3, 4, 6])
    expect(count(ones([n]), ones([n + 1])).map((x) => x.item())).toEqual([(n * (n - 1)) / 2, 1]);

  const model = new Linear(1, 1, { bias: false });
  model.weight.assign(2);
  const loss = ({ real }) =>
    model
      .forward(ones([real.dim(0), real.dim(1), 1]))
      .sum([1, 2])
      .mean();
  for (const accumulation of [1, 2]) {
    const trainer = new Trainer({ model, optimizer: new SGD({ learningRate: 0 }), loss, accumulation });
    expect([4, 6, 8].map((n) => trainer.step({ real: ones([n, n + 1]) }))).toEqual([10, 14, 18]);
  }
});

test("a size that does not fit a narrow integer is refused, as its number is", () => {
  const compiled = compile((x) => x.cast("uint8").less(x.dim(0)).all());
  for (const length of [3, 4, 255]) expect(compiled(ones([length])).item()).toBe(1);
  expectError(() => compiled(ones([256])), "DTYPE_MISMATCH", "256");
});

test("a shape that outlives its trace refuses to give a size that varies", () => {
  const kept = [];
  const compiled = compile((x) => {
    kept.push(x.shape);
    return x.neg();
  });
  for (const length of [3, 4, 5]) compiled(ones([length, 2]));
  expect(kept.at(-1)[1]).toBe(2);
  expectError(() => kept.at(-1)[0], "TRACED_VALUE", "differs from call to call");
});

test("a shape prints as numbers", () => {
  const compiled = compile((x) => [x.neg(), inspect(x.shape)]);
  for (const length of [3, 4]) expect(compiled(ones([length, 2]))[1]).toBe(`[ ${length}, 2 ]`);
});

test("a convolution that does not train takes any length without compiling", () => {
  const layer = new Conv1d(1, 2, 3, { stride: 2 });
  const [compiled, x] = [compile((signal) => layer.forward(signal)), randn([2, 1, 9])];
  const expected = layer.forward(x);
  for (const length of [4, 6]) compiled(ones([2, 1, length]));
  expect(compilationsDuring(() => expectClose(compiled(x), expected))).toBe(0);
});

test("a failed check names the sizes of its own call, and sizes that must agree still must", () => {
  const pick = compile((x, index) => x.indexSelect(0, index));
  const at = (index) => tensor([index], { dtype: "int32" });
  for (const length of [3, 4]) pick(ones([length]), at(0));
  expectError(() => pick(ones([6]), at(6)), "INDEX_OUT_OF_RANGE", "outside axis 0 of [6] (0 to 5)");
  const added = compile((a, b) => a.add(b));
  for (const length of [3, 4]) added(ones([length]), ones([length]));
  expectError(() => added(ones([5]), ones([6])), "SHAPE_MISMATCH", "[5] with [6]");
  expect(added(ones([2]), ones([1])).toArray()).toEqual([2, 2]);
});

test.each([
  ["a recurrence", () => new LSTM(3, 2), (layer, x) => layer.forward(x).output],
  ["a convolution", () => new Conv1d(3, 2, 2), (layer, x) => layer.forward(x.transpose(1, 2))],
  ["batch norm", () => new BatchNorm1d(3), (layer, x) => layer.forward(x.transpose(1, 2)).tanh()],
  ["dropout", () => new Linear(3, 2), (layer, x) => dropout(layer.forward(x))],
])("%s gives the same gradients for any sizes", (_, make, forward) => {
  const layer = make();
  const gradient = (x) => [...valueAndGrad(layer, () => forward(layer, x).square().mean())().grads.values()][0];
  const compiled = compile(gradient);
  for (const x of [
    [2, 3],
    [3, 4],
    [4, 4],
  ].map((sizes) => randn([...sizes, 3]))) {
    const [actual, expected] = [compiled, gradient].map((fn) => {
      manualSeed(5);
      return fn(x);
    });
    expectClose(actual, expected, 1e-4);
  }
});

test("a run over mixed lengths resumes with the same bits", async () => {
  const batches = [4, 6, 9, 5].map((length) => batchOf(2, length));
  const run = async (folder, stopAt) => {
    manualSeed(0);
    const [model, stop] = [new Language(false).freeze("tokens"), new AbortController()];
    const trainer = new Trainer({ model, optimizer: new AdamW(), loss: (batch) => model.loss(batch) });
    const onStep = ({ step }) => step === stopAt && stop.abort();
    await trainer.fit(batches, { epochs: 2, signal: stop.signal, onStep, checkpoint: { folder, resume: true } });
    return [...model.state().values()].map((weight) => weight.toArray());
  };
  const folder = temporaryFolder();
  await expect(run(folder, 2)).rejects.toThrow(/abort/i);
  expect(await run(folder)).toEqual(await run(temporaryFolder()));
});

test("a function's graph can be shown, as traced and as compiled", () => {
  const [fn, args] = [(x) => x.clamp(0, 6), [ones([3], { device: "cpu" })]];
  expect(formatGraph(fn, args)).toContain("= minimum(%1, 6) : float32 [3]");
  const compiled = formatGraph(fn, args, { compiled: true });
  expect(compiled).toMatch(
    /^%0 = input : float32 \[3\]\n%1 = elementwiseKernel\(%0\) .* : float32 \[3\]\nreturn %1.0$/,
  );
});

test.each([{}, { tuned: false }])(
  "equal segments that share a session keep their own weights: %o",
  async (settings) => {
    onTestFinished(() => configureExecution());
    const train = async (mostNodes) => {
      configureExecution({ ...settings, mostNodes });
      manualSeed(0);
      const layers = Array.from({ length: 30 }, () => new Linear(4, 4));
      const model = new Sequential(...layers);
      const loss = ({ x }) =>
        layers
          .reduce((h, layer) => h.add(layer.forward(h).tanh()), x)
          .square()
          .mean();
      const trainer = new Trainer({ model, optimizer: new SGD({ learningRate: 0.001 }), loss });
      const batches = [3, 5, 2].map((length) => ({ x: randn([4, length, 4]) }));
      for (const batch of batches) trainer.step(batch);
      await trainer.fit(batches, { epochs: 1, progress: false });
      return model.parameters();
    };
    const [whole, divided] = [await train(10_000), await train(150)];
    for (const [path, weight] of divided) expectClose(weight, whole.get(path), 1e-5);
  },
);
