import { cpuBackend, PLAIN_CPU, planComputation } from "@nodegrad/graph/compiler";
import { defineOp, fingerprint, gradients, ops, topologicalOrder } from "@nodegrad/graph/internal";
import { expect, test } from "vitest";
import { expectError } from "../../../test-support/expect.js";
import { floats, kernelsIn } from "./graphs.js";

const count = (items, wanted) => items.filter((item) => item === wanted).length;

test("a step is two graphs, and the second holds the whole update and nothing else", () => {
  const [x, w, v] = [floats(4, 3), floats(3, 2), floats(3, 2)];
  const loss = ops.sum(ops.matmul(x, w));
  const velocity = ops.add(ops.mul(v, 0.9), gradients(loss, [w])[0]);
  const writes = [
    { target: v, value: velocity },
    { target: w, value: ops.sub(w, ops.mul(velocity, 0.1)) },
  ];
  const {
    compute: [compute],
    update: [update],
  } = planComputation({ inputs: [x, w, v], outputs: [loss], writes }, PLAIN_CPU);
  expect(kernelsIn(update)).toEqual(["Mul", "Add", "Mul", "Sub"]);
  expect(update.outputs.map(({ buffer }) => buffer)).toEqual([2, 1]);
  expect(compute.outputs.every(({ buffer }) => buffer > 2)).toBe(true);
});

test("only the gradients that are asked for are built", () => {
  const [x, w] = [floats(4, 3), floats(3, 2)];
  const names = topologicalOrder(gradients(ops.sum(ops.matmul(ops.tanh(x), w)), [w])).map(({ op }) => op.name);
  expect([count(names, "matmul"), count(names, "sub")]).toEqual([1, 0]);
});

test("a missing rule, and a rule that gives the wrong shape, are named", () => {
  const x = floats(3);
  const through = (gradient) => gradients(ops.sum(defineOp({ name: "odd", infer: ([a]) => a, gradient })([x])), [x]);
  expectError(() => through(undefined), "NOT_DIFFERENTIABLE", "odd has no gradient rule");
  expectError(() => through(() => floats(2)), "NOT_DIFFERENTIABLE", "the rule of odd gave float32 [2] for input 0");
});

test("a fingerprint ignores which inputs feed a graph, and nothing else", () => {
  const keyOf = (build) => fingerprint([build(floats(2), floats(2))]).key;
  const builds = [
    ops.add,
    ops.sub,
    (a) => ops.add(a, a),
    ...[0, -0, Number.NaN, Infinity].map((n) => (a) => ops.add(a, n)),
  ];
  expect(builds.map(keyOf)).toEqual(builds.map(keyOf));
  expect(new Set(builds.map(keyOf)).size).toBe(builds.length);
});

test("ten times as many equal blocks have no more graphs to load", () => {
  const graphsFor = (blocks) => {
    const [x, weights] = [floats(2, 3), Array.from({ length: blocks }, () => floats(3, 3))];
    const loss = ops.sum(weights.reduce((h, w) => ops.add(h, ops.tanh(ops.matmul(h, w))), x));
    const computation = { inputs: [x, ...weights], outputs: [loss, ...gradients(loss, weights)], writes: [] };
    const { compute } = planComputation(computation, cpuBackend({ threads: 2, hasBfloat16: false }, 150));
    return [compute.length, new Set(compute.map(({ model }) => model)).size];
  };
  const [segments, graphs] = graphsFor(400);
  expect(segments).toBeGreaterThan(80);
  expect(graphs).toBeLessThanOrEqual(graphsFor(40)[1] + 1);
});
