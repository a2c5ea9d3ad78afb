import { compile, concat, conv2d, full, grad, linear, maxPool2d, ones, tensor, where, zeros } from "@nodegrad/tensor";
import { configureExecution } from "@nodegrad/tensor/internal";
import { afterAll, beforeAll, describe, expect, test } from "vitest";
import { elementsOf } from "../../../test-support/expect.js";

const row = (...values) => tensor(values, { shape: [1, 1, 1, values.length] });
const gradientsOf = (fn, ...inputs) => grad((xs) => fn(...xs).sum())(inputs);

describe.each([true, false])("with the runtime's optimizer %s", (optimize) => {
  beforeAll(() => configureExecution({ optimize }));
  afterAll(() => configureExecution());

  test("a broadcast operand of matmul gets the sum over the batch", () => {
    const a = tensor([1, 2, 3, 4, 5, 6, 7, 8], { shape: [2, 2, 2] });
    const [da, db] = gradientsOf((x, y) => x.matmul(y), a, tensor([9, 10, 11, 12], { shape: [2, 2] }));
    expect(elementsOf(db)).toEqual([16, 16, 20, 20]);
    expect(elementsOf(da)).toEqual([19, 23, 19, 23, 19, 23, 19, 23]);
  });

  test("a matrix's gradient is not built once per row", () => {
    // One [256, 4096] matrix per row would be 8 GiB, which is refused.
    const dw = grad((w) => ones([2048, 1, 256]).matmul(w).sum())(ones([256, 4096]));
    expect([dw.min().item(), dw.max().item()]).toEqual([2048, 2048]);
  });

  test("overlapping windows add their gradients", () => {
    expect(elementsOf(gradientsOf((x) => maxPool2d(x, [1, 2], { stride: 1 }), row(1, 3, 2))[0])).toEqual([0, 2, 0]);
  });

  test("a tie in a window gives the gradient once", () => {
    expect(elementsOf(gradientsOf((x) => maxPool2d(x, 2), ones([1, 1, 2, 2]))[0])).toEqual([1, 0, 0, 0]);
  });

  test("padding never takes a gradient, even beside -Infinity", () => {
    const pool = (x) => maxPool2d(x, [1, 2], { padding: [0, 1] });
    expect(elementsOf(gradientsOf(pool, row(-Infinity, -5))[0])).toEqual([1, 1]);
  });

  test("inputs that a strided convolution skips get no gradient", () => {
    const [x, w] = [row(1, 2, 3, 4, 5, 6, 7), row(1, 2, 3, 4)];
    const conv = (a, b) => conv2d(a, b, { stride: 4 });
    expect(elementsOf(conv(x, w))).toEqual([30]);
    expect(elementsOf(gradientsOf(conv, x, w)[0])).toEqual([1, 2, 3, 4, 0, 0, 0]);
  });

  test("a dilated convolution", () => {
    const gradients = gradientsOf((x, w) => conv2d(x, w, { dilation: 2 }), row(1, 2, 3, 4, 5), row(1, 10));
    expect(gradients.map(elementsOf)).toEqual([
      [1, 1, 11, 10, 10],
      [6, 12],
    ]);
  });

  test("repeated indices add up", () => {
    const dx = grad((x) =>
      x
        .indexSelect(0, tensor([0n, 0n]))
        .mul(tensor([0.25, 0.5]))
        .sum(),
    )(tensor([0.1]));
    expect(elementsOf(dx)).toEqual([0.75]);
  });

  test("100,000 repeats of one index lose no update to a race", () => {
    const indices = zeros([100_000], { dtype: "int64" });
    for (let run = 0; run < 5; run++) {
      const dx = grad((x) => x.indexSelect(0, indices).sum())(zeros([2, 4]));
      expect(elementsOf(dx)).toEqual([100_000, 100_000, 100_000, 100_000, 0, 0, 0, 0]);
    }
  });

  test("a masked infinite gradient is 0, not NaN", () => {
    expect(elementsOf(gradientsOf((x) => x.relu().sqrt(), tensor([-1, 4]))[0])).toEqual([0, 0.25]);
    expect(elementsOf(gradientsOf((x) => where(x.greater(0), x, 0).pow(0.5), tensor([-1, 4]))[0])).toEqual([0, 0.25]);
    expect(elementsOf(gradientsOf((x) => maxPool2d(x, [1, 2]).log(), row(0, -1))[0])).toEqual([Infinity, 0]);
  });

  test("empty operands", () => {
    expect(zeros([0, 2]).matmul(ones([2])).shape).toEqual([0]);
    expect(elementsOf(ones([16, 0]).matmul(ones([0, 16])))).toEqual(Array(256).fill(0));
    expect(elementsOf(linear(ones([2, 0]), ones([1, 0]), tensor([3])))).toEqual([3, 3]);
    expect([zeros([0]).sum().item(), zeros([0]).mean().item()]).toEqual([0, Number.NaN]);
    expect(concat([zeros([0, 2]), ones([1, 2])]).toArray()).toEqual([[1, 1]]);
    expect(maxPool2d(conv2d(zeros([0, 1, 4, 4]), ones([2, 1, 3, 3])), 2).shape).toEqual([0, 2, 1, 1]);
    const gradients = gradientsOf((x, w) => maxPool2d(conv2d(x, w), 2), zeros([0, 1, 3, 3]), ones([1, 1, 2, 2]));
    expect(gradients.map(elementsOf)).toEqual([[], [0, 0, 0, 0]]);
    expect(elementsOf(gradientsOf((x) => x.indexSelect(0, zeros([0], { dtype: "int64" })), ones([2]))[0])).toEqual([
      0, 0,
    ]);
  });

  test.each([0, 1, 17, 39])("a NaN at position %i is not hidden", (position) => {
    const x = ones([40]);
    x.slice(position, position + 1).assign(Number.NaN);
    const results = [x.max(), x.min(), x.reshape([4, 10]).max(0), x.relu(), x.maximum(2), x.softmax(), x.tanh()];
    expect(results.map((result) => result.sum().item())).toEqual(Array(7).fill(Number.NaN));
    expect(x.argmax().item()).toBe(position);
  });

  test("sigmoid keeps its relative precision far from 0", () => {
    const logSigmoid = (x) => x.sigmoid().log();
    expect(logSigmoid(tensor(-30)).item()).toBeCloseTo(-30, 5);
    expect(grad(logSigmoid)(tensor(-30)).item()).toBeCloseTo(1, 5);
    expect(tensor([-200, 200]).sigmoid().toArray()).toEqual([0, 1]);
  });

  test("the maximum of nothing but -Infinity", () => {
    expect(full([3], -Infinity).max().item()).toBe(-Infinity);
  });

  test("a long float32 sum does not stall at 2²⁴", () => {
    const total = compile((x) => x.broadcastTo([20_000_000]).sum())(ones([1]));
    expect(total.item()).toBe(20_000_000);
  });
});

