import { defineConfig } from "vitest/config";
import { testLibraries } from "./tools/dist/kernels/test-libraries.js";
import { shared } from "./vitest.config.js";

export default defineConfig({
  test: {
    ...shared,
    maxWorkers: "100%",
    include: ["packages/nodegrad/test/kernels/*.test.ts"],
    provide: { libraries: await testLibraries() },
  },
});
