// From a graph to ONNX models and the buffers between them. Like internal.ts, it is for the other packages alone.
export type { Backend } from "./compiler/backends/backend.js";
export { cpuBackend, PLAIN_CPU } from "./compiler/backends/cpu.js";
export { CUDA } from "./compiler/backends/cuda.js";
export { EXPORT } from "./compiler/backends/export.js";
export { WEBGPU } from "./compiler/backends/webgpu.js";
export type { Plan, PlannedBuffer } from "./compiler/buffers/assign.js";
export type { Computation, WritePolicy } from "./compiler/computation.js";
export { operationsOf } from "./compiler/operations.js";
export { lowerComputation, optimize, planComputation } from "./compiler/plan.js";
export type { PlannedPort, Stage } from "./compiler/stage.js";
export { encodeModel, type ModelParts, type Named } from "./onnx/model.js";
