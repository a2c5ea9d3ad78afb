import { compile, grad, ones, parameter, tensor, valueAndGrad, zeros } from "@nodegrad/tensor";
import { cacheStatistics, configureExecution } from "@nodegrad/tensor/internal";
import { describe, expect, onTestFinished, test } from "vitest";
import { expectError } from "../../../test-support/expect.js";

const repeat = (times, action) => Array.from({ length: times }, (_, index) => action(index));

function compilationsDuring(action) {
  const before = cacheStatistics().compilations;
  action();
  return cacheStatistics().compilations - before;
}

describe("what is read at every call", () => {
  test("captured tensors, however they were changed", () => {
    const w = tensor([1, 2]);
    const scale = compile((x) => x.mul(w).sum());
    const seen = [scale(ones([2])).item()];
    w.assign(tensor([3, 4]));
    seen.push(scale(ones([2])).item());
    if (w.device.kind === "cpu") w.data()[0] = 10;
    else w.slice(0, 1).assign(10);
    seen.push(scale(ones([2])).item());
    expect(seen).toEqual([3, 7, 14]);
  });

  test("numbers passed as arguments, without compiling again", () => {
    const scale = compile((x, { rate }) => x.mul(rate));
    scale(tensor(2), { rate: 0.5 });
    const results = [];
    expect(compilationsDuring(() => repeat(9, (i) => results.push(scale(tensor(2), { rate: i + 0.5 }).item())))).toBe(
      0,
    );
    expect(results).toEqual(repeat(9, (i) => 2 * i + 1));
  });

  test("an argument is not confused with a captured tensor that it once was", () => {
    const w = tensor(1);
    const plus = compile((x) => x.add(w));
    expect([plus(w).item(), plus(tensor(5)).item()]).toEqual([2, 6]);
  });

  test("shapes, dtypes, strings and booleans each get their own trace", () => {
    const reduce = compile((x, how, negate) => (negate ? x.neg() : x)[how]());
    const results = [
      reduce(ones([2]), "sum", false),
      reduce(ones([3]), "sum", false),
      reduce(ones([3]), "mean", false),
      reduce(ones([3], { dtype: "int32" }), "sum", true),
    ];
    expect(results.map((result) => result.item())).toEqual([2, 3, 1, -3]);
  });
});

test("results keep their structure, and belong to the caller", () => {
  const w = tensor(1);
  const fn = compile((x) => ({ same: [x, x], byName: new Map([["w", w]]), twice: x.mul(2), label: "text" }));
  const first = fn(tensor(3));
  fn(tensor(4));
  w.assign(9);
  first.same[0].assign(0);
  expect([first.same[1], first.byName.get("w"), first.twice].map((x) => x.item())).toEqual([3, 1, 6]);
  expect(first.label).toBe("text");
});

test("the function is traced on calls 1, 2, 4, 8 and so on", () => {
  let traces = 0;
  const fn = compile((x) => {
    traces++;
    return x.neg();
  });
  repeat(100, () => fn(ones([1])));
  expect(traces).toBe(7);
});

describe("a stale JavaScript value is caught", () => {
  test.each([
    ["a number", (state) => (x) => x.mul(state.step), "the number 1 has become 2"],
    ["a branch", (state) => (x) => (state.step === 1 ? x.exp() : x.log()), "it now records other ops"],
    ["data", (state) => (x) => x.mul(tensor([state.step])), "makes one from other data"],
    ["a rebound tensor", (state) => (x) => x.mul(state.weight), "it uses another tensor"],
    ["a result", (state) => (x) => [x, state.step], "it returns other JavaScript values"],
    [
      "an inner function's argument",
      (state) => (x) => compile((a, b) => a.mul(b))(x, state.step),
      "the number 1 has become 2",
    ],
  ])("%s", (_, make, message) => {
    const state = { step: 1, weight: ones([1]) };
    const fn = compile(make(state));
    fn(ones([1]));
    Object.assign(state, { step: 2, weight: zeros([1]) });
    expectError(() => fn(ones([1])), "STALE_TRACE", message);
  });

  test("and the next call uses the new one", () => {
    let factor = 1;
    const fn = compile((x) => x.mul(factor));
    fn(tensor(1));
    factor = 2;
    expect(() => fn(tensor(1))).toThrow();
    expect(fn(tensor(1)).item()).toBe(2);
  });
});

