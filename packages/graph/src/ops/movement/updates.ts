import { defineOp, type Value } from "../../ir/value.js";
import type { DType } from "../../types/dtypes.js";
import { sizeOf } from "../../types/shape.js";
import { mul } from "../elementwise/arithmetic.js";
import { cast } from "../elementwise/cast.js";
import { sum } from "../reductions/reduce.js";
import { reshape } from "./reshape.js";

const writeRowsOp = defineOp({
  name: "writeRows",
  overwritesFirstInput: true,
  infer: ([table]) => table,
  // On the CPU, ScatterND copies the table only if its output is another buffer.
  lower: (onnx, { inputs: [table, rows, values] }) =>
    onnx.node("ScatterND", [table, onnx.cast(onnx.reshape(rows, [rows.shape[0], 1]), "int64"), values]),
});

/** The table with row `rows[i]` replaced by row i of `values`. Threads race on a repeated row: give it equal values. */
export function writeRows(table: Value, rows: Value, values: Value): Value {
  return values.shape.includes(0) ? table : writeRowsOp([table, rows, values]);
}

const firstOccurrenceOp = defineOp<number>({
  name: "firstOccurrence",
  infer: ([rows]) => ({ shape: rows.shape, dtype: "int32" }),
  lower: (onnx, { inputs: [rows] }) => {
    const [, firsts, places] = onnx.nodeWithOutputs(3, "Unique", [onnx.cast(rows, "int64")]);
    return onnx.reshape(onnx.cast(onnx.node("Gather", [firsts, places]), "int32"), rows.shape);
  },
});

/** For each of `rows`, which lie below `height`, the first position that holds the same row. */
export function firstOccurrence(rows: Value, height: number): Value {
  return firstOccurrenceOp([cast(rows, "int32")], height);
}

const zerosAfterOp = defineOp<DType>({
  name: "zerosAfter",
  elementwise: true,
  infer: ([x], dtype) => ({ shape: x.shape, dtype }),
  lower: (onnx, { inputs: [x], dtype }) => onnx.node("Expand", [onnx.scalar(0, dtype), onnx.node("Shape", [x])]),
});

/** Zeros of x's shape that are written only once x exists, so they can clear in place a buffer that x is made from. */
export function zerosAfter(x: Value, dtype: DType): Value {
  return cast(zerosAfterOp([x], dtype === "bfloat16" ? "float32" : dtype), dtype);
}

const rowSquaresOp = defineOp({
  name: "rowSquares",
  infer: ([x]) => ({ shape: [x.shape[0], 1], dtype: x.dtype }),
  lower: (onnx, { inputs: [x] }) => onnx.node("ReduceSumSquare", [x, onnx.sizes([1])]),
  gradient: ({ upstream, inputs: [x] }) => mul(mul(upstream, 2), x),
});

/** Σ x² in one pass, for float32 and float64. Summing each row first keeps rounding small in a large matrix. */
export function sumOfSquares(x: Value): Value {
  const hasRows = x.rank > 1 && !x.shape.includes(0);
  return sum(rowSquaresOp([reshape(x, hasRows ? [x.shape[0], sizeOf(x.shape.slice(1))] : [1, sizeOf(x.shape)])]));
}
