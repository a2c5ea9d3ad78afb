import { compile, concat, ones, quantize, tensor, toFixedPoint, withQuantization } from "@nodegrad/tensor";
import { encodeSafetensors } from "@nodegrad/tensor/internal";
import { expect, test } from "vitest";
import { expectError } from "../../../test-support/expect.js";
import { chooser } from "../../../test-support/random.js";

const raw = (x) => [...x.copyTo("cpu").data()];
const q3 = (...values) => toFixedPoint(tensor(values), { bits: 8, fractionalBits: 3 });

test("fixed point rounds ties away from zero, saturates, and takes NaN for 0", () => {
  const x = q3(0.0625, -0.0625, 0.1875, 0.49999997 / 8, 100, -100, Infinity, Number.NaN);
  expect([x.dtype, x.quantization.fractionalBits, raw(x)]).toEqual(["int8", 3, [1, -1, 2, 0, 127, -128, 127, 0]]);
  expect(x.cast("float32").toArray()).toEqual([0.125, -0.125, 0.25, 0, 15.875, -16, 15.875, 0]);
});

test.each([
  [8, 1],
  [8, 6],
  [16, 1],
  [16, 5],
  [16, 14],
])("%i bits with %i fractional follow the formula", (bits, fractionalBits) => {
  const { integer, pick } = chooser(bits + fractionalBits);
  const [unit, limit] = [2 ** fractionalBits, 2 ** (bits - 1)];
  const values = Array.from(
    { length: 500 },
    () => (integer(-5 * limit, 5 * limit) / 4 + pick([0, 2 ** -7, -(2 ** -7)])) / unit,
  );
  const expected = values.map(
    (x) => Math.min(Math.max(Math.sign(x) * Math.round(Math.abs(x * unit)), -limit), limit - 1) + 0,
  );
  for (const dtype of ["float32", "float64"]) {
    const x = toFixedPoint(tensor(values, { dtype }), { bits, fractionalBits });
    expect([raw(x), x.toArray()]).toEqual([expected, expected.map((q) => q / unit)]);
  }
});

test("a scale and a zero point", () => {
  const x = quantize(tensor([-1, 0.25, 0.75, 1000, -1000, Number.NaN]), { scale: 0.5, zeroPoint: 128 });
  expect([x.dtype, raw(x), x.toArray()]).toEqual(["uint8", [126, 129, 130, 255, 0, 128], [-1, 0.5, 1, 63.5, -64, 0]]);
  expect(raw(quantize(x, { dtype: "int8", scale: 1 }))).toEqual([-1, 1, 1, 64, -64, 0]);
});

test("the fractional bits travel through moves, copies and compiled functions", () => {
  const move = (x) =>
    concat([
      x.slice(0, 1),
      x
        .clone()
        .flip(0)
        .indexSelect(0, tensor([0n])),
    ])
      .reshape([1, 2])
      .split(1, 1)[1];
  const compiled = compile(move);
  const q5 = withQuantization(tensor(Int8Array.of(8, 16)), { fractionalBits: 5 });
  expect([move(q3(1, 2)), compiled(q3(1, 2)), compiled(q5), q3(0).assign(1.5)].map((x) => x.item())).toEqual([
    2, 2, 0.5, 1.5,
  ]);
  expect(String(q3(1.5).copyTo("cpu"))).toBe("Tensor int8 [1] with 3 fractional bits [1.5]");
  expect(withQuantization(q5, undefined).toArray()).toEqual([8, 16]);
});

test.each([
  [
    () => q3(1).add(1),
    "DTYPE_MISMATCH",
    'add: got int8 [1] with 3 fractional bits. Get the values with cast("float32")',
  ],
  [() => compile((x) => x.sum())(q3(1)), "DTYPE_MISMATCH", "sum: got int8 [1] with 3"],
  [() => concat([q3(1), tensor(Int8Array.of(1))]), "DTYPE_MISMATCH", "with 3 fractional bits and int8 [1]."],
  [() => ones([9]).indexSelect(0, q3(1)), "DTYPE_MISMATCH", "indexSelect: got int8"],
  [() => q3(1).assign(tensor(Int8Array.of(1))), "DTYPE_MISMATCH", "cannot write int8 [1] into int8 [1] with 3"],
  [() => [...encodeSafetensors("save", { x: q3(1) })], "DTYPE_MISMATCH", '"x" is quantized'],
  [() => toFixedPoint(ones([1]), { bits: 8, fractionalBits: 7 }), "INVALID_ARGUMENT", "from 1 to 6 for 8 bits"],
  [() => toFixedPoint(ones([1]), { bits: 16, fractionalBits: 0 }), "INVALID_ARGUMENT", "from 1 to 14 for 16 bits"],
  [() => toFixedPoint(ones([1]), { bits: 32, fractionalBits: 3 }), "INVALID_ARGUMENT", "bits must be 8 or 16"],
  [() => quantize(ones([1]), { scale: 0 }), "INVALID_ARGUMENT", "scale must be a positive float32"],
  [() => quantize(ones([1]), { scale: 1, zeroPoint: -1 }), "INVALID_ARGUMENT", "from 0 to 255"],
  [() => withQuantization(ones([1]), { scale: 1 }), "DTYPE_MISMATCH", "a scale is for uint8 and int8, not float32"],
])("refuses %s", expectError);
