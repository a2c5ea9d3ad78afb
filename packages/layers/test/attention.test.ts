import { MultiheadAttention, scaledDotProductAttention, sinusoidalPositions, TransformerBlock } from "@nodegrad/layers";
import { arange, concat, grad, manualSeed, oneHot, ones, randn, tensor, zeros } from "@nodegrad/tensor";
import { beforeEach, expect, test } from "vitest";
import { elementsOf, expectClose, expectError } from "../../../test-support/expect.js";

beforeEach(() => manualSeed(0));

const flags = (shape) => ones(shape, { dtype: "bool" });

test("a causal block neither sees later positions nor sends them a gradient", () => {
  const [block, x] = [new TransformerBlock(8, 2, { feedForward: 8, causal: true }).eval(), randn([2, 6, 8])];
  const changed = concat([x.narrow(1, 0, 4), randn([2, 2, 8])], 1);
  const start = (input, masks) => block.forward(input, masks).narrow(1, 0, 4);
  expectClose(start(changed), start(x), 0);
  expect(start(changed, { causal: false }).equal(start(x)).any().item()).toBe(0);
  const reached = grad((input) => start(input).sin().sum())(x)
    .notEqual(0)
    .any([0, 2]);
  expect(reached.toArray()).toEqual([true, true, true, true, false, false]);
});

test("padded keys might as well be absent", () => {
  const [attention, x, memory] = [new MultiheadAttention(8, 2), randn([1, 3, 8]), randn([1, 4, 8]).mul(100)];
  const padded = attention.forward(x, { key: memory, keyIsPadding: tensor([[true, false, false, true]]) });
  expectClose(padded, attention.forward(x, { key: memory.narrow(1, 1, 2) }));
});

test.each([
  ["padding", () => ({ keyIsPadding: flags([2, 3]) })],
  ["a mask", () => ({ mayAttend: tensor(false) })],
  ["a bias", () => ({ scoreBias: zeros([3, 3]).sub(Number.POSITIVE_INFINITY) })],
])("with every key hidden by %s, the result and the gradients are 0", (_, masks) => {
  const [x, options] = [randn([2, 3, 4]), masks()];
  const attend = (input) => scaledDotProductAttention(input, input, input, options);
  expectClose(attend(x), zeros([2, 3, 4]), 0);
  expectClose(grad((input) => attend(input).exp().sum())(x), zeros([2, 3, 4]), 0);
});

const texts = [
  [0, 0, 0, 1, 1, 7, 7],
  [3, 3, 3, 3, 3, 0, 3],
];

test.each([
  ["a window", () => ({ window: 3 }), (_, i, j) => Math.abs(i - j) < 3],
  ["a causal window", () => ({ window: 2, causal: true }), (_, i, j) => j === i || j === i - 1],
  ["segments", () => ({ segments: tensor(texts, { dtype: "int64" }) }), (row, i, j) => row[i] === row[j]],
  [
    "causal segments",
    () => ({ segments: tensor(texts, { dtype: "int32" }), causal: true }),
    (row, i, j) => row[i] === row[j] && j <= i,
  ],
])("with %s and grouped heads, attention follows the formula", (_, masks, sees) => {
  const [inputs, upstream] = [[6, 2, 2].map((heads) => randn([2, heads, 7, 4])), randn([2, 6, 7, 4])];
  const bias = tensor(texts.map((row) => [row.map((_, i) => row.map((_, j) => (sees(row, i, j) ? 0 : -1e30)))]));
  const repeated = (x) =>
    concat(
      [0, 0, 0, 1, 1, 1].map((head) => x.narrow(1, head, 1)),
      1,
    );
  const textbook = ([q, k, v]) => q.matmul(repeated(k).transpose()).div(2).add(bias).softmax().matmul(repeated(v));
  const options = masks();
  const attend = (operands) => scaledDotProductAttention(...operands, options);
  expectClose(attend(inputs), textbook(inputs));
  const [actual, expected] = [attend, textbook].map((fn) => grad((xs) => fn(xs).mul(upstream).sum())(inputs));
  for (const index of inputs.keys()) expectClose(actual[index], expected[index], 1e-4);
});