describe("tensors made inside the function", () => {
  test("a local starts afresh at every call", () => {
    const fn = compile((x) => {
      const total = zeros([1]);
      return total.assign(total.add(x));
    });
    expect(repeat(5, () => fn(ones([1])).item())).toEqual([1, 1, 1, 1, 1]);
  });

  test("state made on first use persists", () => {
    let total = null;
    const fn = compile((x) => {
      total ??= zeros([1]);
      return total.assign(total.add(x));
    });
    expect(repeat(5, () => fn(ones([1])).item())).toEqual([1, 2, 3, 4, 5]);
  });
});

describe("assigning to an argument", () => {
  const increment = compile((x, y) => {
    x.assign(x.add(1));
    return y.mul(10);
  });

  test("changes that tensor alone", () => {
    const [a, b] = [tensor([1]), tensor([5])];
    expect([increment(a, b), increment(b, a), a, b].map((x) => x.item())).toEqual([50, 20, 2, 6]);
  });

  test("is seen through another argument with the same storage", () => {
    const a = tensor([1, 2]);
    expect(increment(a.slice(1, 2), a).toArray()).toEqual([10, 30]);
  });
});

test("an argument sees a write to the captured tensor that it is a slice of", () => {
  const w = tensor([1, 2]);
  const fn = compile((x) => {
    w.assign(w.mul(2));
    return x.add(0);
  });
  expect([fn(tensor([7])).item(), fn(w.slice(1, 2)).item(), fn(tensor([7])).item()]).toEqual([7, 8, 7]);
});

describe("misuse is a clear error", () => {
  const outside = tensor(1);
  test.each([
    [(x) => x.item(), "TRACED_VALUE", "item: cannot read a tensor under grad, compile or a Trainer"],
    [(x) => x.add(1).data(), "TRACED_VALUE", "data: cannot read a tensor"],
    [(x) => x.mul(outside.item()), "TRACED_VALUE", "item: cannot read a tensor"],
    [(x, n) => x.mul(n * 2), "TRACED_VALUE", "under compile a number argument is one"],
    [(x, n) => x.sum(n), "INVALID_ARGUMENT", "a number passed to a compiled function is a Tensor inside it"],
    [(x) => Promise.resolve(x), "ASYNC_TRACE", "async or returns a promise"],
    [(x) => parameter(x), "TRACED_VALUE", "Make parameters before"],
  ])("%s", (fn, code, message) => expectError(() => compile(fn)(ones([1]), 0), code, message));

  test("an async function", () => {
    expectError(() => compile(async (x) => x), "ASYNC_TRACE", "compile: the function is async");
    expectError(() => grad(async (x) => x), "ASYNC_TRACE", "grad: the function is async");
  });

  test("a typed array as an argument", () => {
    expectError(() => compile((x) => x)(new Float32Array(1)), "INVALID_ARGUMENT", "Wrap it with tensor()");
  });

  test("a tensor that escaped its trace", () => {
    let escaped = null;
    compile((x) => {
      escaped = x.add(1);
    })(ones([1]));
    for (const use of [() => escaped.item(), () => escaped.add(1), () => compile((x) => x.add(escaped))(ones([1]))]) {
      expectError(use, "TRACED_VALUE", "has no value outside that call");
    }
  });

  test("and a call that fails assigns nothing", () => {
    const w = tensor([1, 2]);
    const fn = compile((index) => w.assign(w.add(w.indexSelect(0, index))));
    expectError(() => fn(tensor([2n])), "INDEX_OUT_OF_RANGE", "index 2");
    expect(w.toArray()).toEqual([1, 2]);
    expect(fn(tensor([1n])).toArray()).toEqual([3, 4]);
  });
});

