import { cpuDevice } from "@nodegrad/device";
import { normal, uniform } from "@nodegrad/graph/internal";
import { compile, concat, grad, manualSeed, ones, rand, randn } from "@nodegrad/tensor";
import { draw, permutation } from "@nodegrad/tensor/internal";
import { describe, expect, test } from "vitest";

function seeded(seed, action) {
  manualSeed(seed);
  return action();
}

test("a seed fixes the numbers, and every draw is new", () => {
  const draws = (seed) => seeded(seed, () => [rand([4]).toArray(), rand([4]).toArray()]);
  expect(draws(1)).toEqual(draws(1));
  expect(new Set([0, 1, 2 ** 32, 2 ** 32 + 1].flatMap(draws).flat()).size).toBe(32);
});

test("compiled draws are the eager ones", () => {
  const draw = () => concat([rand([3]), rand([2])]);
  const compiled = compile(draw);
  const run = (fn) => seeded(5, () => [fn(), fn(), rand([1]), fn()].map((x) => x.toArray()));
  expect(run(compiled)).toEqual(run(draw));
});

test("a sample's numbers do not depend on the size of the batch", () => {
  expect(seeded(3, () => rand([9, 5]).slice(0, 2).toArray())).toEqual(seeded(3, () => rand([2, 5]).toArray()));
});

test("the backward pass sees the forward pass's numbers", () => {
  const gradient = seeded(7, () => grad((x) => x.mul(rand([4])).sum())(ones([4])));
  expect(gradient.toArray()).toEqual(seeded(7, () => rand([4]).toArray()));
});

/** Pearson's statistic in standard deviations from its mean. Chance stays below 4.5 in all but 1 run of 10⁴ or so. */
function unevenness(cells, count, cellOf) {
  const observed = new Array(cells).fill(0);
  for (let index = 0; index < count; index++) observed[cellOf(index)]++;
  const chiSquared = observed.reduce((sum, n) => sum + (n - count / cells) ** 2 / (count / cells), 0);
  return Math.abs(chiSquared - (cells - 1)) / Math.sqrt(2 * (cells - 1));
}

describe.each([[[2 ** 18]], [[1, 2 ** 18]], [[512, 512]]])("uniform numbers of shape %j", (shape) => {
  const [u, next] = seeded(0, () => [rand(shape).copyTo("cpu").data(), rand(shape).copyTo("cpu").data()]);
  const otherSeed = seeded(1, () => rand(shape).copyTo("cpu").data());
  const bin = (value, bins) => Math.floor(value * bins);

  test("are even in their high and their low bits", () => {
    expect(unevenness(1024, u.length, (i) => bin(u[i], 1024))).toBeLessThan(4.5);
    expect(unevenness(1024, u.length, (i) => bin(u[i], 2 ** 24) % 1024)).toBeLessThan(4.5);
  });

  test.each([1, 2, 512, 2 ** 16])("are independent at a distance of %i", (lag) => {
    expect(unevenness(1024, u.length - lag, (i) => 32 * bin(u[i], 32) + bin(u[i + lag], 32))).toBeLessThan(4.5);
  });

  test("are independent of the next draw and of the next seed", () => {
    for (const v of [next, otherSeed]) {
      expect(unevenness(1024, u.length, (i) => 32 * bin(u[i], 32) + bin(v[i], 32))).toBeLessThan(4.5);
    }
  });

  test("have no pattern across the corners of a square", () => {
    const corners = (i) => [0, 1, 512, 513].reduce((cell, step) => 5 * cell + bin(u[2 * i + step], 5), 0);
    expect(unevenness(625, u.length / 2 - 257, corners)).toBeLessThan(4.5);
  });
});

test("normal numbers have the normal moments", () => {
  const count = 400_000;
  const z = seeded(0, () => randn([count], { dtype: "float64" }));
  // [power, its mean, its variance]
  for (const [power, mean, variance] of [
    [1, 0, 1],
    [2, 1, 2],
    [3, 0, 15],
    [4, 3, 96],
  ]) {
    expect(Math.abs(z.pow(power).mean().item() - mean)).toBeLessThan(4.5 * Math.sqrt(variance / count));
  }
});

test("every order of four is equally likely", () => {
  const orders = [];
  const cellOf = (round) => {
    const order = permutation(4, 0, round).join();
    if (!orders.includes(order)) orders.push(order);
    return orders.indexOf(order);
  };
  expect(unevenness(24, 4800, cellOf)).toBeLessThan(4.5);
  expect(orders.map((order) => order.split(",").sort().join())).toEqual(Array(24).fill("0,1,2,3"));
});

test.each([[[4099, 33]], [[140_001]], [[2, 70_001]]])(
  "a draw of %j in blocks has the bits of a single one",
  (shape) => {
    for (const [distribution, op] of [
      [rand, uniform],
      [randn, normal],
    ]) {
      const [inBlocks, whole] = [
        () => distribution(shape, { device: "cpu" }),
        () => draw("whole", [distribution.name, shape], cpuDevice(), (counter) => op(counter, shape, "float32")),
      ].map((make) => {
        manualSeed(11);
        return Buffer.concat([make(), rand([2])].map((x) => new Uint8Array(x.copyTo("cpu").data().buffer)));
      });
      expect(inBlocks.equals(whole)).toBe(true);
    }
  },
);
