import {
  BatchNorm1d,
  BatchNorm2d,
  batchNorm,
  GroupNorm,
  groupNorm,
  LayerNorm,
  layerNorm,
  RMSNorm,
  rmsNorm,
} from "@nodegrad/layers";
import { compile, grad, manualSeed, ones, randn, tensor, zeros } from "@nodegrad/tensor";
import { describe, expect, test } from "vitest";
import { elementsOf, expectClose, expectError } from "../../../test-support/expect.js";

const stateOf = (model) => Object.fromEntries(Array.from(model.state(), ([path, value]) => [path, value.toArray()]));

test.each([
  ["layerNorm", (x) => layerNorm(x, 4)],
  ["groupNorm", (x) => groupNorm(x.reshape([1, 4]), 1).flatten()],
  ["batchNorm", (x) => batchNorm(x.reshape([4, 1])).flatten()],
])("%s loses nothing to a large mean", (_, normalize) => {
  const x = tensor([40000, 40001, 40002, 40003]);
  expectClose(normalize(x), tensor([-1.34164, -0.44721, 0.44721, 1.34164]));
  // (g - mean(g) - y mean(g y)) / σ, for g = [1, 0, 0, 0].
  const gradient = grad((values) => normalize(values).select(0, 0))(x);
  expectClose(gradient, tensor([0.3, -0.4, -0.1, 0.2]).div(Math.sqrt(1.25)), 2e-5);
});

test("batch norm of many values with a large mean has mean 0 and variance 1", () => {
  manualSeed(0);
  const y = elementsOf(batchNorm(randn([64, 1, 48, 48]).add(1000)));
  expect(y.reduce((sum, value) => sum + value, 0) / y.length).toBeCloseTo(0, 2);
  expect(y.reduce((sum, value) => sum + value ** 2, 0) / y.length).toBeCloseTo(1, 3);
});

test("float16 values whose squares overflow are normalized by float32 weights", () => {
  const x = tensor(
    [
      [-60000, 60000],
      [60000, -60000],
    ],
    { dtype: "float16" },
  );
  for (const layer of [new LayerNorm(2), new RMSNorm(2), new GroupNorm(1, 2), new BatchNorm1d(2)]) {
    const y = layer.forward(x);
    expect([y.dtype, elementsOf(y)]).toEqual(["float16", [-1, 1, 1, -1]]);
  }
});

test("norms start as PyTorch's do", () => {
  const affine = { weight: [1, 1], bias: [0, 0] };
  expect(stateOf(new LayerNorm(2))).toEqual(affine);
  expect(stateOf(new LayerNorm([1, 2], { bias: false }))).toEqual({ weight: [[1, 1]] });
  expect(stateOf(new RMSNorm(2))).toEqual({ weight: [1, 1] });
  expect(stateOf(new GroupNorm(1, 2))).toEqual(affine);
  expect(stateOf(new BatchNorm2d(2))).toEqual({
    ...affine,
    runningMean: [0, 0],
    runningVar: [1, 1],
    numBatchesTracked: 0,
  });
  expect([...new BatchNorm2d(2).parameters().keys()]).toEqual(["weight", "bias"]);
  const bare = [
    new LayerNorm(2, { affine: false }),
    new RMSNorm(2, { affine: false }),
    new GroupNorm(1, 2, { affine: false }),
  ];
  expect(bare.map(stateOf)).toEqual([{}, {}, {}]);
});

