import type { Value } from "../../ir/value.js";
import { DTYPES, type DType } from "../../types/dtypes.js";
import type { Quantization } from "../../types/quantization.js";
import { promote } from "../core/promotion.js";
import { add, div, mul, sub } from "./arithmetic.js";
import { cast } from "./cast.js";
import { clamp } from "./rounding.js";

/** Rounds x / scale to the nearest, ties away from zero, adds the zero point, and saturates. NaN stands for 0. */
export function quantize(x: Value, dtype: DType, { scale, zeroPoint }: Quantization): Value {
  const [least, limit] = DTYPES[dtype].range ?? [0, 0];
  const steps = clamp(div(promote("quantize", [x], "float")[0], scale), least - zeroPoint, limit - 1 - zeroPoint);
  // Adding a half before truncating would round 0.49999997 up. The fraction, and twice it, are exact.
  const whole = cast(steps, "int32");
  const carry = cast(mul(sub(steps, cast(whole, steps.dtype)), 2), "int32");
  return cast(add(add(whole, carry), zeroPoint), dtype);
}

/** As float32. */
export function dequantize(x: Value, { scale, zeroPoint }: Quantization): Value {
  const steps = cast(x, "float32");
  return mul(zeroPoint === 0 ? steps : sub(steps, zeroPoint), scale);
}
