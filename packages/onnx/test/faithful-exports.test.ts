import { Conv2d, crossEntropy, Embedding, GRU, LSTM, Module } from "@nodegrad/layers";
import { loadOnnx } from "@nodegrad/onnx";
import {
  adaptiveMaxPool2d,
  compile,
  conv2d,
  manualSeed,
  maxPool1d,
  maxPool2d,
  oneHot,
  ones,
  randn,
  tensor,
  valueAndGrad,
  zeros,
} from "@nodegrad/tensor";
import { beforeEach, describe, expect, test } from "vitest";
import { elementsOf, expectClose } from "../../../test-support/expect.js";
import { runAsStranger, save } from "./stranger.js";

beforeEach(() => manualSeed(0));

const moduleOf = (forward) => Object.assign(new Module(), { forward });
const longs = (values) => tensor(values, { dtype: "int64" });
const nansOf = (x) => elementsOf(x).map(Number.isNaN);

describe("an exported model refuses an index outside 0 to 3", () => {
  const [table, embedding] = [randn([4, 4]), new Embedding(4, 2)];
  test.each([
    ["embedding", (ids) => embedding.forward(ids)],
    ["indexSelect", (ids) => table.indexSelect(1, ids)],
    ["gather", (ids) => table.gather(0, ids.unsqueeze(1))],
    ["scatterAdd", (ids) => zeros([4]).scatterAdd(0, ids, ids.cast("float32"))],
    ["oneHot", (ids) => oneHot(ids, 4)],
    ["crossEntropy", (ids) => crossEntropy(ones([ids.dim(0), 1]).mul(table.select(0, 0)), ids)],
  ])("%s", async (name, forward) => {
    const path = await save(moduleOf(forward), { inputs: { ids: longs([1, 2]) } });
    const ids = longs([3, 0, 3]);
    expectClose((await runAsStranger(path, { ids })).output, forward(ids));
    for (const bad of [4, -1, 2 ** 32]) {
      await expect(runAsStranger(path, { ids: longs([0, bad]) })).rejects.toThrow(`${name}_INDEX_OUT_OF_RANGE`);
    }
  });

  test("also once it is imported again", async () => {
    const model = await loadOnnx(await save(embedding, { inputs: { ids: longs([1, 2]) } }));
    expect([...model.parameters().keys()]).toEqual(["weight"]);
    expect(() => model.forward(longs([-1]))).toThrow(/outside/);
  });
});

test("an exported GRU refuses a length that its input does not have", async () => {
  const [model, x] = [new GRU(2, 2), randn([1, 3, 2])];
  const forward = ({ x, lengths }) => model.forward(x, { lengths });
  const path = await save(model, { inputs: { x, lengths: longs([2]) }, forward, dynamicAxes: { x: { 1: "steps" } } });
  await runAsStranger(path, { x: randn([1, 5, 2]), lengths: longs([5]) });
  for (const bad of [0, 4]) {
    await expect(runAsStranger(path, { x, lengths: longs([bad]) })).rejects.toThrow("GRU_INDEX_OUT_OF_RANGE");
  }
});

