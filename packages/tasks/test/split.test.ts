import { expect, test } from "vitest";
import { leaked, splitAsGiven, splitAtRandom, splitByTime, splitStratified, withoutCopies } from "../dist/run/split.js";

const SETTINGS = { seed: 0, validationFraction: 0.2 };

test("a class of one sample is trained on, and a class of two is on both sides", () => {
  const classes = Int32Array.of(0, 1, 1, ...Array(10).fill(2));
  const { training, validation } = splitStratified(classes, SETTINGS);
  expect(Array.from(validation, (index) => classes[index])).toEqual([1, 2, 2]);
  expect([...training, ...validation].sort((a, b) => a - b)).toEqual([...classes.keys()]);
});

test.each([
  [[30, 10, 9, 100, 20], [3]],
  [
    [2, 3, 1, 3, 3],
    [1, 3, 4],
  ],
  [[1, 1, 1, 1, 1, 1, 1, 1, 1, 2], [9]],
  [[1, 1, 1], []],
])("by time, %j holds out %j", (times, heldOut) => {
  expect([...splitByTime(Float64Array.from(times), SETTINGS).validation]).toEqual(heldOut);
});

test("copies stay on one side, and each class still gives its share", () => {
  const keys = Array.from({ length: 150 }, (_, index) => `key ${index % 50}`);
  const classes = Int32Array.from(keys, (_, index) => Number(index % 50 < 10));
  const split = splitStratified(classes, SETTINGS, keys);
  expect(leaked(split, keys)).toHaveLength(0);
  expect([0, 1].map((id) => split.validation.filter((index) => classes[index] === id).length)).toEqual([24, 6]);
  expect(splitStratified(classes, SETTINGS, [...keys.keys()])).toEqual(splitStratified(classes, SETTINGS));
});

test("a sample that makes up half of the data is trained on, whatever the seed", () => {
  const keys = Array.from({ length: 20 }, (_, index) => Math.max(index, 10));
  for (let seed = 0; seed < 20; seed++) expect(splitAtRandom(20, { ...SETTINGS, seed }, keys).training).toContain(0);
});

test.each([
  ["abcd", "de", [0, 1, 2], [4, 5]],
  ["aaab", "ae", [0, 1, 2, 3], [5]],
  ["ab", "ab", [0, 1], [2, 3]],
])("given %s and %s, copies leave the side that can spare them", (first, second, training, validation) => {
  const split = withoutCopies(splitAsGiven(first.length, second.length), first + second);
  expect([[...split.training], [...split.validation]]).toEqual([training, validation]);
});
