import { planComputation, tunedCpu } from "@nodegrad/graph/compiler";
import {
  AvgPool2d,
  BatchNorm1d,
  Conv2d,
  contrastiveLoss,
  crossEntropy,
  Dropout,
  Embedding,
  Flatten,
  GELU,
  GroupNorm,
  LayerNorm,
  Linear,
  MaxPool2d,
  Module,
  mseLoss,
  profile,
  ReLU,
  Sequential,
  TransformerBlock,
} from "@nodegrad/layers";
import { AdamW, SGD } from "@nodegrad/optimizers";
import { manualSeed, rand, randn, tensor, where } from "@nodegrad/tensor";
import { configureExecution } from "@nodegrad/tensor/internal";
import { Trainer } from "@nodegrad/train";
import { afterAll, expect, test } from "vitest";
import { expectClose, expectError } from "../../../test-support/expect.js";
import { chooser } from "../../../test-support/random.js";

afterAll(() => configureExecution());

const ids = (shape, count) => rand(shape).mul(count).cast("int32");

class Parts extends Module {
  constructor(parts) {
    super();
    Object.assign(this, parts);
  }
}

function classifier(shape, ...layers) {
  const model = new Sequential(...layers);
  const y = ids([shape[0]], 4);
  const weight = tensor([1, 2, 0.5]);
  return {
    model,
    batch: { x: randn(shape), y: where(y.equal(3), -100, y) },
    loss: ({ x, y }) => crossEntropy(model.forward(x), y, { weight }),
  };
}

function tokens(n, size, sparse) {
  const model = new Parts({
    table: new Embedding(11, 2 * size, { sparse }),
    block: new TransformerBlock(2 * size, 2, { feedForward: 6, dropout: 0.2 }),
  });
  const loss = ({ x, y }) => {
    const states = model.block.forward(model.table.forward(x), { causal: true, keyIsPadding: x.equal(0) });
    const logits = states.matmul(model.table.weight.transpose(0, 1)).reshape([-1, 11]);
    return { loss: crossEntropy(logits, y.flatten()), peak: logits.max() };
  };
  return { model, loss, batch: { x: ids([n, size], 11), y: ids([n, size], 11) } };
}

function pairs(n, size, loss) {
  const model = new Linear(size, size);
  return {
    model,
    batch: { a: randn([n, size]), b: randn([n, size]) },
    loss: ({ a, b }) => loss(model.forward(a), b, model),
  };
}

/** No sample's loss depends on another's. */
const APART = {
  dense: (n, size) =>
    classifier(
      [n, size],
      new Dropout(0.3),
      new Linear(size, n),
      new LayerNorm(n),
      new GELU(),
      new Dropout(0.3),
      new Linear(n, 3),
    ),
  images: (n, size) =>
    classifier(
      [n, 2, 8, 8],
      new Conv2d(2, 2 * size, 3, { padding: 1 }),
      new GroupNorm(2, 2 * size),
      new ReLU(),
      new MaxPool2d(2),
      new Conv2d(2 * size, 3, 1),
      new AvgPool2d(4),
      new Flatten(),
    ),
  "tied tokens": (n, size) => tokens(n, size, false),
  "sparse tokens": (n, size) => tokens(n, size, true),
  "inputs centred on the batch": (n, size) =>
    pairs(n, size, (a, b, model) => mseLoss(a, model.forward(b.sub(b.mean(0))))),
};

const MIXED = {
  "batch norm": (n, size) => classifier([n, size], new Linear(size, 4), new BatchNorm1d(4), new Linear(4, 3)),
  "in-batch negatives": (n, size) => pairs(n, size, (a, b, model) => contrastiveLoss(a, model.forward(b))),
  "a running sum over samples": (n, size) => pairs(n, size, (a, b) => mseLoss(a.cumsum(0), b)),
  "a softmax over samples": (n, size) => pairs(n, size, (a, b) => a.softmax(0).mul(b).sum()),
  "a root of the mean": (n, size) => pairs(n, size, (a, b) => mseLoss(a, b).sqrt()),
  "samples folded into columns": (n, size) =>
    pairs(n, size, (a, b) => mseLoss(a.reshape([size, n]).transpose(0, 1), b)),
  "each sample and the next": (n, size) => pairs(n, size, (a) => mseLoss(a.narrow(0, 0, n / 2), a.narrow(0, 1, n / 2))),
};

function train(problem, seed, settings, options = {}) {
  const { integer } = chooser(seed);
  manualSeed(seed);
  const { model, batch, loss } = problem(12 * integer(1, 2), integer(2, 6));
  let shards = [];
  const onCompile = (computation) => {
    if (settings.shards && computation.writes.length > 0)
      shards = planComputation(computation, tunedCpu({ threads: 1, ...settings })).shards.flat();
  };
  configureExecution({ ...settings, onCompile: options.accumulation ? undefined : onCompile });
  const optimizer = new SGD({ learningRate: 0.1, momentum: 0.9, clipNorm: seed % 2 ? 0.5 : undefined });
  const trainer = new Trainer({ model, optimizer, loss, ...options });
  const losses = tensor([0, 1].map(() => trainer.step(batch)));
  return { shards, results: [losses, ...model.state().values()] };
}

