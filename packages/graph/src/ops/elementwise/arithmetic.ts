import type { GradientContext, Value } from "../../ir/value.js";
import type { Emitter } from "../../onnx/emitter.js";
import { cast } from "./cast.js";
import { equal, greater, less, logicalNot, maskGradient } from "./compare.js";
import { defineBinary } from "./define.js";
import { neg } from "./unary.js";

export const add = defineBinary("add", {
  onnx: "Add",
  gradient: ({ upstream }) => upstream,
});

export const sub = defineBinary("sub", {
  onnx: "Sub",
  atLeast: "integer",
  gradient: ({ upstream, index }) => (index === 0 ? upstream : neg(upstream)),
});

export const mul = defineBinary("mul", {
  onnx: "Mul",
  gradient: ({ upstream, inputs, index }): Value => mul(upstream, inputs[1 - index]),
});

/** True division: integers give floats. */
export const div = defineBinary("div", {
  onnx: "Div",
  atLeast: "float",
  /** d(a / b) = da / b - (y / b) db */
  gradient: ({ upstream, inputs: [, b], output, index }): Value =>
    index === 0 ? div(upstream, b) : neg(mul(upstream, div(output, b))),
});

export const maximum = defineBinary("maximum", {
  onnx: (onnx, node) => lowerExtreme(onnx, node, "Max", "Greater"),
  gradient: (context) => gradientOfExtreme(context, greater),
});

export const minimum = defineBinary("minimum", {
  onnx: (onnx, node) => lowerExtreme(onnx, node, "Min", "Less"),
  gradient: (context) => gradientOfExtreme(context, less),
});

/** The runtime's Max and Min compare the low half of an int64 as signed: max(2147483648, 0) gives 0. */
function lowerExtreme(onnx: Emitter, { inputs, dtype }: Value, extreme: string, comparison: string): string {
  if (dtype !== "int64") return onnx.arithmetic(extreme, inputs);
  return onnx.node("Where", [onnx.node(comparison, inputs), ...inputs]);
}

/** The winner takes the gradient, and a tie gives each operand half. */
function gradientOfExtreme({ upstream, inputs, index }: GradientContext<undefined>, beats: typeof greater): Value {
  const [own, other] = [inputs[index], inputs[1 - index]];
  const share = sub(1, mul(cast(equal(own, other), own.dtype), 0.5));
  return maskGradient(mul(upstream, share), logicalNot(beats(other, own)));
}
