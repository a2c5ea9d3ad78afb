import { defineOp } from "../../ir/value.js";
import { sumOp } from "../../ops/reductions/reduce.js";
import { sameShape } from "../../types/shape.js";
import { type Pass, patterns } from "./patterns.js";

const droppingSumOp = defineOp<readonly number[]>({
  name: "droppingSum",
  infer: ([x], axes) => ({ shape: x.shape.filter((_, axis) => !axes.includes(axis)), dtype: x.dtype }),
  lower: (onnx, { inputs: [x], attributes: axes }) => onnx.node("ReduceSum", [x, onnx.sizes(axes)], { keepdims: 0 }),
});

/** A sum and the reshape that drops its axes, as one kernel. In a small model, the number of kernels is the cost. */
export const fuseSums: Pass = patterns({
  reshape: ({ dtype, shape, inputs: [total] }, isUsedOnce) => {
    const axes = dtype === "float32" ? sumOp.attributesOf(total) : undefined;
    const fused = axes && isUsedOnce(0) ? droppingSumOp(total.inputs, axes) : undefined;
    return fused && sameShape(fused.shape, shape) ? fused : undefined;
  },
});
