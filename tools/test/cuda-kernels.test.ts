import { encodeModel } from "@nodegrad/graph/compiler";
import { input, ops, uniform } from "@nodegrad/graph/internal";
import { Linear, ones, rand, randn, SGD, Trainer } from "nodegrad";
import { expect, test } from "vitest";
import { stepOf, WORKLOADS } from "../dist/bench/workloads.js";
import { missingKernels } from "../dist/cuda/missing-kernels.js";
import { modelsForCuda } from "../dist/cuda/models.js";

function missingFor(action: () => unknown): string[] {
  const models = modelsForCuda(action);
  expect(models.length).toBeGreaterThan(0);
  return models.flatMap(missingKernels);
}

test.each(Object.entries(WORKLOADS))("CUDA has every kernel for a step of %s", (_, workload) => {
  expect(missingFor(stepOf(workload))).toEqual([]);
});

test("CUDA has every kernel for a step that draws random numbers", () => {
  const model = new Linear(4, 2);
  const loss = ({ x }) => model.forward(x.mul(rand(x.shape)).add(randn(x.shape))).mean();
  const trainer = new Trainer({ model, optimizer: new SGD({ learningRate: 0.1 }), loss });
  expect(missingFor(() => trainer.step({ x: ones([8, 4]) }))).toEqual([]);
});

test("a type without a kernel is flagged", () => {
  const x = ones([2, 2], { dtype: "int64" });
  expect(missingFor(() => x.matmul(x))).toEqual(["MatMul(i64, i64)"]);
});

test("types are followed from node to node", () => {
  const x = input({ shape: [2, 2], dtype: "float32" }, 0);
  const mask = ops.cast(ops.less(x, 0), "int32");
  const model = encodeModel({
    inputs: [{ name: "x", value: x }],
    outputs: [{ name: "y", value: ops.matmul(mask, mask) }],
  });
  expect(missingKernels(model)).toEqual(["MatMul(i32, i32)"]);
});

test("an op without any kernel is flagged, such as the shift in the CPU's random numbers", () => {
  const counter = input({ shape: [3], dtype: "int32" }, 0);
  const model = encodeModel({
    inputs: [{ name: "x", value: counter }],
    outputs: [{ name: "y", value: uniform(counter, [4], "float32") }],
  });
  expect(missingKernels(model)).toEqual(["BitShift(u32, u32)"]);
});
