import {
  Conv2d,
  ConvTranspose1d,
  Embedding,
  Linear,
  LSTM,
  Module,
  MultiheadAttention,
  Sequential,
} from "@nodegrad/layers";
import { compile, manualSeed, randn, tensor, valueAndGrad } from "@nodegrad/tensor";
import { beforeEach, expect, test } from "vitest";
import { expectClose, expectError } from "../../../test-support/expect.js";

beforeEach(() => manualSeed(1));

function trained(model) {
  for (const [path, x] of model.parameters()) if (path.endsWith("loraB")) x.assign(randn(x.shape));
  return model;
}

test("a linear layer gives x (W + alpha / rank B A)ᵀ + b, and only A and B train", () => {
  const [layer, x] = [trained(new Linear(5, 3).addLora("weight", { rank: 2, alpha: 6 })), randn([4, 5])];
  const { weight, bias, "weight.loraA": a, "weight.loraB": b } = Object.fromEntries(layer.parameters());
  expectClose(layer.forward(x), x.matmul(weight.add(b.matmul(a).mul(3)).transpose()).add(bias));
  expect([...valueAndGrad(layer, () => layer.forward(x).sum())().grads.keys()]).toEqual([
    "weight.loraA",
    "weight.loraB",
  ]);
});

test.each([
  ["Linear", () => new Linear(6, 3), () => randn([2, 6])],
  ["Embedding", () => new Embedding(6, 3), () => tensor([[5n, 0n]])],
  ["Conv2d", () => new Conv2d(4, 6, 3, { groups: 2, stride: 2 }), () => randn([2, 4, 7, 7])],
  ["ConvTranspose1d", () => new ConvTranspose1d(4, 6, 3), () => randn([2, 4, 7])],
  ["MultiheadAttention", () => new MultiheadAttention(6, 2), () => randn([2, 3, 6])],
  ["LSTM", () => new LSTM(6, 4), () => randn([2, 3, 6])],
])("%s starts unchanged, and merges to what its adapters gave, also when compiled", (_, make, input) => {
  const [layer, x] = [make(), input()];
  const run = compile((given) => layer.forward(given).output ?? layer.forward(given));
  const [plain, paths] = [run(x), [...layer.parameters().keys()]];
  layer.addLora(/weight/, { rank: 2 });
  expectClose(run(x), plain);
  trained(layer);
  const adapted = run(x);
  expect(adapted.sub(plain).abs().max().item()).toBeGreaterThan(0.01);
  expectClose(layer.clone().mergeLora().forward(x).output ?? layer.clone().mergeLora().forward(x), adapted);
  layer.mergeLora();
  expectClose(run(x), adapted);
  expect([...layer.parameters().keys()]).toEqual(paths);
});

test("dropout reaches the adapter alone, and only in training mode", () => {
  const [layer, x] = [new Linear(5, 3), randn([4, 5])];
  const plain = layer.forward(x);
  trained(layer.eval().addLora("all-linear", { dropout: 1 }));
  expect(layer.forward(x).sub(plain).abs().max().item()).toBeGreaterThan(0.01);
  expectClose(layer.train().forward(x), plain);
});

test("layers are chosen by path, name, pattern or kind", () => {
  class Net extends Module {
    table = new Embedding(4, 4);
    blocks = [0, 1].map(() => ({ query: new Linear(4, 4), out: new Linear(4, 4) }));
  }
  const chosen = (which) =>
    [...new Net().addLora(which).parameters().keys()]
      .filter((path) => path.endsWith("A"))
      .map((path) => path.slice(0, -13));
  expect(chosen("query")).toEqual(["blocks.0.query", "blocks.1.query"]);
  expect(chosen(["blocks.1", /^tab/])).toEqual(["table", "blocks.1.query", "blocks.1.out"]);
  expect(chosen("all-linear")).toHaveLength(4);
  expectError(() => chosen("uery"), "INVALID_ARGUMENT", /such as "blocks/);
  expectError(() => new Net().addLora("out").addLora("blocks.0"), "INVALID_ARGUMENT", /has an adapter already/);
  expectError(() => new Sequential(new Embedding(2, 2)).addLora("all-linear"), "INVALID_ARGUMENT", /all-linear/);
});
