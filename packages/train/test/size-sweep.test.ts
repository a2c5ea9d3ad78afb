import { contrastiveLoss, crossEntropy, scaledDotProductAttention, sinusoidalPositions } from "@nodegrad/layers";
import { compile, concat, manualSeed, maxPool1d, randn, valueAndGrad } from "@nodegrad/tensor";
import { expect, test } from "vitest";
import { expectClose } from "../../../test-support/expect.js";

// One compiled function meets all the sizes in turn, and is held to a trace that has numbers for them.

/** Two that make the axes symbolic, and then equal sizes, the constant 4, short ones, and one past the bound. */
const SIZES = [
  [3, 7],
  [2, 8],
  [4, 4],
  [5, 3],
  [2, 2],
  [1, 5],
  [2, 0],
  [1030, 6],
];

const CASES = {
  "ranges that run out": (x) => concat([x.range(1, { start: 3, end: -1, step: 2 }), x.range(1, { start: -4 })], 1),
  "a variance of too few": (x) => x.range(1, { start: 1 }).variance(1).cumsum(0),
  "the greatest of a remainder": (x) => x.range(1, { start: 2 }).topk(2, { axis: 1 }).values,
  "a reflection": (x) => x.transpose().pad([[3, 2]], { mode: "reflect" }),
  "a window": (x) => maxPool1d(x.transpose(), 4, { stride: 2 }),
  "an operand that is at times 1 long": (x) => x.add(x.range(1, { start: 2 })),
  "one axis as an index into another": (x) => x.select(1, x.dim(0)),
  "causal attention with positions": (x) =>
    scaledDotProductAttention(x.add(sinusoidalPositions(x.dim(1), 4)), x, x, { causal: true, dropout: 0.2 }),
  "as many classes as steps": (x) => crossEntropy(x.select(2, 0), x.select(2, 1).softmax(), { labelSmoothing: 0.1 }),
  "pairs among more keys": (x) => contrastiveLoss(x.select(1, 0), x.select(0, 0)),
};

function outcomeOf(fn, x) {
  manualSeed(3);
  try {
    return { results: fn(x) };
  } catch (error) {
    return { error: `${error.code} ${error.message}` };
  }
}

test.each(Object.keys(CASES))("at any sizes, the values, gradients and errors are the same: %s", (name) => {
  const plain = (x) => Object.values(valueAndGrad((y) => CASES[name](y).square().sum().add(y.sum()))(x));
  const compiled = compile(plain);
  manualSeed(1);
  for (const x of SIZES.map((sizes) => randn([...sizes, 4]))) {
    const [actual, expected] = [outcomeOf(compiled, x), outcomeOf(plain, x)];
    expect(actual.error, `at ${x.shape}`).toBe(expected.error);
    for (const [index, wanted] of (expected.results ?? []).entries()) {
      const isNaNs = [actual.results[index], wanted].map((each) => JSON.stringify(each).includes("null"));
      expect(isNaNs[0], `NaN at ${x.shape}`).toBe(isNaNs[1]);
      if (!isNaNs[1]) expectClose(actual.results[index], wanted, 1e-4);
    }
  }
});
