import { defineConfig } from "vitest/config";

// Tests import the built packages, as users do.
export const shared = {
  testTimeout: 120_000,
  // Some tests load onnxruntime-node themselves, before nodegrad can set this.
  env: { ORT_DISABLE_TELEMETRY: "1" },
  server: { deps: { external: [/\/dist\//] } },
};

const onOldestRuntime = {
  ...shared,
  execArgv: ["--require", "./test-support/oldest-runtime.cjs"],
  provide: { runtimeVersion: "1.30.0" },
};

export default defineConfig({
  test: {
    // The default leaves a core idle, which is half of a small machine.
    maxWorkers: "100%",
    projects: [
      {
        test: {
          ...shared,
          name: "newest runtime",
          include: ["{packages/*,examples,tools}/test/{,process/,kernels/}*.test.ts"],
        },
      },
      { test: { ...onOldestRuntime, name: "oldest runtime", include: ["packages/runtime/test/*.test.ts"] } },
      { test: { ...shared, name: "long runs", include: ["packages/*/test/long/*.test.ts"] } },
      {
        test: {
          ...onOldestRuntime,
          name: "long, on the oldest runtime",
          include: ["packages/{tensor,layers,train}/test/*.test.ts"],
        },
      },
    ],
  },
});
