import { checkOptions, invalidArgument, NodegradError } from "@nodegrad/base/internal";
import { DTYPES, type DType } from "./dtypes.js";

/** Integers that stand for (integer - zeroPoint) × scale. Fixed point is the case of a scale of 2^-fractionalBits. */
export interface Quantization {
  readonly scale: number;
  readonly zeroPoint: number;
  readonly fractionalBits?: number;
}

export type QuantizationLike =
  { readonly fractionalBits: number } | { readonly scale: number; readonly zeroPoint?: number };

export function checkQuantization(where: string, dtype: DType, given: QuantizationLike): Quantization {
  const options: Partial<Quantization> = given;
  checkOptions(where, options, ["fractionalBits", "scale", "zeroPoint"]);
  const { fractionalBits, scale, zeroPoint = 0 } = options;
  const [kind, dtypes] =
    fractionalBits === undefined ? ["a scale", ["uint8", "int8"]] : ["fixed point", ["int8", "int16"]];
  if (!dtypes.includes(dtype))
    throw new NodegradError("DTYPE_MISMATCH", where, `${kind} is for ${dtypes.join(" and ")}, not ${dtype}.`);
  if (fractionalBits !== undefined) {
    // One bit is the sign, and at least one is left for the whole part.
    const most = 8 * DTYPES[dtype].bytes - 2;
    if (!Number.isInteger(fractionalBits) || fractionalBits < 1 || fractionalBits > most) {
      throw invalidArgument(where, "fractionalBits", `from 1 to ${most} for ${most + 2} bits`, fractionalBits);
    }
    const step = 2 ** -fractionalBits;
    if ((scale ?? step) === step && zeroPoint === 0) return Object.freeze({ scale: step, zeroPoint, fractionalBits });
    throw invalidArgument(where, "the quantization", "fractionalBits, or else a scale and a zeroPoint", given);
  }
  const single = typeof scale === "number" ? Math.fround(scale) : Number.NaN;
  if (!(single >= 2 ** -126 && Number.isFinite(single)))
    throw invalidArgument(where, "scale", "a positive float32", scale);
  const [least, limit] = DTYPES[dtype].range ?? [0, 0];
  if (!Number.isInteger(zeroPoint) || zeroPoint < least || zeroPoint >= limit) {
    throw invalidArgument(where, "zeroPoint", `a whole number from ${least} to ${limit - 1}`, zeroPoint);
  }
  return Object.freeze({ scale: single, zeroPoint });
}

/** Empty for plain numbers, and otherwise equal for equal quantizations alone. */
export function formatQuantization(quantization: Quantization | undefined): string {
  if (quantization === undefined) return "";
  const { scale, zeroPoint, fractionalBits } = quantization;
  if (fractionalBits !== undefined) return ` with ${fractionalBits} fractional bits`;
  const short = Number(scale.toPrecision(7));
  return ` with scale ${Math.fround(short) === scale ? short : scale} and zero point ${zeroPoint}`;
}
