import { NodegradError } from "@nodegrad/base/internal";
import type { Value } from "../../ir/value.js";
import { atMost, type Dim, SymbolicDim, specialize } from "../../types/dim.js";
import { commonDType, DTYPES, type DType, isFloat, type Kind, outranks } from "../../types/dtypes.js";
import { formatType, type TensorType } from "../../types/shape.js";
import { cast } from "../elementwise/cast.js";
import { dimensionOp, input, inputOp, scalar } from "./leaves.js";

/** A value, or a number, which takes the dtype of the values beside it. */
export type Operand = Value | Dim;

const DEFAULT_DTYPES: Record<Kind, DType> = { bool: "bool", integer: "int64", float: "float32", complex: "complex64" };

function numberKind(operand: Operand): Kind | undefined {
  if (typeof operand === "number") return Number.isInteger(operand) ? "integer" : "float";
  return operand instanceof SymbolicDim ? "integer" : inputOp.attributesOf(operand)?.number;
}

/** Brings operands to one dtype, of at least the given kind. A number changes it only by being of a higher kind. */
export function promote(where: string, operands: readonly Operand[], atLeast: Kind = "bool"): Value[] {
  let kind = atLeast;
  let dtype: DType | undefined;
  for (const operand of operands) {
    const weak = numberKind(operand);
    if (weak === undefined) dtype = commonDType(dtype ?? "bool", (operand as Value).dtype);
    else if (outranks(weak, kind)) kind = weak;
  }
  dtype ??= "float32";
  const result = outranks(kind, DTYPES[dtype].kind) ? DEFAULT_DTYPES[kind] : dtype;
  return operands.map((operand) => asDType(where, operand, result));
}

/** A number is made in the dtype directly, so that 0.1 beside a float64 tensor never passes through float32. */
export function asDType(where: string, operand: Operand, dtype: DType): Value {
  if (typeof operand === "number") return scalar(operand, dtype, where);
  if (operand instanceof SymbolicDim) {
    // A cast would wrap a size that does not fit, where the number is refused.
    const { range, bytes } = DTYPES[dtype];
    const fits = !range || bytes >= 4 || atMost(operand, range[1] - 1);
    return fits ? cast(dimensionOp([], operand), dtype) : scalar(specialize(operand), dtype, where);
  }
  const leaf = inputOp.attributesOf(operand);
  return leaf?.number ? input({ shape: [], dtype }, leaf.source) : cast(operand, dtype);
}

/**
 * Computes on 16-bit floats in float32, and rounds the result once, as PyTorch does. The CPU has few kernels for
 * them, and a sum or a number beside them would often overflow.
 */
export function inWideFloats<T extends Operand>(operands: readonly T[], build: (operands: T[]) => Value): Value {
  return allInWideFloats(operands, (wide) => [build(wide)])[0];
}

export function allInWideFloats<T extends Operand>(
  operands: readonly T[],
  build: (operands: T[]) => readonly Value[],
): readonly Value[] {
  const floats = new Set(operands.filter((x) => numberKind(x) === undefined && isFloat((x as Value).dtype)) as Value[]);
  const [dtype, ...others] = new Set(Array.from(floats, (x) => x.dtype));
  if (dtype === undefined || !DTYPES[dtype].narrow || others.length > 0) return build([...operands]);
  const results = build(operands.map((x) => (floats.has(x as Value) ? (cast(x as Value, "float32") as T) : x)));
  return results.map((result) => (result.dtype === "float32" ? cast(result, dtype) : result));
}

export function requireFloat(where: string, name: string, x: TensorType): void {
  if (isFloat(x.dtype)) return;
  const problem = `${name} must be floating point, but got ${formatType(x)}. Convert it with cast("float32").`;
  throw new NodegradError("DTYPE_MISMATCH", where, problem);
}

/** For products, where PyTorch does not promote either: a silent cast of a whole operand is rarely meant. */
export function requireSameDType(where: string, operands: Readonly<Record<string, TensorType | undefined>>): void {
  const [[firstName, first], ...others] = Object.entries(operands);
  for (const [name, other] of others) {
    if (first === undefined || other === undefined || other.dtype === first.dtype) continue;
    const problem = `${firstName} is ${formatType(first)} and ${name} is ${formatType(other)}.`;
    throw new NodegradError("DTYPE_MISMATCH", where, `${problem} They need the same dtype; convert one with cast().`);
  }
}