test.each([
  ["INVALID_ARGUMENT", "window", [2, 4, 3], () => ({ window: 0 })],
  ["DTYPE_MISMATCH", "segments", [2, 4, 3], () => ({ segments: ones([2, 3]) })],
  ["SHAPE_MISMATCH", "segments is [3]", [2, 4, 3], () => ({ segments: arange(3) })],
  ["SHAPE_MISMATCH", "as many queries as keys", [2, 4, 5], () => ({ segments: ones([2, 5], { dtype: "int32" }) })],
  ["SHAPE_MISMATCH", "[2, 3, 3, 8]", [2, 3, 3], () => ({})],
])("attention refuses with %s: %s", (code, words, keys, masks) => {
  const key = ones([...keys, 8]);
  expectError(() => scaledDotProductAttention(ones([2, 4, 3, 8]), key, key, masks()), code, words);
});

test("no keys give zeros, and no queries give nothing", () => {
  const [attention, some, none] = [new MultiheadAttention(4, 2), ones([2, 3, 4]), ones([2, 0, 4])];
  expectClose(attention.forward(some, { key: none, keyIsPadding: flags([2, 0]) }), zeros([2, 3, 4]), 0);
  expect(attention.forward(none, { key: some }).shape).toEqual([2, 0, 4]);
});

test("float16 is computed in float32, where large scores do not overflow", () => {
  const x = randn([2, 3, 4]).mul(300).cast("float16");
  const attend = (input) =>
    scaledDotProductAttention(input, input, input, { causal: true, keyIsPadding: flags([2, 3]).logicalNot() });
  expect(attend(x).dtype).toBe("float16");
  expect(elementsOf(attend(x))).toEqual(elementsOf(attend(x.cast("float32")).cast("float16")));
});

test("dropout drops weights and scales the others, with one mask for the result and the gradients", () => {
  const [inputs, upstream] = [[0, 1, 2].map(() => randn([4, 16, 16])), randn([4, 16, 16])];
  const attend = (query, key, value) => {
    manualSeed(1);
    return scaledDotProductAttention(query, key, value, { dropout: 0.25 });
  };
  const kept = attend(zeros([4, 16, 16]), inputs[1], oneHot(arange(16), 16))
    .notEqual(0)
    .cast("float32");
  expect(Math.abs(kept.mean().item() - 0.75)).toBeLessThan(0.05);
  const textbook = (query, key, value) =>
    query.matmul(key.transpose()).div(4).softmax().mul(kept).div(0.75).matmul(value);
  expectClose(attend(...inputs), textbook(...inputs));
  const [actual, expected] = [attend, textbook].map((fn) =>
    grad((xs) =>
      fn(...xs)
        .mul(upstream)
        .sum(),
    )(inputs),
  );
  for (const index of inputs.keys()) expectClose(actual[index], expected[index]);
});

test.each([
  ["MultiheadAttention", (dropout) => new MultiheadAttention(8, 2, { dropout })],
  ["TransformerBlock", (dropout) => new TransformerBlock(8, 2, { feedForward: 8, dropout })],
])("%s drops only in training mode", (_, make) => {
  const [layer, x] = [make(0.5), randn([2, 5, 8])];
  const plain = make(0).loadState(layer.state()).forward(x);
  expect(layer.forward(x).sub(plain).abs().max().item()).toBeGreaterThan(0.1);
  expectClose(layer.eval().forward(x), plain);
});