test.each(Object.entries({ ...APART, ...MIXED }))("sharding changes only rounding: %s", (name, problem) => {
  for (const count of [2, 3]) {
    const seed = count + name.length;
    const [plain, sharded] = [{ tuned: false }, { shards: count }].map((settings) => train(problem, seed, settings));
    expect(sharded.shards).toHaveLength(count);
    for (const [index, result] of sharded.results.entries()) expectClose(result, plain.results[index], 1e-4);
  }
});

test("shards of a micro-batch draw the whole batch's dropout", () => {
  const [whole, cut] = [
    train(APART.dense, 1, { tuned: false }),
    train(APART.dense, 1, { shards: 3 }, { accumulation: 2 }),
  ];
  for (const [index, result] of cut.results.entries()) expectClose(result, whole.results[index], 1e-4);
});

test("a bad label is named by its place in the whole batch, and changes nothing", () => {
  configureExecution({ shards: 2 });
  const { model, batch, loss } = APART.dense(12, 4);
  const before = model.clone().state();
  batch.y.slice(9, 10).assign(7);
  const trainer = new Trainer({ model, loss, optimizer: new SGD({ learningRate: 0.1 }) });
  expectError(() => trainer.step(batch), "INDEX_OUT_OF_RANGE", /label 7 at position 9/);
  for (const [path, weight] of model.state()) expectClose(weight, before.get(path), 0);
});

test.each([
  ["shards a wide batch", () => [], 2048, true],
  ["leaves a batch alone whose weights outweigh it", () => [], 64, false],
  ["leaves batch norm alone", () => [new BatchNorm1d(256)], 2048, false],
])("unasked, it %s", (_, middle, samples, isSharded) => {
  const { model, batch, loss } = classifier(
    [samples, 256],
    new Linear(256, 256),
    ...middle(),
    new Linear(256, 256),
    new Linear(256, 3),
  );
  const counts = [];
  configureExecution({
    onCompile: (computation) =>
      counts.push(planComputation(computation, tunedCpu({ threads: 2 })).shards.flat().length),
  });
  new Trainer({ model, loss, optimizer: new SGD({ learningRate: 0.1 }) }).step(batch);
  expect(Math.max(...counts) > 1).toBe(isSharded);
});

test("an update in stretches gives the bits of one in a single graph, from step and from fit", async () => {
  const run = async (settings, byFit) => {
    manualSeed(3);
    const { model, batch, loss } = classifier([4, 1301], new Linear(1301, 1103), new Linear(1103, 3));
    configureExecution(settings);
    const trainer = new Trainer({
      model,
      loss,
      optimizer: new AdamW({ learningRate: 0.01, groups: [{ parameters: /bias$/, weightDecay: 0 }] }),
    });
    if (byFit) await trainer.fit([batch, batch, batch]);
    else for (let step = 0; step < 3; step++) trainer.step(batch);
    return [...model.state().values()]
      .map((weight) => Buffer.from(weight.copyTo("cpu").data().buffer).toString("base64"))
      .join();
  };
  expect((await run({}, false)) === (await run({ tuned: false }, false))).toBe(true);
  expect((await run({ shards: 2 }, true)) === (await run({ shards: 2 }, false))).toBe(true);
});

test.each([
  ["kept", {}],
  ["evicted at every step", { cacheBytes: 0 }],
])("two models share one update across batch sizes, with their programs %s", (_, settings) => {
  const run = (settings) => {
    manualSeed(5);
    configureExecution(settings);
    const twins = [0, 1].map(() => {
      const { model, batch, loss } = classifier([12, 400], new Linear(400, 401), new Linear(401, 3));
      return {
        model,
        batch,
        trainer: new Trainer({ model, loss, optimizer: new SGD({ learningRate: 0.1, momentum: 0.9 }) }),
      };
    });
    for (const size of [4, 12, 4, 8, 12]) {
      for (const { trainer, batch } of twins) trainer.step({ x: batch.x.slice(0, size), y: batch.y.slice(0, size) });
    }
    return twins.flatMap(({ model }) => [...model.state().values()]);
  };
  const [plain, shared] = [run({ tuned: false }), run({ shards: 2, ...settings })];
  for (const [index, weight] of shared.entries()) expectClose(weight, plain[index], 1e-4);
});

test("a profile has the update's kernels while an equal model is in the middle of a step", async () => {
  configureExecution();
  const [busy, profiled] = [0, 1].map(() => {
    const { model, batch, loss } = classifier([4, 2100], new Linear(2100, 2100), new Linear(2100, 3));
    return { model, batch, trainer: new Trainer({ model, loss, optimizer: new AdamW() }) };
  });
  let isFitting = true;
  const fitting = busy.trainer.fit([busy.batch, busy.batch]).finally(() => {
    isFitting = false;
  });
  while (isFitting) {
    await new Promise(setImmediate);
    const { entries } = profile(profiled.model, () => profiled.trainer.step(profiled.batch), { calls: 1 });
    expect(entries.some(({ kernel, shape }) => kernel === "Sqrt" && shape === "[length]")).toBe(true);
  }
  await fitting;
});