test("a single op on the CPU computes with subnormal numbers", () => {
  const tiny = tensor([2 ** -140], { device: "cpu" });
  expect([tiny.mul(2).item(), tiny.cast("float64").item(), tiny.greater(0).item()]).toEqual([2 ** -139, 2 ** -140, 1]);
});

test.each([
  [[1_000_000, 3], 0],
  [[1_000_003], 0],
  [[5000, 28, 28], undefined],
  [
    [4099, 2, 67],
    [0, 2],
  ],
  [
    [300, 300, 2, 2],
    [0, 1, 3],
  ],
])("a float32 mean over %j along %j keeps its digits", (shape, axes) => {
  for (const mean of elementsOf(full(shape, 0.1).mean(axes))) expect(mean).toBeCloseTo(0.1, 5);
});

test("a dead row's infinite gradient is masked, also through a matrix product", () => {
  const [dx] = gradientsOf(
    (x) =>
      x
        .relu()
        .matmul(ones([2, 1]))
        .sqrt(),
    tensor([
      [-1, -2],
      [1, 3],
    ]),
  );
  expect(elementsOf(dx)).toEqual([0, 0, 0.25, 0.25]);
});

test("where keeps a missing target out of the gradient", () => {
  const y = tensor([1, Number.NaN]);
  const known = y.isNaN().logicalNot();
  const [dx] = gradientsOf((x) => where(known, where(known, x, 0).sub(y).square(), 0), tensor([3, 2]));
  expect(elementsOf(dx)).toEqual([4, 0]);
});

test("a product is returned beside its transpose", () => {
  const both = compile((x, w) => {
    const y = x.matmul(w.transpose());
    return [y.transpose(), y];
  });
  const [x, w] = [
    [1, 2, 3, 4],
    [1, 0, 1, 2],
  ].map((values) => tensor(values, { shape: [2, 2], dtype: "float64" }));
  expect(both(x, w).map(elementsOf)).toEqual([
    [1, 3, 5, 11],
    [1, 5, 3, 11],
  ]);
});

test("a factor beside a float64 product keeps its digits", () => {
  const x = ones([2, 1, 1], { dtype: "float64" });
  expect(
    compile((a) => a.matmul(a).mul(1 / 3))(x)
      .max()
      .item(),
  ).toBe(1 / 3);
});
