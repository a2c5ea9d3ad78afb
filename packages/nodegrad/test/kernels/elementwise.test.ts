import { compose, withContext } from "@nodegrad/tensor/internal";
import { compile, Dropout, gelu, hardSwish, logSigmoid, mish, rand, silu, softplus, tensor, where } from "nodegrad";
import { expect, test } from "vitest";
import { sumOfAll } from "../../../graph/dist/internal.js";
import { agree, LIBRARIES, withGradients } from "./agree.js";

const UNARY = [
  (x) => x.neg(),
  (x) => x.abs(),
  (x) => x.relu(),
  (x) => x.tanh(),
  (x) => x.sigmoid(),
  (x) => x.mul(0.7),
  (x) => x.clamp(-1, 1).square(),
  (x) => x.clamp(-2, 2).exp(),
  (x) => x.abs().add(1).log(),
  (x) => x.abs().add(1).sqrt(),
  (x) => x.sin(),
];
const BINARY = [
  (a, b) => a.add(b),
  (a, b) => a.sub(b),
  (a, b) => a.mul(b.tanh()),
  (a, b) => a.div(b.abs().add(1)),
  (a, b) => a.maximum(b),
  (a, b) => a.minimum(b),
];

agree("random formulas over broadcasts, views and sums", 60, ({ integer, pick, flip, floats }, seed) => {
  const shape = Array.from({ length: integer(1, 4) }, () => pick([1, 2, 3, 5, 8, 17]));
  if (seed % 3 === 0)
    shape[integer(0, shape.length - 1)] = integer(100, 40_000 / shape.reduce((a, b) => a * b, 1) + 100);
  const axes = [...shape.keys()];
  const [axis, summed, alsoSummed] = [pick(axes), axes.filter(flip), axes.filter(flip)];
  const inputs = [
    floats(shape),
    floats(shape.map((size) => (flip() ? size : 1))),
    floats(shape.slice(integer(0, shape.length))),
    floats(shape.with(axis, shape[axis] + 3)),
    floats(shape.toReversed()),
  ];
  const steps = Array.from({ length: integer(2, seed % 10 === 1 ? 90 : 12) }, (_, at) => [
    pick(UNARY),
    pick(BINARY),
    integer(0, at + 4),
    flip(),
  ]);
  const run = ([a, b, c, long, turned]) => {
    const values = [turned.permute(axes.toReversed()), long.narrow(axis, 2, shape[axis]), c, b, a];
    for (const [unary, binary, other, isFlat] of steps) {
      const last = values.at(-1);
      values.push(binary(isFlat ? unary(last.flatten()).reshape(shape) : unary(last), values[other]).clamp(-4, 4));
    }
    return [values.at(-1), values.at(-2), values.at(-1).abs().sum(summed), values.at(-2).square().sum(alsoSummed)];
  };
  return { inputs, run, least: 1 };
});

agree("every remainder of a vector and of a chunk", 12, ({ floats }, seed) => ({
  inputs: Array.from({ length: 12 }, (_, at) => floats([12 * seed + at + 1], 1, 2)),
  run: (xs) => xs.flatMap((x) => [x.mul(x).add(1), x.greater(2), x.sum()]),
}));

const SPECIAL = [0, -0, 1, -1, 0.5, 3, -100, 100, 1e30, -1e30, Infinity, -Infinity, Number.NaN];

agree("infinities and NaN, in every pair", 1, () => ({
  inputs: [tensor(SPECIAL, { shape: [SPECIAL.length, 1] }), tensor(SPECIAL)],
  run: ([a, b]) => [
    ...["add", "sub", "mul", "div", "maximum", "minimum", "equal", "less", "lessEqual", "greater", "greaterEqual"].map(
      (op) => a[op](b),
    ),
    ...["exp", "log", "sqrt", "tanh", "sigmoid", "erf", "relu", "abs", "neg"].map((op) => b[op]()),
    b.clamp(-1, 2),
    b.cast("bool"),
    where(a.less(b), a, b),
    a.add(b).sum(1),
  ],
  exact: true,
}));

