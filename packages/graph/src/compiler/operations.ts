import type { Value } from "../ir/value.js";
import { convInputGradientOp, convOp, convWeightGradientOp } from "../ops/images/conv-primitives.js";
import { productOp } from "../ops/reductions/matmul.js";
import { hintOf } from "../types/dim.js";
import { hintedCount } from "../types/shape.js";

/** Multiplications and additions, in a matrix product or a convolution. */
export function operationsOf(node: Value): number {
  const [first, second] = node.inputs;
  const transposed = productOp.attributesOf(node);
  if (transposed) return 2 * hintedCount(node.shape) * hintOf(first.shape[first.rank - (transposed[0] ? 2 : 1)]);
  const ofConvolution = (images: Value, weight: Value): number =>
    2 * hintedCount(images.shape) * hintedCount(weight.shape.slice(1));
  if (convOp.matches(node)) return ofConvolution(node, second);
  if (convInputGradientOp.matches(node)) return ofConvolution(first, second);
  return convWeightGradientOp.matches(node) ? ofConvolution(second, node) : 0;
}
