import { defineOp, type Value } from "../../ir/value.js";
import { checkAxis } from "../../types/shape.js";
import { requireFloat } from "../core/promotion.js";
import { mul, sub } from "../elementwise/arithmetic.js";
import { exp } from "../elementwise/unary.js";
import { sum } from "./reduce.js";

const softmaxOp = defineOp<number>({
  name: "softmax",
  infer: ([x]) => x,
  lower: (onnx, { inputs: [x], attributes: axis }) => onnx.node("Softmax", [x], { axis }),
  /** dx = y (g - Σ g y) */
  gradient: ({ upstream, output, attributes: axis }) =>
    mul(output, sub(upstream, sum(mul(upstream, output), axis, { keepDims: true }))),
});

const logSoftmaxOp = defineOp<number>({
  name: "logSoftmax",
  infer: ([x]) => x,
  lower: (onnx, { inputs: [x], attributes: axis }) => onnx.node("LogSoftmax", [x], { axis }),
  /** dx = g - exp(y) Σ g */
  gradient: ({ upstream, output, attributes: axis }) =>
    sub(upstream, mul(exp(output), sum(upstream, axis, { keepDims: true }))),
});

export function softmax(x: Value, axis: number): Value {
  requireFloat("softmax", "the input", x);
  return softmaxOp([x], checkAxis("softmax", axis, x.shape));
}

export function logSoftmax(x: Value, axis: number): Value {
  requireFloat("logSoftmax", "the input", x);
  return logSoftmaxOp([x], checkAxis("logSoftmax", axis, x.shape));
}
