import type { Value } from "../../ir/value.js";
import { cast } from "../../ops/elementwise/cast.js";
import { DTYPES, type DType } from "../../types/dtypes.js";
import { forEachOp, type Pass, patterns } from "./patterns.js";

const PRODUCTS = ["matmul", "conv2d", "conv2dInputGradient", "conv2dWeightGradient"];

export function isProduct({ op }: Value): boolean {
  return PRODUCTS.includes(op.name);
}

function computedIn(node: Value, dtype: DType): Value {
  return cast(node.withInputs(node.inputs.map((input) => cast(input, dtype))), node.dtype);
}

/** Mixed precision: float32 products and convolutions, forward and backward, go through 16-bit floats.
 * It runs after `decompose`, so a composite that a backend has taken stays in float32. */
export function narrowProducts(dtype: DType): Pass {
  return patterns(forEachOp(PRODUCTS, (node) => (node.dtype === "float32" ? computedIn(node, dtype) : undefined)));
}

/** Where there is no kernel that multiplies 16-bit floats and adds in float32, the same roundings stand around a float32 one. */
export function widenProducts(hasKernel: (node: Value) => boolean = () => false): Pass {
  return patterns(
    forEachOp(PRODUCTS, (node) =>
      DTYPES[node.dtype].narrow && !hasKernel(node) ? computedIn(node, "float32") : undefined,
    ),
  );
}
