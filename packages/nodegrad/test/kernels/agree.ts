// Holds the kernels against the decompositions, on the runtime's standard ops.
import { allKernels } from "@nodegrad/runtime/internal";
import { withContext } from "@nodegrad/tensor/internal";
import { compile, grad, manualSeed, tensor } from "nodegrad";
import { expect, inject, test } from "vitest";
import { chooser } from "../../../../test-support/random.js";

/** `pnpm test:kernels` gives others: those under a sanitizer, under an emulator, and from the release's compiler. */
export const LIBRARIES = inject("libraries") ?? allKernels();

export function drawsFor(seed) {
  const draws = chooser(seed);
  const { next, integer, pick } = draws;
  const filled = (shape, make, dtype) =>
    tensor(Array.from({ length: shape.reduce((a, b) => a * b, 1) }, make), { shape, dtype });
  const floats = (shape, scale = 1, shift = 0) => filled(shape, () => (2 * next() - 1) * scale + shift, "float32");
  return {
    ...draws,
    floats,
    flip: () => next() < 0.5,
    pair: (least, most) => [integer(least, most), integer(least, most)],
    integers: (shape, least, most, dtype = "int32") => filled(shape, () => integer(least, most), dtype),
    bools: (shape, share = 0.5) => filled(shape, () => next() < share, "bool"),
    /** A copy with an infinity or a NaN in it. */
    spoiled: (x, value = pick([Number.NaN, Infinity, -Infinity])) =>
      tensor(x.data().with(integer(0, x.size - 1), value), { shape: x.shape }),
  };
}

/** Finite elements are within `tolerance` of the largest. The others must be the same, or with `exact` off, not finite. */
export function expectAgreement(actual, expected, label, { tolerance = 1e-5, exact = false, least = 1e-30 } = {}) {
  expect([actual.shape, actual.dtype], label).toEqual([expected.shape, expected.dtype]);
  const [got, wanted] = [actual, expected].map((x) => Array.from(x.data(), Number));
  const bound =
    tolerance *
    wanted.reduce((most, value) => (Number.isFinite(value) ? Math.max(most, Math.abs(value)) : most), least);
  const worst = wanted.findIndex((value, at) =>
    Number.isFinite(value)
      ? !(Math.abs(got[at] - value) <= bound)
      : exact
        ? !Object.is(got[at], value)
        : Number.isFinite(got[at]),
  );
  expect(worst, `${label}: element ${worst} is ${got[worst]}, not ${wanted[worst]}`).toBe(-1);
}

/** The value of `fn`, and its gradients under an uneven upstream gradient. */
export function withGradients(fn) {
  return (inputs) => {
    let values: unknown[] = [];
    const gradients = grad((xs) => {
      values = [fn(...xs)].flat();
      return values.map((y) => y.mul(uneven(y.shape)).sum()).reduce((a, b) => a.add(b));
    })(inputs);
    return [...values, ...gradients];
  };
}

function uneven(shape) {
  return tensor(
    Float32Array.from({ length: shape.reduce((a, b) => a * b, 1) }, (_, at) => 0.5 + Math.sin(at * at)),
    { shape },
  );
}

/** `make` gives a case: its inputs, a function from their list to a list of results, and how those must agree. */
export function agree(name, seeds, make) {
  test.each([...Array(seeds).keys()])(`${name}, seed %i`, (seed) => {
    const { inputs, run, ...options } = make(drawsFor(seed), seed);
    const under = (settings) =>
      withContext(settings, () => {
        manualSeed(seed);
        return compile(run)(inputs);
      });
    const expected = under({ tuned: false });
    for (const kernels of LIBRARIES) {
      const results = under({ kernels: { ...kernels, ...options.library?.(kernels) } });
      expect(results.length).toBe(expected.length);
      for (const [index, result] of results.entries())
        expectAgreement(result, expected[index], `${kernels.path}, result ${index}`, options);
    }
  });
}
