import { defineOp, type Value } from "../../ir/value.js";
import type { Emitter } from "../../onnx/emitter.js";
import { checkDType, DTYPES, type DType, isFloat } from "../../types/dtypes.js";
import { leastExponent, type NarrowFormat } from "../../types/narrow-floats.js";
import { full } from "../movement/reshape.js";
import { logicalOr } from "./compare.js";
import { complexOp, partOp } from "./complex.js";

const castOp = defineOp<DType>({
  name: "cast",
  elementwise: true,
  infer: ([x], dtype) => ({ shape: x.shape, dtype }),
  lower: (onnx, { inputs: [x], dtype }) => {
    const { kind, narrow } = DTYPES[dtype];
    if (narrow && x.dtype === "float64") return onnx.cast(onnx.cast(roundToNarrow(onnx, x, narrow), "float32"), dtype);
    return isFloat(x.dtype) && kind === "integer" ? saturate(onnx, x, dtype) : onnx.cast(x, dtype);
  },
  gradient: ({ upstream, inputs: [x] }) => cast(upstream, x.dtype),
});

/**
 * Floats become integers by truncating and saturating, with NaN giving 0, and narrower floats by rounding to the
 * nearest, ties to even. Integers wrap. A complex number gives its real part, but is true if either part is not 0.
 */
export function cast(x: Value, dtype: DType): Value {
  if (x.dtype === checkDType("cast", dtype)) return x;
  const [from, to] = [DTYPES[x.dtype], DTYPES[dtype]];
  if (from.part) {
    const [real, imaginary] = [0, 1].map((index) => cast(partOp([x], index), to.part ?? dtype));
    if (to.part) return complexOp([real, imaginary]);
    return dtype === "bool" ? logicalOr(real, imaginary) : real;
  }
  if (to.part) return complexOp([cast(x, to.part), full(x.shape, 0, to.part)]);
  if (from.narrow && dtype !== "float32") return cast(cast(x, "float32"), dtype);
  // Through a float that holds the integer, so that it is rounded once.
  if (to.narrow && from.kind !== "float") return cast(cast(x, from.bytes > 2 ? "float64" : "float32"), dtype);
  return castOp([x], dtype);
}

/** The runtime's Cast of a float outside the integer's range is undefined: 3e9 gives -2147483648 as int32. */
function saturate(onnx: Emitter, x: Value, dtype: DType): string {
  const [least, limit] = DTYPES[dtype].range ?? [0, 0];
  const wide = DTYPES[dtype].computeAs ?? dtype;
  const number = onnx.node("Where", [onnx.isNaN(x), onnx.scalar(0, x.dtype), x]);
  const truncated = onnx.cast(onnx.node("Max", [number, onnx.scalar(least, x.dtype)]), wide);
  // The greatest int32 or int64 is not a float, so that end is replaced after the cast.
  const tooGreat = onnx.node("GreaterOrEqual", [number, onnx.scalar(limit, x.dtype)]);
  const result = onnx.node("Where", [tooGreat, onnx.scalar(BigInt(limit) - 1n, wide), truncated]);
  return wide === dtype ? result : onnx.cast(result, dtype);
}

const FLOAT64_FRACTION_BITS = 52;

/**
 * The runtime narrows float64 through float32, and rounding twice can land on the wrong side of a tie. So the
 * rounding is done here, in float64, by making float64's own arithmetic drop the unwanted bits.
 */
function roundToNarrow(onnx: Emitter, x: Value, format: NarrowFormat): string {
  const number = (value: number): string => onnx.scalar(value, "float64");
  const dropped = FLOAT64_FRACTION_BITS - format.fractionBits;
  // Veltkamp's splitting keeps the leading bits. Subnormals lie on a fixed grid instead.
  const scaled = onnx.node("Mul", [x, number(2 ** dropped + 1)]);
  const normal = onnx.node("Sub", [scaled, onnx.node("Sub", [scaled, x])]);
  const shift = number(1.5 * 2 ** (dropped + leastExponent(format)));
  const subnormal = onnx.node("Sub", [onnx.node("Add", [x, shift]), shift]);
  const isSubnormal = onnx.node("Less", [onnx.node("Abs", [x]), number(2 ** leastExponent(format))]);
  const rounded = onnx.node("Where", [isSubnormal, subnormal, normal]);
  // Where that gave 0 it lost the sign, and where it gave NaN the input was huge. Those narrow correctly as they are.
  return onnx.node("Where", [onnx.node("Greater", [onnx.node("Abs", [rounded]), number(0)]), rounded, x]);
}
