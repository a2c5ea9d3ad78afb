import { defineConfig } from "vitest/config";
import { allDevices, webgpuDevice, whyUnusable } from "./packages/device/dist/index.js";
import { shared } from "./vitest.config.js";

// A CUDA card that cannot be used is kept, so that its tests fail with the cause.
const cuda = allDevices().find(({ kind }) => kind === "cuda");
const problem = whyUnusable(webgpuDevice());
const gpus = [cuda, problem ? undefined : webgpuDevice()].filter((gpu) => gpu !== undefined).map(String);
if (gpus.length === 0) throw new Error(`There is no CUDA card, and no WebGPU: ${problem?.cause} ${problem?.cure}`);

const include = [
  "packages/{tensor,transform,layers,optimizers,data,train,onnx}/test/*.test.ts",
  "packages/distributed/test/collectives.test.ts",
  "{packages/*,examples,tools}/test/gpu/*.test.ts",
];

export default defineConfig({
  test: {
    maxWorkers: 2,
    projects: gpus.map((name) => ({
      test: { ...shared, name, include, env: { ...shared.env, NODEGRAD_DEVICE: name } },
    })),
  },
});
