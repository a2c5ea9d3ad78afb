import { readdirSync, readFileSync, writeFileSync } from "node:fs";
import { join } from "node:path";
import { Conv2d, crossEntropy, Flatten, Linear, MaxPool2d, Module, ReLU, Sequential } from "@nodegrad/layers";
import { saveOnnx } from "@nodegrad/onnx";
import { concat, conv2d, grad, manualSeed, maxPool2d, ones, rand, randn, tensor, where, zeros } from "@nodegrad/tensor";
import { beforeEach, describe, expect, test } from "vitest";
import { expectClose, expectRejection } from "../../../test-support/expect.js";
import { temporaryFolder } from "../../../test-support/folder.js";
import { modelAt, runAsStranger, save, sizesOf } from "./stranger.js";

beforeEach(() => manualSeed(0));

const moduleOf = (forward) => Object.assign(new Module(), { forward });

const graphOf = (path) => modelAt(path).graph;

test("a network becomes plain ONNX with named weights and a dynamic batch", async () => {
  const model = new Sequential(new Conv2d(1, 2, 3), new ReLU(), new MaxPool2d(2), new Flatten(), new Linear(18, 4));
  const path = await save(model, { inputs: { x: randn([1, 1, 8, 8]) } });
  const { node, input, output, initializer } = graphOf(path);
  const pool = ["Relu", "MaxPool", "AveragePool", "Min", "Sub"];
  expect(node.map(({ domain, opType }) => domain + opType)).toEqual(["Conv", ...pool, "Relu", "Reshape", "Gemm"]);
  expect([...input, ...output].map((port) => [port.name, sizesOf(port)])).toEqual([
    ["x", ["batch", 1, 8, 8]],
    ["output", ["batch", 4]],
  ]);
  expect(initializer.map(({ name }) => name)).toEqual(expect.arrayContaining([...model.parameters().keys()]));
  const x = randn([7, 1, 8, 8]);
  expectClose((await runAsStranger(path, { x })).output, model.forward(x));
});

describe("with every axis but the channels dynamic", () => {
  const [table, filters] = [randn([20, 1]), randn([2, 2, 3, 3])];
  test.each([
    ["the input itself", (x) => x],
    ["a constant", () => table],
    ["reshape with dim", (x) => x.reshape([x.dim(0), -1]).softmax()],
    [
      "reshape to merged axes",
      (x) =>
        x
          .permute([0, 2, 3, 1])
          .reshape([-1, 2])
          .matmul(filters.reshape([2, -1])),
    ],
    ["mean", (x) => x.mean([0, 2])],
    ["a size as a number", (x) => x.sum().div(x.dim(3))],
    ["max and argmax", (x) => x.max(2).add(x.argmax(2)).add(x.greater(0).sum(2))],
    ["narrow to a size", (x) => x.add(table.narrow(0, 0, x.dim(2)))],
    ["narrow from the end", (x) => x.narrow(3, -2, 2)],
    ["concat and zeros", (x) => concat([x, x, ones([x.dim(0), 2, x.dim(2), 1])], 3).flatten(2)],
    ["strided conv and pool", (x) => maxPool2d(conv2d(x, filters, { stride: 2, padding: 1 }), 2).flatten(1)],
    ["where and a captured local", (x) => where(x.less(0), tensor([[[1]], [[2]]]), x)],
    ["a local that is assigned to", (x) => zeros([]).assign(x.sum()).mul(2)],
    ["a gradient", grad((x) => x.tanh().mean(1).square().sum())],
    ["a loss", (x) => crossEntropy(x.mean([2, 3]), x.sum([2, 3]).argmax(1))],
  ])("%s runs at other sizes", async (_, forward) => {
    const options = { inputs: { x: randn([2, 2, 6, 6]) }, dynamicAxes: { x: { 2: "height", 3: "width" } } };
    const x = randn([5, 2, 9, 12]);
    expectClose((await runAsStranger(await save(moduleOf(forward), options), { x })).output, forward(x));
  });
});

test.each([
  ["in order", (a, b) => ({ sum: a.add(b), difference: a.sub(b) })],
  ["as one object", ({ a, b }) => ({ sum: a.add(b), difference: a.sub(b) })],
])("several inputs are passed %s, and results keep their keys", async (_, forward) => {
  const path = await save(moduleOf(forward), { inputs: { a: ones([2]), b: ones([2]) } });
  const { sum, difference } = await runAsStranger(path, { a: tensor([5]), b: tensor([3]) });
  expect([sum.item(), difference.item()]).toEqual([8, 2]);
});