agree("integers and bools", 6, ({ integer, integers, bools }) => {
  const shape = [integer(1, 9), integer(1, 300)];
  return {
    inputs: [integers(shape, -3, 3), integers(shape.slice(1), -3, 3), bools(shape), bools([shape[0], 1])],
    run: ([a, b, p, q]) => [
      ...["add", "equal", "less", "lessEqual", "greater", "greaterEqual"].flatMap((op) => [a[op](b), b[op](a.add(1))]),
      where(p, a, b).cast("float32"),
      where(q, p, a.cast("bool")).logicalOr(p.logicalNot().logicalAnd(q)).cast("int32"),
      p.narrow(1, 0, 1).broadcastTo(shape),
    ],
    tolerance: 0,
  };
});

agree("int64s beyond 32 bits, against constants", 1, () => ({
  inputs: [tensor(BigInt64Array.of(-(2n ** 40n), -(2n ** 31n), -100n, 0n, 7n, 2n ** 31n, 2n ** 32n + 7n, 2n ** 62n))],
  run: ([x]) =>
    ["equal", "less", "lessEqual", "greater", "greaterEqual"].flatMap((op) =>
      [7, -100, 2 ** 31].map((bound) => x[op](bound)),
    ),
  tolerance: 0,
}));

agree("the total of many tensors", 2, ({ integer, floats }, seed) => ({
  inputs: Array.from({ length: seed ? 70 : 3 }, (_, at) => floats([at === 1 ? 5000 : integer(1, 40)], 1, 1)),
  run: (xs) => [compose("total", xs, undefined, sumOfAll)],
}));

agree("activations and their gradients", 6, ({ floats }, seed) => ({
  inputs: [floats([7, 61], 8)],
  run: withGradients([gelu, silu, hardSwish, mish, softplus, logSigmoid][seed]),
}));

agree("random numbers and dropout have the same bits", 8, ({ integer, floats, next }) => {
  const [shape, dropout] = [Array.from({ length: integer(1, 4) }, () => integer(1, 13)), new Dropout(next())];
  return { inputs: [floats(shape)], run: withGradients((x) => [dropout.forward(x), rand(shape).add(x)]), tolerance: 0 };
});

agree("empty axes", 3, ({ floats }, seed) => ({
  inputs: [floats([4, 3, 5].with(seed, 0))],
  run: withGradients((x) => [x.exp().add(1), x.sum(seed), x.sum()]),
}));

test.each(LIBRARIES)("a sum of millions keeps its digits, on $path", (kernels) => {
  const x = tensor(new Float32Array(3 * 2 ** 20).fill(0.1), { shape: [2 ** 19, 6] });
  const totals = withContext({ kernels }, () => compile((x) => [x.sum(), x.sum(0)])(x));
  expect(totals[0].item() / (x.size * Math.fround(0.1))).toBeCloseTo(1, 5);
  for (const total of totals[1].data()) expect(total / (2 ** 19 * Math.fround(0.1))).toBeCloseTo(1, 5);
});

/** Its Taylor series, with terms that are all positive. */
function erf(x) {
  let [term, total] = [x, x];
  for (let n = 1; n < 150; n++) {
    term *= (2 * x * x) / (2 * n + 1);
    total += term;
  }
  return (2 / Math.sqrt(Math.PI)) * Math.exp(-x * x) * total;
}

const FUNCTIONS = {
  exp: [Math.exp, (t) => 87 * t],
  log: [Math.log, (t) => 2 ** (126 * t ** 5)],
  tanh: [Math.tanh, (t) => 12 * t ** 5],
  sigmoid: [(x) => 1 / (1 + Math.exp(-x)), (t) => 80 * t ** 3],
  erf: [erf, (t) => 6 * t ** 3],
};

test.each(Object.keys(FUNCTIONS))("%s is within 3 units in the last place", (name) => {
  const [exact, spread] = FUNCTIONS[name];
  const points = Float32Array.from({ length: 20_000 }, (_, at) => spread((at + 0.5) / 10_000 - 1));
  for (const kernels of LIBRARIES) {
    const results = withContext({ kernels }, () => tensor(points)[name]()).data();
    const errors = Array.from(
      points,
      (x, at) => Math.abs(results[at] - exact(x)) / 2 ** (Math.floor(Math.log2(Math.abs(exact(x)) || 1)) - 23),
    );
    expect(Math.max(...errors)).toBeLessThanOrEqual(3);
  }
});