describe("grad", () => {
  test("is with respect to the argument, not to the same tensor captured", () => {
    const x = tensor(3);
    expect(grad((y) => y.mul(x))(x).item()).toBe(3);
  });

  test("nests, and compiles", () => {
    const third = compile(grad(grad(grad((x) => x.pow(4)))));
    expect([third(2).item(), third(tensor(3)).item()]).toEqual([48, 72]);
  });

  test("gives zeros for what the loss does not use", () => {
    const { value, grads } = valueAndGrad(({ used }) => used.square())({ used: tensor(3), unused: ones([2]) });
    expect([value.item(), grads.used.item(), grads.unused.toArray()]).toEqual([9, 6, [0, 0]]);
  });

  test("of named tensors comes in the same kind of container", () => {
    const w = tensor([1, 2]);
    const loss = (x) => w.mul(x).sum();
    expect(valueAndGrad({ w }, loss)(tensor([3, 4])).grads.w.toArray()).toEqual([3, 4]);
    expect(
      valueAndGrad(
        new Map([["w", w]]),
        loss,
      )(5)
        .grads.get("w")
        .toArray(),
    ).toEqual([5, 5]);
    expect(valueAndGrad({ tail: w.slice(1, 2) }, loss)(tensor([3, 4])).grads.tail.toArray()).toEqual([4]);
  });

  test("with a new closure, number and slice at each step compiles once", () => {
    const data = tensor([1, 2, 3, 4, 5]);
    const at = (i) =>
      grad((w) =>
        w
          .mul(data.slice(i, i + 1))
          .mul(i + 0.5)
          .sum(),
      )(tensor(1)).item();
    const results = [];
    expect(compilationsDuring(() => repeat(5, (i) => results.push(at(i))))).toBe(1);
    expect(results).toEqual([0.5, 3, 7.5, 14, 22.5]);
  });

  test.each([
    [() => grad((x) => x)(ones([2])), "SHAPE_MISMATCH", "grad: the loss must be one number, but is float32 [2]"],
    [() => grad(() => 1)(ones([])), "INVALID_ARGUMENT", "the loss must be a Tensor, but the function returned 1"],
    [() => grad((x) => x.argmax())(ones([2])), "DTYPE_MISMATCH", "the loss must be a float, but is int64"],
    [() => grad((x) => x.mean())(tensor([1n])), "DTYPE_MISMATCH", "the first argument must be floating point"],
  ])("refuses %s", expectError);
});

test("a chain of 20,000 ops overflows no stack", () => {
  configureExecution({ optimize: false });
  onTestFinished(() => configureExecution());
  const chain = (x) => repeat(20_000, () => 1).reduce((y, one) => y.add(one), x);
  const { value, grads } = compile(valueAndGrad(chain))(tensor(0));
  expect([value.item(), grads.item()]).toEqual([20_000, 1]);
});

test("the cache stays within its bytes, and an evicted program comes back", () => {
  const cacheBytes = 2 ** 20;
  configureExecution({ cacheBytes });
  onTestFinished(() => configureExecution());
  const total = compile((x) => x.mean().mul(x.shape[0]).round());
  const sizes = [...repeat(60, (i) => i + 1), 1, 2];
  expect(compilationsDuring(() => expect(sizes.map((n) => total(ones([n])).item())).toEqual(sizes))).toBe(62);
  expect(cacheStatistics().bytes).toBeLessThanOrEqual(cacheBytes);
});

test("a plain tensor that is differentiated by is the same one as an argument and as a capture", () => {
  const w = tensor([2]);
  const functions = [
    [(x) => valueAndGrad({ w }, () => x.mul(x).sum())().grads.w, w],
    [(model) => valueAndGrad(model, () => w.mul(w).sum())().grads.w, { w }],
    [(model, x) => valueAndGrad(model, () => x.mul(x).sum())().grads.w, { w }, w],
  ];
  expect(functions.map(([fn, ...args]) => compile(fn)(...args).item())).toEqual([4, 4, 4]);
});
