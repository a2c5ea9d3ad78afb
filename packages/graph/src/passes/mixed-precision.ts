import { DTYPES, type DType } from "../dtypes.js";
import type { Target } from "../onnx/emitter.js";
import { cast } from "../ops/cast.js";
import { convInputGradientOp, convOp, convWeightGradientOp } from "../ops/conv-primitives.js";
import { productOp } from "../ops/matmul.js";
import type { Value } from "../value.js";
import { rewrite } from "../walk.js";

export function isProduct(node: Value): boolean {
  return [productOp, convOp, convInputGradientOp, convWeightGradientOp].some((op) => op.matches(node));
}

function computedIn(node: Value, dtype: DType): Value {
  return cast(node.withInputs(node.inputs.map((input) => cast(input, dtype))), node.dtype);
}

/** Mixed precision: float32 products and convolutions, forward and backward, go through 16-bit floats. */
export function narrowProducts(dtype: DType): (roots: readonly Value[]) => Value[] {
  return (roots) =>
    rewrite(roots, (node) => (node.dtype === "float32" && isProduct(node) ? computedIn(node, dtype) : node));
}

/** Only CUDA multiplies 16-bit floats and adds in float32. Elsewhere the same roundings stand around a float32 kernel. */
export function widenProducts(target: Target): (roots: readonly Value[]) => Value[] {
  const hasKernel = (node: Value): boolean =>
    target === "cuda" && (node.dtype === "float16" || productOp.matches(node));
  return (roots) =>
    rewrite(roots, (node) =>
      DTYPES[node.dtype].narrow && isProduct(node) && !hasKernel(node) ? computedIn(node, "float32") : node,
    );
}
