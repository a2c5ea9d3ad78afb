import { defineOp, type Value } from "../../ir/value.js";
import type { Emitter } from "../../onnx/emitter.js";
import { sameDim } from "../../types/dim.js";
import { isFloat } from "../../types/dtypes.js";
import { formatShape, type Shape, sameShape, shapeMismatch, sizeOf, tryBroadcast } from "../../types/shape.js";
import { requireFloat, requireSameDType } from "../core/promotion.js";
import { add } from "../elementwise/arithmetic.js";
import { reshape } from "../movement/reshape.js";

/** Whether the last two axes of each operand are swapped first, which the kernels do for free. */
type Transposed = readonly [a: boolean, b: boolean];

/** a b, plus a bias if there is a third input. Both have rank 2 or more. */
export const productOp = defineOp<Transposed>({
  name: "matmul",
  infer: ([a, b], [transposeA, transposeB]) => {
    const batch = tryBroadcast(a.shape.slice(0, -2), b.shape.slice(0, -2)) ?? [];
    const shape = [...batch, a.shape[a.rank - (transposeA ? 1 : 2)], b.shape[b.rank - (transposeB ? 2 : 1)]];
    return { shape, dtype: a.dtype };
  },
  lower: (onnx, { inputs, attributes: [transposeA, transposeB], rank, dtype }) => {
    if (rank === 2 && isFloat(dtype)) {
      return onnx.node("Gemm", inputs, { transA: Number(transposeA), transB: Number(transposeB) });
    }
    const product = onnx.node("MatMul", [
      lowerOperand(onnx, inputs[0], transposeA),
      lowerOperand(onnx, inputs[1], transposeB),
    ]);
    return isFloat(dtype) ? product : onnx.narrowed(product, dtype);
  },
  /** dA = G Bᵀ and dB = Aᵀ G, transposed again for an operand that was. */
  gradient: ({ upstream, inputs: [a, b], attributes: [transposeA, transposeB], index }): Value => {
    if (index === 2) return upstream;
    if (index === 0) {
      return transposeA ? product(b, upstream, [transposeB, true]) : product(upstream, b, [false, !transposeB]);
    }
    return transposeB ? product(upstream, a, [true, transposeA]) : product(a, upstream, [!transposeA, false]);
  },
});

function lowerOperand(onnx: Emitter, x: Value, transposed: boolean): string {
  const operand = isFloat(x.dtype) ? onnx.nameOf(x) : onnx.widened(x);
  if (!transposed) return operand;
  const perm = [...x.shape.keys()].toSpliced(-2, 2, x.rank - 1, x.rank - 2);
  return onnx.node("Transpose", [operand], { perm });
}

/** The unchecked product, for rules and passes. */
export function product(a: Value, b: Value, transposed: Transposed, bias?: Value): Value {
  if (bias === undefined) return productOp([a, b], transposed);
  return a.rank === 2 && b.rank === 2 ? productOp([a, b, bias], transposed) : add(productOp([a, b], transposed), bias);
}

/** Treats every leading axis as rows, so that the matrix's gradient is one product and not one per batch entry. */
function rowsTimesMatrix(x: Value, matrix: Value, transposed: boolean, bias?: Value): Value {
  const leading = x.shape.slice(0, -1);
  const result = product(reshape(x, [sizeOf(leading), x.shape[x.rank - 1]]), matrix, [false, transposed], bias);
  return reshape(result, [...leading, result.shape[1]]);
}

/** NumPy's rules: leading axes broadcast, and a vector is a row on the left and a column on the right. */
export function matmul(a: Value, b: Value): Value {
  const refuse = (rule: string): Error =>
    shapeMismatch(
      "matmul",
      `cannot multiply ${formatShape(a.shape)} by ${formatShape(b.shape)}. ${rule}`,
      a.shape,
      b.shape,
    );
  if (a.rank === 0 || b.rank === 0) throw refuse("Use mul() for a scalar.");
  requireSameDType("matmul", { "the left operand": a, "the right": b });
  const [columns, rows] = [a.shape[a.rank - 1], b.shape[Math.max(b.rank - 2, 0)]];
  if (!sameDim(columns, rows)) throw refuse(`The left has ${columns} columns and the right has ${rows} rows.`);
  if (b.rank === 1) return reshape(rowsTimesMatrix(a, reshape(b, [rows, 1]), false), a.shape.slice(0, -1));
  if (b.rank === 2) return rowsTimesMatrix(a, b, false);
  if (a.rank === 1) return reshape(matmul(reshape(a, [1, columns]), b), b.shape.toSpliced(-2, 1));
  if (!tryBroadcast(a.shape.slice(0, -2), b.shape.slice(0, -2))) throw refuse("Their leading axes do not broadcast.");
  return product(a, b, [false, false]);
}

/** x Wᵀ + bias, for x [..., in], W [out, in] and bias [out]. */
export function linear(x: Value, weight: Value, bias?: Value): Value {
  requireFloat("linear", "the input", x);
  requireSameDType("linear", { "the input": x, "the weight": weight, "the bias": bias });
  if (weight.rank !== 2)
    throw shapeMismatch("linear", `the weight must be [out, in], but is ${formatShape(weight.shape)}.`);
  if (x.rank === 0 || !sameDim(x.shape[x.rank - 1], weight.shape[1])) {
    const problem = `the input is ${formatShape(x.shape)}, but the weight ${formatShape(weight.shape)} takes ${weight.shape[1]} features on the last axis.`;
    throw shapeMismatch("linear", problem);
  }
  checkBias("linear", bias, weight.shape);
  return rowsTimesMatrix(x, weight, true, bias);
}

export function checkBias(where: string, bias: Value | undefined, weight: Shape): void {
  if (bias === undefined || sameShape(bias.shape, [weight[0]])) return;
  throw shapeMismatch(
    where,
    `the bias is ${formatShape(bias.shape)}, but the weight ${formatShape(weight)} needs [${weight[0]}].`,
  );
}
