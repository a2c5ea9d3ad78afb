import { Adam, AdamW, cosineSchedule, GradientAccumulator, SGD, stepSchedule } from "@nodegrad/optimizers";
import { compile, gpuActivity, ones, parameter, zeros } from "@nodegrad/tensor";
import { moveStorage, viewOf } from "@nodegrad/tensor/internal";
import { expect, test } from "vitest";
import { problem } from "../problem.js";

const gpu = zeros([]).device;

test.each([
  [() => new AdamW({ learningRate: cosineSchedule({ start: 0.1, steps: 10 }), clipNorm: 1, lossScaling: 8 }), 1],
  [() => new SGD({ learningRate: stepSchedule({ start: 0.1, every: 2 }), momentum: 0.9, weightDecay: 0.1 }), 1],
  [() => new SGD({ learningRate: 0.1, momentum: 0.9, weightDecay: 0.1, accumulator: "combined" }), 0],
])("a step transfers only the flag of its schedule's check, and stays on the GPU's kernels: %#", (make, downloads) => {
  const [{ model, gradients }, optimizer] = [problem(), make()];
  const accumulator = new GradientAccumulator(model, optimizer);
  const step = compile(() => {
    accumulator.add(gradients(), { weight: 3, scaled: true });
    accumulator.apply();
  });
  for (let index = 0; index < 3; index++) step();
  expect(gpuActivity(gpu, step)).toMatchObject({ uploads: 0, downloads, nodesOnCpu: [] });
});

test("state follows its parameters from one device to another", () => {
  const model = { a: parameter(ones([2], { device: "cpu" })), b: parameter(ones([2], { device: "cpu" })) };
  const optimizer = new Adam({ learningRate: 0.1 });
  const step = compile(() => optimizer.update(model, { a: model.a.mul(2), b: model.b.mul(2) }));
  for (const device of [model.b.device, gpu, model.b.device]) {
    moveStorage("to", viewOf(model.a).storage, device);
    step();
  }
  expect([...model.a.toArray(), ...model.b.toArray()]).toEqual(Array(4).fill(expect.closeTo(0.701586, 6)));
});
