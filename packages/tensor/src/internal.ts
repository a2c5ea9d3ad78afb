export { compileAs } from "./compile.js";
export { apply, compose, composeAll, indexing, rearrange } from "./compose.js";
export { Executable, type ExecutableOptions } from "./executable.js";
export { cacheStatistics, configureExecution, withContext } from "./execution/context.js";
export { kernelTimes } from "./execution/kernel-times.js";
export { either, turnIfDue, type Work, workLater, workNow } from "./execution/work.js";
export { residencyOf } from "./gpu/residency.js";
export { watchParameters } from "./grad.js";
export { canPack, partTypes, quantizeInto } from "./packed.js";
export {
  asParameter,
  deviceOf,
  gradientMap,
  isFrozen,
  isParameter,
  parameterCount,
  parametersOf,
  setFrozen,
  toMap,
  trainableIn,
} from "./parameter.js";
export { deviceOrDefault, usableDevice } from "./placement.js";
export { asSamples, draw, drawSeed, nextCounter, permutation, randWithin } from "./random.js";
export { RandomGenerator, randomCounter, withSeed } from "./random-stream.js";
export { type Entry, readHeader } from "./safetensors/header.js";
export { encodeSafetensors, writeSafetensors } from "./safetensors/save.js";
export { openSource, type Source } from "./safetensors/source.js";
export { allocate, blank, type View } from "./storage.js";
export { viewOf, wrap } from "./tensor.js";
export { evaluateNow } from "./tracing/evaluate.js";
export { runOnnx, traceToOnnx } from "./tracing/export.js";
export { dependOn } from "./tracing/guards.js";
export { asOneGraph, checkSynchronous, checkTraceable, type Placement } from "./tracing/recording.js";
export type { SizeHistories } from "./tracing/size-history.js";
export { activeTrace, noteUserCode, untraced } from "./tracing/trace.js";
export { mapTree } from "./tracing/tree.js";
export type { Staged } from "./tracing/variant.js";
export { moveStorage, onHost } from "./transfer.js";
export { kindOfInput, refuseLooseParameters, registerTrained } from "./unlisted.js";