describe("a max pool gives Math.max of each window", () => {
  const LOWEST = -(2 - 2 ** -23) * 2 ** 127;
  const SPECIAL = [Number.NaN, Number.POSITIVE_INFINITY, Number.NEGATIVE_INFINITY, LOWEST, -3, 5];
  const pairs = SPECIAL.flatMap((a) => SPECIAL.map((b) => [a, b]));
  const maxima = pairs.map((pair) => Math.max(...pair));
  const rowOf = (dtype) => tensor(pairs.flat(), { shape: [1, 1, 1, 72], dtype });

  test.each([
    ["2d", (x) => maxPool2d(x, [1, 2])],
    ["1d", (x) => maxPool1d(x.squeeze(2), 2)],
    ["with ceilMode", (x) => maxPool1d(x.reshape([36, 1, 2]), 3, { ceilMode: true })],
    ["padded", (x) => maxPool2d(x.reshape([1, 36, 1, 2]), 3, { padding: 1 })],
    [
      "dilated",
      (x) => maxPool1d(x.reshape([36, 2]).transpose(0, 1).reshape([1, 1, 72]), 2, { dilation: 36, stride: 1 }),
    ],
    ["adaptive", (x) => adaptiveMaxPool2d(x.reshape([1, 36, 2, 1]), 1)],
  ])("%s", async (_, pool) => {
    for (const dtype of ["float32", "float64"]) expect(elementsOf(pool(rowOf(dtype)))).toEqual(maxima);
    const x = rowOf("float32");
    for (const rectified of [(x) => pool(x.relu()), (x) => pool(x).relu()]) {
      expect(elementsOf(compile(rectified)(x))).toEqual(maxima.map((value) => Math.max(value, 0)));
    }
    const path = await save(moduleOf(pool), { inputs: { x }, dynamicAxes: { x: { 0: null } } });
    expect(elementsOf((await runAsStranger(path, { x })).output)).toEqual(maxima);
    expect(elementsOf((await loadOnnx(path)).forward(x).output)).toEqual(maxima);
  });

  test.each([2, 3])("of %i pixels after a convolution, exported and while it trains", async (size) => {
    const [model, values] = [new Conv2d(1, 16, 1), new Float32Array(8 * 36).fill(1)];
    const windows = (6 / size) ** 2;
    // Sample n has a NaN at another place of its first window.
    for (let n = 0; n < 8; n++) values[36 * n + 6 * (Math.floor(n / size) % size) + (n % size)] = Number.NaN;
    const x = tensor(values, { shape: [8, 1, 6, 6] });
    const expected = Array.from({ length: 8 * 16 * windows }, (_, index) => index % windows === 0);
    const forward = ({ x }) => maxPool2d(model.forward(x).relu(), size);
    const path = await save(model, { inputs: { x: ones([1, 1, 6, 6]) }, forward });
    expect(nansOf((await runAsStranger(path, { x })).output)).toEqual(expected);
    const step = compile((x) => {
      const pool = (weight) => maxPool2d(conv2d(x, weight).relu(), size);
      return [pool(model.weight), valueAndGrad((weight) => pool(weight).sum())(model.weight).grads];
    });
    expect(nansOf(step(x)[0])).toEqual(expected);
  });
});

describe.each([LSTM, GRU])("an exported recurrent layer has NaN where its equations do", (Layer) => {
  const spoil = (x, ...changes) => {
    const values = x.copyTo("cpu").data().slice();
    for (const [index, value = Number.NaN] of changes) values[index] = value;
    return tensor(values, { shape: x.shape });
  };
  const compare = async (model, cases) => {
    const inputs = { x: randn([3, 4, 8]), lengths: longs([4, 3, 2]), h: randn([3, 2, 8]), c: randn([3, 2, 8]) };
    const forward = ({ x, lengths, h, c }) =>
      model.forward(x, { lengths, hidden: h, ...(Layer === LSTM && { cell: c }) });
    const path = await save(model, { inputs, forward });
    // Compiled, the layer is its equations, step by step.
    const unrolled = compile(forward);
    for (const change of cases) {
      const feeds = { ...inputs, ...change(inputs) };
      const actual = await runAsStranger(path, feeds);
      for (const [name, expected] of Object.entries(unrolled(feeds)))
        expect(nansOf(actual[name]), `${name} of ${change}`).toEqual(nansOf(expected));
    }
  };

  test(`${Layer.name}, from its input or state`, () =>
    compare(new Layer(8, 8, { bidirectional: true }), [
      ({ x }) => ({ x: spoil(x, [17]) }),
      ({ x }) => ({ x: spoil(x, [40], [60], [72]) }),
      ({ x }) => ({ x: spoil(x, [9, Number.POSITIVE_INFINITY]) }),
      ({ x }) => ({ x: spoil(x, ...[8, 9, 10, 11, 12, 13, 14, 15].map((at) => [at, Number.NEGATIVE_INFINITY])) }),
      ({ h }) => ({ h: spoil(h, [3]) }),
      ({ c }) => ({ c: spoil(c, [3], [34]) }),
    ]));

  test(`${Layer.name}, from a weight`, () => {
    const model = new Layer(8, 8, { bidirectional: true });
    model.weight_ih_l0.assign(spoil(model.weight_ih_l0, [75]));
    return compare(model, [() => ({})]);
  });
});
