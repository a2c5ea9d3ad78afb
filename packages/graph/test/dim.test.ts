import {
  addDims,
  divideDims,
  exampleOf,
  multiplyDims,
  sameDim,
  subtractDims,
  symbolicAxis,
} from "@nodegrad/graph/internal";
import { expect, test } from "vitest";
import { chooser } from "../../../test-support/random.js";

const [n, m] = [symbolicAxis({ name: "n", example: 6 }), symbolicAxis({ name: "m", example: 7 })];

test("sizes that are equal for every input are the same", () => {
  const square = multiplyDims(addDims(n, m), subtractDims(n, m));
  expect(sameDim(square, subtractDims(multiplyDims(n, n), multiplyDims(m, m)))).toBe(true);
  expect(String(divideDims(multiplyDims(multiplyDims(n, 12), m), multiplyDims(4, n)))).toBe("3*m");
  expect(subtractDims(addDims(n, 2), n)).toBe(2);
});

test("a product of sums is divided by any of them, and two roundings are one", () => {
  const [a, b] = [addDims(multiplyDims(n, m), 1), subtractDims(m, n)];
  expect(sameDim(divideDims(multiplyDims(a, b), a), b)).toBe(true);
  expect(sameDim(divideDims(multiplyDims(a, b), b), a)).toBe(true);
  expect(String(divideDims(addDims(divideDims(addDims(n, -2), 3), -1), 2))).toBe("floor((n-5)/(6))");
});

test("sizes that merely agree on the example are not", () => {
  expect([sameDim(n, 6), sameDim(addDims(n, 1), m), sameDim(multiplyDims(divideDims(n, 2), 2), n)]).toEqual([
    false,
    false,
    false,
  ]);
});

test.each([...Array(30).keys()])("arithmetic follows that of the example, seed %i", (seed) => {
  const { integer, pick } = chooser(seed);
  const operations = [
    [addDims, (a, b) => a + b],
    [multiplyDims, (a, b) => a * b],
    [divideDims, (a, b) => Math.floor(a / b)],
  ];
  let [dim, expected] = [n, 6];
  for (let step = 0; step < 6; step++) {
    const [[symbolic, plain], operand] = [pick(operations), pick([n, m, addDims(n, 1), integer(1, 4)])];
    [dim, expected] = [symbolic(dim, operand), plain(expected, exampleOf(operand))];
    expect(exampleOf(dim)).toBe(expected);
  }
});