test("attention starts as PyTorch's does", () => {
  const [own, cross] = [new MultiheadAttention(64, 4), new MultiheadAttention(64, 4, { keyFeatures: 32 })];
  const bounds = [
    [own.in_proj_weight, Math.sqrt(6 / 256)],
    [own.out_proj.weight, 1 / 8],
    [cross.q_proj_weight, Math.sqrt(6 / 128)],
    [cross.k_proj_weight, Math.sqrt(6 / 96)],
    [own.in_proj_bias, 0],
    [own.out_proj.bias, 0],
  ];
  for (const [weight, bound] of bounds) expect(weight.abs().max().item()).toBeCloseTo(bound, 3);
});

test.each([6, 5, 1])("sinusoidal positions with %i features follow the formula", (features) => {
  const wave = (position, index) =>
    (index % 2 ? Math.cos : Math.sin)(position / 10_000 ** ((index - (index % 2)) / features));
  const data = Array.from({ length: 20 * features }, (_, i) => wave(Math.floor(i / features), i % features));
  expectClose(sinusoidalPositions(20, features), { shape: [20, features], data });
  expectClose(sinusoidalPositions(20, features, { dtype: "float64" }), { shape: [20, features], data }, 1e-12);
});

const product = (...shapes) => scaledDotProductAttention(...shapes.map((shape) => ones(shape)));
const heads = (inputs) => new MultiheadAttention(4, 2).forward(ones([2, 3, 4]), inputs);

test.each([
  [() => product([3], [3], [3]), "SHAPE_MISMATCH", "Each must be [..., positions, features]"],
  [() => product([3, 4], [3, 5], [3, 4]), "SHAPE_MISMATCH", "the key is [3, 5] and the value is [3, 4]. The query and"],
  [() => product([3, 4], [3, 4], [2, 4]), "SHAPE_MISMATCH", "equally many positions"],
  [() => product([2, 3, 4], [3, 3, 4], [3, 4]), "SHAPE_MISMATCH", "leading axes do not broadcast"],
  [() => new MultiheadAttention(10, 4), "INVALID_ARGUMENT", "heads must be a divisor of the 10 features, but is 4"],
  [() => heads(ones([2, 3, 4])), "INVALID_ARGUMENT", "the options must be an object with key, value"],
  [() => heads({ mask: flags([3, 3]) }), "INVALID_ARGUMENT", /unknown option "mask".*keyIsPadding, mayAttend/],
  [() => heads({ key: ones([1, 3, 4]) }), "SHAPE_MISMATCH", "are [2, 3, 4], [1, 3, 4], [1, 3, 4], but must be"],
  [() => heads({ keyIsPadding: ones([2, 3], { dtype: "int64" }) }), "DTYPE_MISMATCH", "pass mask.equal(0)"],
  [() => heads({ keyIsPadding: flags([3, 2]) }), "SHAPE_MISMATCH", "each key of each sample: [2, 3]"],
  [() => heads({ mayAttend: ones([3, 3]) }), "DTYPE_MISMATCH", "mayAttend must be bool"],
  [() => heads({ mayAttend: flags([2, 3]) }), "SHAPE_MISMATCH", "does not broadcast to the scores"],
  [() => heads({ mayAttend: flags([2, 3, 3]) }), "SHAPE_MISMATCH", "could be the batch or the heads"],
  [() => heads({ scoreBias: flags([3, 3]) }), "DTYPE_MISMATCH", "Pass a bool mask as mayAttend"],
  [() => new TransformerBlock(4, 2, { activation: "silu" }), "INVALID_ARGUMENT", '"relu" or "gelu", but is "silu"'],
  [() => new TransformerBlock(4, 2).forward(ones([3, 4])), "SHAPE_MISMATCH", "must be [batch, positions, 4]"],
  [() => sinusoidalPositions(-1, 4), "INVALID_ARGUMENT", "the length must be a whole number from 0"],
  [() => sinusoidalPositions(3, 4, { dtype: "int32" }), "INVALID_ARGUMENT", "dtype must be floating point"],
])("mistake %# is explained", expectError);
