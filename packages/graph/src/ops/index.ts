export { stopGradient } from "./core/markers.js";
export {
  elu,
  gelu,
  hardSigmoid,
  hardSwish,
  leakyRelu,
  logSigmoid,
  mish,
  relu6,
  silu,
  softplus,
  tanhGelu,
} from "./elementwise/activations.js";
export { add, div, maximum, minimum, mul, sub } from "./elementwise/arithmetic.js";
export { cast } from "./elementwise/cast.js";
export {
  equal,
  greater,
  greaterEqual,
  isNotANumber,
  less,
  lessEqual,
  logicalAnd,
  logicalNot,
  logicalOr,
  notEqual,
  where,
} from "./elementwise/compare.js";
export { dequantize, quantize } from "./elementwise/quantize.js";
export { ceil, clamp, floor, isFiniteNumber, round, sign } from "./elementwise/rounding.js";
export {
  abs,
  cos,
  erf,
  exp,
  log,
  log1p,
  neg,
  pow,
  power,
  relu,
  rsqrt,
  sigmoid,
  sin,
  sqrt,
  square,
  tanh,
} from "./elementwise/unary.js";
export { conv, convTranspose } from "./images/conv.js";
export { adaptiveAvgPool, adaptiveMaxPool, avgPool, maxPool } from "./images/pool.js";
export { resize } from "./images/resize.js";
export { countedMean } from "./losses/counted-mean.js";
export { crossEntropy, linearCrossEntropy } from "./losses/cross-entropy.js";
export { binaryCrossEntropyWithLogits, huberLoss, l1Loss, mseLoss } from "./losses/pointwise.js";
export { contrastiveLoss, cosineSimilarity, normalize } from "./losses/similarity.js";
export { arange } from "./movement/arange.js";
export {
  flip,
  oneHot,
  pad,
  range,
  select,
  split,
  squeeze,
  stack,
  tile,
  tril,
  triu,
  unsqueeze,
} from "./movement/arrange.js";
export { chunk } from "./movement/chunk.js";
export { depthConcat } from "./movement/depth-concat.js";
export { embedding, gather, indexAdd, indexSelect, scatterAdd } from "./movement/indexing.js";
export { broadcastTo, flatten, full, permute, reshape, transpose } from "./movement/reshape.js";
export { concat, narrow } from "./movement/slice.js";
export { attention } from "./networks/attention.js";
export { cachedAttention } from "./networks/cached-attention.js";
export { dropout } from "./networks/dropout.js";
export { batchNorm, foldedBatchNorm, groupNorm, layerNorm, rmsNorm } from "./networks/normalization.js";
export { sinusoidalPositions } from "./networks/positions.js";
export { linear, matmul } from "./reductions/matmul.js";
export { argmax, argmin, max, mean, min, sum } from "./reductions/reduce.js";
export { logSoftmax, softmax } from "./reductions/softmax.js";
export { all, any, cumsum, logSumExp, norm, std, topk, variance } from "./reductions/statistics.js";
