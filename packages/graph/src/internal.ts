// The graph: its types, its ops and their gradients. What turns it into ONNX is in compiler.ts.
export { type GradientOptions, gradients, usedGradients } from "./autodiff/gradients.js";
export * from "./ir/fingerprint.js";
export * from "./ir/known.js";
export { type Origin, withOrigin } from "./ir/origin.js";
export { printGraph } from "./ir/print.js";
export { defineOp, type Rows, resultsOf, Value } from "./ir/value.js";
export { rewrite, topologicalOrder } from "./ir/walk.js";
export type { Emitter } from "./onnx/emitter.js";
export { OPSET, type OpsetRange } from "./onnx/opsets.js";
export {
  constant,
  dimensionOp,
  input,
  isNumberInput,
  numberInput,
  scalar,
  scalarOp,
  sourceOf,
} from "./ops/core/leaves.js";
export {
  check,
  countOp,
  type Failure,
  ruleOp,
  sized,
  stopGradientOp,
  variable,
  withGradient,
} from "./ops/core/markers.js";
export { type Fragment, opaqueNodesBetween, opaqueOp } from "./ops/core/opaque.js";
export { PACKED_GROUP, type Packing, unpack } from "./ops/core/packed.js";
export {
  allInWideFloats,
  asDType,
  inWideFloats,
  type Operand,
  requireFloat,
  requireSameDType,
} from "./ops/core/promotion.js";
export { normal, randomBits, uniform } from "./ops/core/random.js";
export { logicalNot } from "./ops/elementwise/compare.js";
export { quotient } from "./ops/elementwise/quotient.js";
export { remainder } from "./ops/elementwise/remainder.js";
export * as trigonometry from "./ops/elementwise/trigonometry.js";
export { convolutionOf } from "./ops/images/conv.js";
export { convOp } from "./ops/images/conv-primitives.js";
export { poolingOf } from "./ops/images/pool.js";
export { type Dimensions, sizesOf } from "./ops/images/windows.js";
export * as ops from "./ops/index.js";
export { strided } from "./ops/movement/arrange.js";
export { checkedIndices, requireIntegers, scatterAddRows, selectOp } from "./ops/movement/indexing.js";
export { scatterReduceOp } from "./ops/movement/scatter-reduce.js";
export { firstOccurrence, sumOfSquares, writeRows, zerosAfter } from "./ops/movement/updates.js";
export { type Recurrence, type RecurrenceResult, type RecurrentCell, recur } from "./ops/networks/recurrent.js";
export { recurrentKernel } from "./ops/networks/recurrent-kernel.js";
export { sumOp } from "./ops/reductions/reduce.js";
export { sumOfAll } from "./ops/reductions/total.js";
export * from "./types/dim.js";
export * from "./types/dtypes.js";
export { SizeGuards, SizeNeeded } from "./types/guards.js";
export * from "./types/quantization.js";
export * from "./types/shape.js";
