// From a graph to ONNX models and the buffers between them. Like internal.ts, it is for the other packages alone.
export type { Backend } from "./compiler/backends/backend.js";
export { PLAIN_CPU, tunedCpu } from "./compiler/backends/cpu.js";
export { CUDA } from "./compiler/backends/cuda.js";
export { EXPORT } from "./compiler/backends/export.js";
export { WEBGPU } from "./compiler/backends/webgpu.js";
export type { Plan, PlannedBuffer } from "./compiler/buffers/assign.js";
export type { UpdateRuns } from "./compiler/buffers/update-runs.js";
export type { Computation, WritePolicy } from "./compiler/computation.js";
export { blockProbe } from "./compiler/convolutions/blocked-kernels.js";
export { operationsOf } from "./compiler/partition/shard-count.js";
export { narrowProducts } from "./compiler/passes/mixed-precision.js";
export { lowerComputation, optimize, planComputation } from "./compiler/plan.js";
export type { PlannedPort, Stage, StageRun } from "./compiler/stage.js";
export { encodeModel, type ModelParts, type Named } from "./onnx/model.js";
