// Which kernels a step is made of. packages/nodegrad/test/kernels checks what they compute.
import { cpuBackend, planComputation } from "@nodegrad/graph/compiler";
import { gradients, ops, symbolicAxis, topologicalOrder } from "@nodegrad/graph/internal";
import { expect, test } from "vitest";
import { keepLayouts, laidOut } from "../dist/compiler/kernels/layout.js";
import { viewOf } from "../dist/compiler/kernels/views.js";
import { expectGraph, floats, of } from "./graphs.js";

const backend = cpuBackend({ threads: 2, hasBfloat16: false });

/** The nodes that run, in order, without the reshapes, which cost nothing. */
function nodesOf(outputs, writes = []) {
  const inputs = topologicalOrder([...outputs, ...writes.map(({ value }) => value)]).filter(
    ({ op }) => op.name === "input",
  );
  const nodes = new Set();
  planComputation({ inputs, outputs, writes, writePolicy: "approved" }, backend, (node) =>
    String(nodes.add(node).size),
  );
  return [...nodes].filter(({ op }) => op.name !== "reshape");
}

const namesOf = (...args) => nodesOf(...args).map(({ op }) => op.name.replace("Kernel", ""));
const count = (items, wanted) => items.filter((item) => item === wanted).length;

test("a view sees through reshapes, slices and transposes, for as long as strides can tell them", () => {
  const x = floats(2, 5, 12);
  const heads = ops.transpose(ops.reshape(ops.narrow(x, 2, 4, 4), [2, 5, 2, 2]), 1, 2);
  expect(viewOf(heads, "rows")).toEqual({ base: x, offset: 4, strides: [60, 2, 12, 1] });
  expect(viewOf(ops.reshape(heads, [4, 5, 2]), "rows").base).toBe(heads);
  const turned = ops.transpose(x, 1, 2);
  expect([viewOf(turned, "matrix").base, viewOf(turned, "rows").base]).toEqual([x, turned]);
});

test("ops on images are done in the layout that a kernel left", () => {
  const images = laidOut(floats(2, 4, 5, 6), [0, 3, 1, 2]);
  expectGraph(
    keepLayouts([ops.sum(ops.tanh(ops.reshape(images, [2, 3, 2, 20])), [2, 3], { keepDims: true })]),
    `%0 = input : float32 [2, 4, 5, 6]
     %1 = reshape(%0) : float32 [2, 20, 3, 2]
     %2 = tanh(%1) : float32 [2, 20, 3, 2]
     %3 = sum(%2) [1,3] : float32 [2, 1, 3, 1]
     %4 = transpose(%3) [0,2,3,1] : float32 [2, 3, 1, 1]
     return %4`,
  );
});

test.each([16, symbolicAxis({ name: "n", example: 16, bound: 1024 })])(
  "with a batch of %s, batch norm and ReLU take four passes, and nothing is transposed",
  (batch) => {
    const weights = [floats(8, 3, 3, 3), floats(8), floats(8), floats(5, 8, 3, 3)];
    const convolved = ops.conv(2, floats(batch, 3, 12, 12), weights[0], undefined, {});
    const [normed] = ops.batchNorm(convolved, { weight: weights[1], bias: weights[2] }, 1e-5);
    const loss = ops.sum(ops.square(ops.maxPool(ops.conv(2, ops.relu(normed), weights[3], undefined, {}), 2, 2)));
    const nodes = nodesOf(gradients(loss, weights));
    const isOnImages = ({ op, inputs }) =>
      !op.name.startsWith("conv") && inputs.some(({ shape }) => `${shape}` === `${batch},10,10,8`);
    expect(nodes.filter(isOnImages).map(({ op }) => op.name)).toEqual([
      "momentsKernel",
      ...Array(3).fill("elementwiseKernel"),
    ]);
    expect(nodes.map(({ op }) => op.name)).not.toContain("transpose");
  },
);

test("Adam's update is one kernel", () => {
  const [w, m, v, g, rate] = [floats(4, 3), floats(4, 3), floats(4, 3), floats(4, 3), floats()];
  const [mean, square] = [
    ops.add(ops.mul(m, 0.9), ops.mul(g, 0.1)),
    ops.add(ops.mul(v, 0.99), ops.mul(ops.square(g), 0.01)),
  ];
  const next = ops.sub(w, ops.mul(ops.div(mean, ops.add(ops.sqrt(square), 1e-8)), rate));
  const writes = [m, v, w].map((target, at) => ({ target, value: [mean, square, next][at] }));
  expect(namesOf([], writes)).toEqual(["elementwise"]);
});

test("an activation's gradient is found again from its input, and a dropout mask from its keys", () => {
  const [x, first, second] = [floats(6, 5), floats(7, 5), floats(4, 7)];
  const hidden = ops.dropout(ops.gelu(ops.linear(x, first)), of("int32", 3), 0.5, [6, 7]);
  const nodes = nodesOf(gradients(ops.sum(ops.square(ops.linear(hidden, second))), [first, second]));
  // Before the activation, after dropout, and the gradient of the former.
  expect(
    nodes.flatMap(({ results }) => results).filter(({ shape }) => `${shape}` === "6,7").length,
  ).toBeLessThanOrEqual(4);
  expect(nodes.every(({ op }) => op.name.endsWith("Kernel"))).toBe(true);
});

test("attention reads its heads where they lie, and makes nothing as large as its scores", () => {
  const joined = floats(2, 500, 3 * 4 * 8);
  const [query, key, value] = ops.chunk(joined, 3).map((x) => ops.transpose(ops.reshape(x, [2, 500, 4, 8]), 1, 2));
  const attended = ops.attention("test", {
    query,
    key,
    value,
    causal: true,
    window: 50,
    dropout: 0.1,
    counter: of("int32", 3),
  });
  const nodes = nodesOf(
    gradients(ops.sum(ops.square(ops.reshape(ops.transpose(attended, 1, 2), [2, 500, 32]))), [joined]),
  );
  expect(nodes[0].inputs.slice(0, 3)).toEqual([joined, joined, joined]);
  const sizes = nodes.flatMap((node) => node.results ?? [node]).map(({ shape }) => shape.reduce((a, b) => a * b));
  expect(Math.max(...sizes)).toBe(2 * 500 * 96);
});

test("a backward pass finishes with each layer before it goes on", () => {
  const weights = [floats(9, 8), floats(10, 9), floats(11, 10)];
  const loss = ops.sum(ops.square(weights.reduce((h, w) => ops.linear(h, w), floats(9000, 8))));
  const shapes = nodesOf(gradients(loss, weights)).map(({ results }) => `${results[0].shape}`);
  expect(shapes.slice(-5)).toEqual(["11,10", "9000,10", "10,9", "9000,9", "9,8"]);
});

test("the gradient of a residual connection joins that of its layer norm", () => {
  const [x, weight] = [floats(6, 5), floats(5, 5)];
  const loss = ops.sum(ops.mul(ops.add(x, ops.linear(ops.layerNorm(x, [5], {}, 1e-5), weight)), floats(6, 5)));
  const names = namesOf(gradients(loss, [x]));
  expect([names.at(-1), count(names, "rowNorm")]).toEqual(["rowNormBackward", 1]);
});
