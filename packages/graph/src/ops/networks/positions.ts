import type { Value } from "../../ir/value.js";
import type { Dim } from "../../types/dim.js";
import type { DType } from "../../types/dtypes.js";
import { constant } from "../core/leaves.js";
import { mul } from "../elementwise/arithmetic.js";
import { cast } from "../elementwise/cast.js";
import { cos, sin } from "../elementwise/unary.js";
import { arange } from "../movement/arange.js";
import { stack } from "../movement/arrange.js";
import { reshape } from "../movement/reshape.js";
import { narrow } from "../movement/slice.js";

/** [length, features], with the sine of p / 10000^(2i / features) at [p, 2i] and its cosine at [p, 2i + 1]. */
export function sinusoidalPositions(length: Dim, features: number, dtype: DType): Value {
  const wide = dtype === "float64" ? dtype : "float32";
  const pairs = Math.ceil(features / 2);
  const frequencies = Array.from({ length: pairs }, (_, i) => 10_000 ** ((-2 * i) / features));
  const angles = mul(
    reshape(arange(length, wide), [length, 1]),
    constant(frequencies, { shape: [pairs], dtype: wide }),
  );
  const waves = reshape(stack([sin(angles), cos(angles)], -1), [length, 2 * pairs]);
  return cast(narrow(waves, 1, 0, features), dtype);
}