test("another forward can be exported, and an axis fixed", async () => {
  const model = new Linear(2, 3);
  const forward = ({ weight }) => ({ bias: model.forward(weight).softmax() });
  const path = await save(model, { inputs: { weight: ones([2]) }, dynamicAxes: { weight: { 0: null } }, forward });
  const weight = tensor([1, -2]);
  expect(sizesOf(graphOf(path).input[0])).toEqual([2]);
  expectClose((await runAsStranger(path, { weight })).bias, forward({ weight }).bias);
});

test("it evaluates, and restores each module's mode", async () => {
  class Noisy extends Module {
    forward(x) {
      return this.training ? x.add(rand([1])) : x.mul(2);
    }
  }
  const model = new Sequential(new Noisy(), new Noisy().eval());
  const path = await save(model, { inputs: { x: ones([1]) } });
  expect((await runAsStranger(path, { x: ones([1]) })).output.item()).toBe(4);
  expect([model.training, model[0].training, model[1].training]).toEqual([true, true, false]);
});

describe.each([1, 4])("a failed export leaves the old file, with an example of %i rows", (rows) => {
  test.each([
    [
      "a size used as a number",
      (x) => x.sum(0).div(x.shape[0]),
      "EXPORT_FAILED",
      "the file's \"output\" differs from the model's",
    ],
    [
      "a size used in a shape",
      (x) => x.reshape([x.shape[0], -1]),
      "EXPORT_FAILED",
      "gives another shape than the model",
    ],
    [
      "a size used in a fixed shape",
      (x) => x.reshape([x.shape[0], 4]),
      "SHAPE_MISMATCH",
      "x.dim(axis) follows a dynamic axis",
    ],
    ["arithmetic on a dynamic size", (x) => x.mul(x.dim(0) * 2), "TRACED_VALUE", "the size batch is not a number"],
    ["random numbers", (x) => x.add(rand([4])), "EXPORT_FAILED", "draws random numbers"],
    ["reading a value", (x) => x.mul(x.sum().item()), "TRACED_VALUE", "cannot read a tensor"],
    ["a result that is no tensor", () => 3, "INVALID_ARGUMENT", "the result of forward must be"],
  ])("%s", async (_, forward, code, message) => {
    const folder = temporaryFolder();
    const path = join(folder, "model.onnx");
    writeFileSync(path, "old");
    await expectRejection(saveOnnx(path, moduleOf(forward), { inputs: { x: ones([rows, 4]) } }), code, message);
    expect([readdirSync(folder), readFileSync(path, "utf8")]).toEqual([["model.onnx"], "old"]);
  });
});

test.each([
  [{ inputs: { x: [1] } }, "INVALID_ARGUMENT", '"x" in inputs must be a Tensor'],
  [
    { inputs: { output: ones([1]) } },
    "INVALID_ARGUMENT",
    "the name of an output must be some text that names no input",
  ],
  [{ inputs: { x: ones([1]) }, dynamicAxes: { y: {} } }, "INVALID_ARGUMENT", "one of the inputs (x)"],
  [
    { inputs: { x: ones([1]) }, dynamicAxes: { x: { 1: "n" } } },
    "INVALID_ARGUMENT",
    "an axis of [1] must be from -1 to 0",
  ],
  [{ inputs: { x: ones([1, 2]) }, dynamicAxes: { x: { 1: "batch" } } }, "SHAPE_MISMATCH", 'the axis "batch" has size'],
])("refuses bad options: %#", (options, code, message) => expectRejection(save(new ReLU(), options), code, message));

test("a path that cannot be written is named, and nothing is left behind", async () => {
  const folder = temporaryFolder();
  await saveOnnx(join(folder, "taken", "model.onnx"), new ReLU(), { inputs: { x: ones([1]) } });
  await expectRejection(
    saveOnnx(join(folder, "taken"), new ReLU(), { inputs: { x: ones([1]) } }),
    "WRITE_FAILED",
    "cannot write",
  );
  expect(readdirSync(folder)).toEqual(["taken"]);
});

test("a branch on a size is refused, also where nearby sizes take the same one", async () => {
  const forward = ({ x }) => (x.shape[0] > 100 ? x.neg() : x.tanh());
  const saving = saveOnnx(join(temporaryFolder(), "model.onnx"), new Linear(1, 1), {
    inputs: { x: ones([4, 2]) },
    forward,
  });
  await expectRejection(saving, "EXPORT_FAILED", "does other things when");
});

test("an example of zeros does not hide a size that was used as a number", async () => {
  const options = {
    inputs: { x: ones([1, 4]).mul(0) },
    dynamicAxes: { x: { 1: "length" } },
    forward: ({ x }) => x.sum(1).div(x.shape[1]),
  };
  await expectRejection(
    saveOnnx(join(temporaryFolder(), "m.onnx"), new ReLU(), options),
    "EXPORT_FAILED",
    "differs from the model's",
  );
});