describe("running statistics", () => {
  const batch = (dtype = "float32") => tensor([[1], [3]], { dtype });
  const statisticsOf = (layer) => [layer.runningMean, layer.runningVar, layer.numBatchesTracked].map((x) => x.item());
  const near = (values, digits = 6) => values.map((value) => expect.closeTo(value, digits));

  test.each([
    ["eagerly", (forward) => forward],
    ["compiled", compile],
    ["under grad", (forward) => grad((x) => forward(x).sum())],
  ])("take the unbiased variance, once for each call, %s", (_, wrap) => {
    const layer = new BatchNorm1d(1);
    const forward = wrap((x) => layer.forward(x));
    forward(batch());
    expect(statisticsOf(layer)).toEqual(near([0.2, 1.1, 1]));
    forward(batch());
    expect(statisticsOf(layer)).toEqual(near([0.38, 1.19, 2]));
    layer.eval();
    forward(batch());
    expect(statisticsOf(layer)).toEqual(near([0.38, 1.19, 2]));
  });

  test("move twice if the layer is used twice in one graph", () => {
    const layer = new BatchNorm1d(1);
    compile((x) => layer.forward(x).add(layer.forward(x)))(batch());
    expect(statisticsOf(layer)).toEqual(near([0.38, 1.19, 2]));
  });

  test.each([
    ["float16", "float16", 3],
    ["float32", "float16", 6],
    ["bfloat16", "bfloat16", 2],
    ["float32", "float64", 6],
  ])("stay %s for a %s input", (own, given, digits) => {
    const layer = new BatchNorm1d(1).cast(own);
    expect(layer.forward(batch(given)).dtype).toBe(given);
    expect([layer.runningVar.dtype, ...statisticsOf(layer)]).toEqual([own, ...near([0.2, 1.1, 1], digits)]);
  });

  test("stay as they were after an error", () => {
    const layer = new BatchNorm1d(1);
    expectError(() => layer.forward(ones([1, 1])), "SHAPE_MISMATCH", "at least 2 values per channel, and [1, 1] has 1");
    expect(statisticsOf(layer)).toEqual([0, 1, 0]);
  });

  test("are updated by the function only when it is told to train", () => {
    const running = { runningMean: zeros([1]), runningVar: ones([1]), epsilon: 0, momentum: 0.5 };
    expect(batchNorm(batch(), running).toArray()).toEqual([[1], [3]]);
    expect(batchNorm(batch(), { ...running, training: true }).toArray()).toEqual([[-1], [1]]);
    expect([running.runningMean.item(), running.runningVar.item()]).toEqual([1, 1.5]);
  });
});

test.each([
  [
    () => new LayerNorm(4).forward(ones([2, 3])),
    "SHAPE_MISMATCH",
    "the input is [2, 3], but its last axes must be [4]",
  ],
  [() => rmsNorm(ones([3]), [1, 3]), "SHAPE_MISMATCH", "its last axes must be [1, 3]"],
  [
    () => layerNorm(ones([2, 3]), 3, { weight: ones([1]) }),
    "SHAPE_MISMATCH",
    "needs the weight to be [3], but it is [1]",
  ],
  [() => layerNorm(ones([3]), 3, { weight: [1, 1, 1] }), "INVALID_ARGUMENT", "layerNorm: weight must be a Tensor"],
  [() => layerNorm(tensor([1n]), 1), "DTYPE_MISMATCH", "the input must be floating point"],
  [() => new LayerNorm([]), "INVALID_ARGUMENT", "the normalized shape must be the size of the last axis"],
  [() => new LayerNorm(3, { eps: 1e-6 }), "INVALID_ARGUMENT", 'unknown option "eps". It takes epsilon'],
  [() => new RMSNorm(3, { epsilon: -1 }), "INVALID_ARGUMENT", "epsilon must be a number of at least 0, but is -1"],
  [() => new GroupNorm(4, 6), "INVALID_ARGUMENT", "channels must be a multiple of the 4 groups, but is 6"],
  [() => groupNorm(ones([2, 6]), 4), "SHAPE_MISMATCH", "the 6 channels of [2, 6] do not make 4 equal groups"],
  [() => new GroupNorm(2, 4).forward(ones([2, 6])), "SHAPE_MISMATCH", "must be [batch, 4, …], but is [2, 6]"],
  [
    () => new BatchNorm2d(3).forward(ones([2, 3, 4])),
    "SHAPE_MISMATCH",
    "must be [batch, 3, height, width], but is [2, 3, 4]",
  ],
  [() => new BatchNorm1d(3).forward(ones([2, 4, 3])), "SHAPE_MISMATCH", "[batch, 3] or [batch, 3, length]"],
  [() => new BatchNorm1d(3, { momentum: 2 }), "INVALID_ARGUMENT", "momentum must be a number from 0 to 1"],
  [() => batchNorm(ones([3])), "SHAPE_MISMATCH", "the input must be [batch, channels, …], but is [3]"],
  [
    () => batchNorm(ones([2, 1]), { runningMean: ones([1]) }),
    "INVALID_ARGUMENT",
    "give both runningMean and runningVar",
  ],
  [() => batchNorm(ones([2, 1]), { training: false }), "INVALID_ARGUMENT", "give both runningMean and runningVar"],
])("refuses %s", expectError);
