export { compileAs, compileInPhases } from "./compile.js";
export { apply, compose, composeAll, indexing, rearrange } from "./compose.js";
export { runSideBySide } from "./execution/jobs.js";
export { kernelTimes } from "./execution/kernel-times.js";
export type { Job } from "./execution/program.js";
export { cacheStatistics, configureExecution } from "./execution/program-cache.js";
export { Scratch } from "./execution/scratch.js";
export { residencyOf } from "./gpu/residency.js";
export { ofParameters } from "./grad.js";
export {
  asParameter,
  deviceOf,
  gradientMap,
  isFrozen,
  isParameter,
  parametersOf,
  setFrozen,
  toMap,
} from "./parameter.js";
export { deviceOrDefault, usableDevice } from "./placement.js";
export { draw, drawSeed, permutation, randomCounter, randWithin } from "./random.js";
export { encodeSafetensors } from "./safetensors/save.js";
export { holdReaders, type View } from "./storage.js";
export { viewOf, wrap } from "./tensor.js";
export { evaluateNow } from "./tracing/evaluate.js";
export { runOnnx, traceToOnnx } from "./tracing/export.js";
export { dependOn } from "./tracing/guards.js";
export { asOneGraph, checkSynchronous, checkTraceable, type OpenRun, type Setting } from "./tracing/recording.js";
export { activeTrace, type Trace, untraced } from "./tracing/trace.js";
export { mapTree } from "./tracing/tree.js";
export { moveStorage } from "./transfer.js";
