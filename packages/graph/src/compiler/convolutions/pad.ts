import { defineOp, type Value } from "../../ir/value.js";
import { addDims } from "../../types/dim.js";

const padOp = defineOp<{ readonly axis: number; readonly before: number; readonly after: number }>({
  name: "padWithZeros",
  infer: ([x], { axis, before, after }) => ({
    shape: x.shape.with(axis, addDims(x.shape[axis], before + after)),
    dtype: x.dtype,
  }),
  lower: (onnx, { inputs: [x], attributes: { axis, before, after } }) =>
    onnx.node("Pad", [
      x,
      onnx.sizes([before, after].flatMap((size) => x.shape.map((_, each) => (each === axis ? size : 0)))),
    ]),
});

/** One kernel, where `padAxis` makes the zeros and then joins them on. It has no gradient. */
export function padWithZeros(x: Value, axis: number, before: number, after: number): Value {
  return before + after === 0 ? x : padOp([x], { axis, before, after });
}
