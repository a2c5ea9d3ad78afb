import { loadOnnx } from "@nodegrad/onnx";
import { formatGraph } from "@nodegrad/tensor";
import { expect, test } from "vitest";
import { node } from "./build.js";
import { expectOutputsAndGradients, floats, modelOf } from "./rules.js";

const NUMBERS = Object.fromEntries(
  Object.entries({ small: 1e-3, half: 0.5, one: 1, two: 2, root: Math.SQRT2 }).map(([name, value]) => [
    name,
    floats([value], []),
  ]),
);
const X = { x: [2, 3, 4], w: [4], b: [4] };
const HEADS = { q: [2, 2, 3, 4], k: [2, 2, 4, 5], v: [2, 2, 5, 3], mask: [2, 1, 1, 5] };

/** Lines such as "y = Add a b". */
const norm = (axis) => [
  `m = ReduceMean x ${axis}`,
  "c = Sub x m",
  "s = Pow c two",
  `t = ReduceMean s ${axis}`,
  "u = Add t small",
  "r = Sqrt u",
  "n = Div c r",
];
const curve = (divisor) => [`a = Div x ${divisor}`, "e = Erf a", "g = Add e one"];
const scores = ["p = MatMul q k", "s = Div p two", "t = Add mask s"];

const CASES = [
  ["layer norm", X, [...norm(-1), "o = Mul n w", "y = Add o b"], "normalization"],
  ["layer norm with its bias before its weight", X, [...norm(-1), "o = Add b n", "y = Mul w o"], "normalization"],
  [
    "RMS norm",
    X,
    [
      "s = Mul x x",
      "t = ReduceMean s -1",
      "u = Add t small",
      "r = Sqrt u",
      "i = Div one r",
      "n = Mul x i",
      "y = Mul w n",
    ],
    "normalization",
  ],
  ["a norm along another axis", X, [...norm(1), "y = Mul n w"], undefined],
  ["GELU, halved last", X, [...curve("root"), "h = Mul x g", "y = Mul h half"], "withGradient"],
  ["GELU, halved first", X, [...curve("root"), "h = Mul half x", "y = Mul h g"], "withGradient"],
  ["a wider curve than GELU's", X, [...curve("two"), "h = Mul x g", "y = Mul h half"], undefined],
  ["attention", HEADS, [...scores, "a = Softmax t 3", "y = MatMul a v"], "attention"],
  ["a softmax over the queries", HEADS, [...scores, "a = Softmax t 2", "y = MatMul a v"], undefined],
];

test.each(CASES)("%s", async (_, shapes, lines, composite) => {
  const nodes = lines.map((line) => {
    const [output, , type, ...inputs] = line.split(" ");
    const axis = /\d/.test(inputs.at(-1)) ? Number(inputs.pop()) : undefined;
    return node(type, inputs, output, { ReduceMean: { axes: [axis] }, Softmax: { axis } }[type]);
  });
  const used = Object.entries({ ...shapes, ...NUMBERS }).filter(([name]) =>
    nodes.some(({ input }) => input.includes(name)),
  );
  const made = modelOf(nodes, Object.fromEntries(used), ["y"], 13);
  await expectOutputsAndGradients(made);
  const model = await loadOnnx(made.bytes);
  const graph = formatGraph((inputs) => model.forward(inputs), [made.tensors]);
  expect(graph.match(/normalization|attention|withGradient/g) ?? []).toEqual(composite ? [composite] : []);
});
