import { Linear, profile, ReLU, Sequential } from "@nodegrad/layers";
import { compile, ones, valueAndGrad } from "@nodegrad/tensor";
import { expect, test } from "vitest";
import { expectError } from "../../../test-support/expect.js";

const model = new Sequential(new Linear(200, 300), new ReLU(), new Linear(300, 100));
const step = compile(valueAndGrad(model, (x) => model.forward(x).sum()));

test("each product is found in its layer, forward and backward", () => {
  const x = ones([64, 200]);
  const before = step(x).value.item();
  const found = profile(model, () => step(x), { calls: 2 });
  const products = found.entries.filter(({ kernel }) => /^(nodegrad\.product|Gemm)$/.test(kernel));
  expect(products.map(({ layer, isBackward, shape }) => `${layer} ${isBackward} ${shape}`).sort()).toEqual([
    "0 (Linear) false [64, 300]",
    "0 (Linear) true [300, 200]",
    "2 (Linear) false [64, 100]",
    "2 (Linear) true [100, 300]",
    "2 (Linear) true [64, 300]",
  ]);
  expect(String(found)).toContain("0 (Linear), backward");
  expect(step(x).value.item()).toBe(before);
});

test("an action that throws leaves compiled functions working", () => {
  expectError(() => profile(model, () => step(ones([4, 7]))), "SHAPE_MISMATCH", /200 features/);
  expect(step(ones([4, 200])).value.shape).toEqual([]);
});
