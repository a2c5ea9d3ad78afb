// A frozen float32 matrix [rows, columns] that is kept in fewer bits. Each row has whole groups of 32 weights.
//
//     bfloat16   bfloat16 [rows, columns]
//     int8       q int8 [rows, columns], and bfloat16 [rows, groups]:            w = q scale
//     int4       uint8 [rows, columns / 2], and bfloat16 [rows, 2 groups]:       w = q scale + offset
//
// A group of int4 has its first 16 weights in the low halves of its bytes, and the others in the high halves.
import { defineComposite } from "../../autodiff/composite.js";
import type { Value } from "../../ir/value.js";
import { specialize } from "../../types/dim.js";
import type { TensorType } from "../../types/shape.js";
import { add, mul, sub } from "../elementwise/arithmetic.js";
import { cast } from "../elementwise/cast.js";
import { floor } from "../elementwise/rounding.js";
import { reshape } from "../movement/reshape.js";
import { concat, narrow } from "../movement/slice.js";

/** In the order of `Packing` in c/products/packed.h, after its first. */
export const PACKINGS = ["bfloat16", "int8", "int4"] as const;
export type Packing = (typeof PACKINGS)[number];

export const PACKED_GROUP = 32;

export function unpackedType([{ shape }]: readonly Value[], packing: Packing): TensorType {
  return { shape: [shape[0], specialize(shape[1]) * (packing === "int4" ? 2 : 1)], dtype: "float32" };
}

export function widened(parts: readonly Value[], packing: Packing): Value {
  const [values, scales] = parts.map((part) => cast(part, "float32"));
  if (packing === "bfloat16") return values;
  const { shape } = unpackedType(parts, packing);
  const groups = specialize(shape[1]) / PACKED_GROUP;
  const [levels, factors] = [values, scales].map((x) =>
    reshape(x, [shape[0], groups, specialize(x.shape[1]) / groups]),
  );
  if (packing === "int8") return reshape(mul(levels, factors), shape);
  const high = floor(mul(levels, 1 / 16));
  const both = concat([sub(levels, mul(high, 16)), high], 2);
  return reshape(add(mul(both, narrow(factors, 2, 0, 1)), narrow(factors, 2, 1, 1)), shape);
}

const unpackOp = defineComposite<Packing>({
  name: "unpack",
  infer: (parts, packing) => [unpackedType(parts, packing)],
  decompose: (parts, packing) => [widened(parts, packing)],
});

export function unpack(parts: readonly Value[], packing: Packing): Value {
  return unpackOp(parts, packing)[0];
}
