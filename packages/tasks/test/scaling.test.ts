import { expect, test } from "vitest";
import { robustScalingOf, scaled, tailScalingOf } from "../dist/table/scaling.js";
import { straysAmong } from "../dist/table/strays.js";

const steps = (count: number) => Array.from({ length: count }, (_, index) => index + 1);
const copies = (count: number, value: number) => Array(count).fill(value);
const scalingOf = (values: number[]) => robustScalingOf(Float64Array.from(values));

// 1 to n have the mean (n + 1) / 2 and the variance (n² - 1) / 12.
test.each([
  ["none", []],
  ["three", copies(3, 999_999_999)],
  ["some on each side", [-9999, 1e30, 5000]],
  ["most of the column", copies(300, 2_932_896)],
  ["nearly all of it", copies(20_000, 2_932_896)],
])("far values do not move the scaling of the others: %s", (_, far) => {
  expect(scalingOf([...far, ...steps(101)])).toMatchObject({
    mean: expect.closeTo(51, 9),
    scale: expect.closeTo(Math.sqrt(850), 9),
    bulk: [1, 101],
  });
});

test.each([0, 0.1 + 0.2 - 0.3])("a column that is mostly 0 or %d keeps its other values apart", (zero) => {
  const { mean, bulk } = scalingOf([...copies(45, 0), ...copies(45, zero), ...steps(10), 1e9]);
  expect([mean, bulk]).toEqual([expect.closeTo(0.55, 9), [0, 10]]);
});

test.each([
  [[0.3, 0.1 + 0.2], true],
  [[0.7, Math.fround(0.7)], true],
  [[0, 0.1 + 0.2 - 0.3], true],
  [[1, 0.99999994, 1.0000001], true],
  [[100, 99.9999999999, 100.00000000000004], true],
  [steps(20).map((step) => 1 + step * 1e-9), false],
  [[1e15, 1e15 + 1], false],
  [[1.6e-19, 3.2e-19], false],
  [[1_700_000_000.25, 1_700_000_000.5], false],
])("%j differ only by rounding: %s", (values, isConstant) => {
  expect(scalingOf([...values, ...values]).scale === 0).toBe(isConstant);
});

test.each([
  ["no far values", steps(60), undefined],
  ["a code", [...steps(60), 99_999], undefined],
  ["a long tail and a code", [...steps(30).map((step) => 2 ** step), 1e15], [2, 2 ** 30]],
  ["a second cluster", [...steps(60), ...steps(20).map((step) => 90_000 + step)], [1, 90_020]],
])("a second input takes in the tail: %s", (_, values, bulk) => {
  expect(tailScalingOf(Float64Array.from(values), scalingOf(values))?.bulk).toEqual(bulk);
});

test("beyond the bulk, a value rises in order and by less than 3", () => {
  const scaling = { mean: 10, scale: 2, bulk: [8, 14] } as const;
  // With t = 4, t / √(1 + (t / 3)²) is 2.4.
  const values = [9, 14, 14 + 2 * Math.sinh(4), 8 - 2 * Math.sinh(4), 1e150];
  expect(values.map((value) => scaled(value, scaling))).toEqual(
    [-0.5, 2, 4.4, -3.4, 5].map((z) => expect.closeTo(z, 3)),
  );
});

test.each([
  ["a code in a fifth of the rows", [...steps(80), ...copies(20, -9999)], copies(20, -9999)],
  ["a slip of the finger", [...steps(80), 4100], [4100]],
  ["a few huge ones", [...steps(80), 1e7, 2e7, 3e7], [1e7, 2e7, 3e7]],
  ["nines within the range", [...steps(80).map((step) => 200 * step), 9999], []],
  ["a long tail", steps(80).map((step) => 1.2 ** step), []],
  ["a long tail with one great step", [...steps(80).map((step) => 1.2 ** step), 30 * 1.2 ** 80], []],
  ["rare claims", [...copies(300, 0), ...steps(12).map((step) => 5000 * step)], []],
  ["large customers", [...steps(90), ...steps(10).map((step) => 9000 + step)], []],
])("stray targets among %s", (_, values, strays) => {
  expect(values.filter(straysAmong(Float64Array.from(values)))).toEqual(strays);
});
