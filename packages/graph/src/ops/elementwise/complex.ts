import { defineOp, type Value } from "../../ir/value.js";
import { DTYPES } from "../../types/dtypes.js";
import { full } from "../movement/reshape.js";

/** The real (0) or imaginary (1) part. The runtime has no complex kernels, and sees a last axis of two floats. */
export const partOp = defineOp<number>({
  name: "part",
  takesComplex: true,
  infer: ([x]) => ({ shape: x.shape, dtype: DTYPES[x.dtype].part ?? x.dtype }),
  lower: (onnx, { inputs: [x], attributes: index }) =>
    onnx.node("Gather", [x, onnx.scalar(index, "int32")], { axis: x.rank }),
  gradient: ({ upstream, attributes: index }): Value =>
    complexOp([0, 1].map((part) => (part === index ? upstream : full(upstream.shape, 0, upstream.dtype)))),
});

/** From a real and an imaginary part of the same type. */
export const complexOp = defineOp({
  name: "complex",
  infer: ([{ shape, dtype }]) => ({ shape, dtype: dtype === "float32" ? "complex64" : "complex128" }),
  lower: (onnx, { inputs, shape }) => {
    const parts = inputs.map((part) => onnx.reshape(part, [...shape, 1]));
    return onnx.node("Concat", parts, { axis: shape.length });
  },
  gradient: ({ upstream, index }): Value => partOp([upstream], index),
});
