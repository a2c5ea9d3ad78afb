export { gradients, usedGradients } from "./autodiff.js";
export * from "./dim.js";
export * from "./dtypes.js";
export * from "./fingerprint.js";
export * from "./known.js";
export { blockProbe } from "./lowerings/blocked-kernels.js";
export type { Emitter, Target } from "./onnx/emitter.js";
export { encodeModel, type ModelParts, type Named } from "./onnx/model.js";
export { OPSET, type OpsetRange } from "./onnx/opsets.js";
export { strided } from "./ops/arrange.js";
export { shapeOfScores } from "./ops/attention.js";
export { logicalNot } from "./ops/compare.js";
export { convolutionOf } from "./ops/conv.js";
export { convOp } from "./ops/conv-primitives.js";
export * as ops from "./ops/index.js";
export { checkedIndices, requireIntegers, scatterAddRows, selectOp } from "./ops/indexing.js";
export { constant, dimensionOp, input, isNumberInput, numberInput, scalar, scalarOp, sourceOf } from "./ops/leaves.js";
export { check, countOp, ruleOp, stopGradientOp, variable, withGradient } from "./ops/markers.js";
export { type Fragment, opaqueNodesBetween, opaqueOp } from "./ops/opaque.js";
export { poolingOf } from "./ops/pool.js";
export {
  allInWideFloats,
  asDType,
  inWideFloats,
  type Operand,
  requireFloat,
  requireSameDType,
} from "./ops/promotion.js";
export { quotient } from "./ops/quotient.js";
export { normal, randomBits, uniform } from "./ops/random.js";
export { type Cell, type Recurrence, type RecurrenceResult, unroll } from "./ops/recurrent.js";
export { exportedRecurrence, recurrentKernel } from "./ops/recurrent-kernel.js";
export { sumOp } from "./ops/reduce.js";
export { remainder } from "./ops/remainder.js";
export { scatterReduceOp } from "./ops/scatter-reduce.js";
export * as trigonometry from "./ops/trigonometry.js";
export { firstOccurrence, sumOfSquares, writeRows, zerosAfter } from "./ops/updates.js";
export { type Dimensions, sizesOf } from "./ops/windows.js";
export { type Origin, withOrigin } from "./origin.js";
export { enforceChecks } from "./passes/enforce-checks.js";
export { narrowProducts } from "./passes/mixed-precision.js";
export { rectifyPools } from "./passes/rectify-pools.js";
export { operationsOf } from "./passes/shard-count.js";
export { dropMarkers, shareCommonNodes } from "./passes/simplify.js";
export * from "./plan/plan.js";
export type { BufferType, PlannedPort, Stage, StageRun } from "./plan/stage.js";
export type { UpdateRuns } from "./plan/update-runs.js";
export * from "./quantization.js";
export * from "./shape.js";
export { defineOp, type Rows, Value } from "./value.js";
export { rewrite, topologicalOrder } from "./walk.js";
