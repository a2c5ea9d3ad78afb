import { invalidArgument } from "@nodegrad/base/internal";
import { defineOp, type Value } from "../../ir/value.js";
import type { Emitter } from "../../onnx/emitter.js";
import { isFloat } from "../../types/dtypes.js";
import { promote } from "../core/promotion.js";
import { add, div, maximum, mul, sub } from "./arithmetic.js";
import { cast } from "./cast.js";
import { equal, greater, less, maskGradient, notEqual, where } from "./compare.js";
import { defineBinary, defineUnary } from "./define.js";

export const neg = defineUnary("neg", {
  onnx: "Neg",
  atLeast: "integer",
  gradient: ({ upstream }): Value => neg(upstream),
});

export const abs = defineUnary("abs", {
  onnx: "Abs",
  /** d|x| = sign(x) dx */
  gradient: ({ upstream, inputs: [x] }) => mul(upstream, sub(cast(greater(x, 0), x.dtype), cast(less(x, 0), x.dtype))),
});

export const exp = defineUnary("exp", {
  onnx: "Exp",
  atLeast: "float",
  gradient: ({ upstream, output }) => mul(upstream, output),
});

export const log = defineUnary("log", {
  onnx: "Log",
  atLeast: "float",
  gradient: ({ upstream, inputs: [x] }) => div(upstream, x),
});

/** log(1 + x), exact also where 1 + x rounds: the rounding error is divided out again. */
export const log1p = defineUnary("log1p", {
  onnx: (onnx, { inputs: [x], dtype }) => {
    const one = onnx.scalar(1, dtype);
    const sum = onnx.node("Add", [x, one]);
    const plain = onnx.node("Log", [sum]);
    const corrected = onnx.node("Mul", [plain, onnx.node("Div", [x, onnx.node("Sub", [sum, one])])]);
    const small = onnx.node("Where", [onnx.node("Equal", [sum, one]), x, corrected]);
    return onnx.node("Where", [onnx.node("Less", [x, one]), small, plain]);
  },
  atLeast: "float",
  gradient: ({ upstream, inputs: [x] }) => div(upstream, add(x, 1)),
});

export const erf = defineUnary("erf", {
  onnx: (onnx, { inputs: [x], dtype }) => (dtype === "float64" ? lowerWideErf(onnx, x) : onnx.node("Erf", [x])),
  atLeast: "float",
  /** d erf(x) = 2/√π exp(-x²) dx */
  gradient: ({ upstream, inputs: [x] }) => mul(upstream, mul(exp(neg(square(x))), 2 / Math.sqrt(Math.PI))),
});

/**
 * The runtime has no float64 Erf. The midpoint rule on erfc's integral, with step h = 1/2 and t = h/2, 3h/2, …,
 * is exact to about exp(-π²/h²) = 10⁻¹⁷: erf(x) = tanh(πx/h) - 2hx/π exp(-x²) Σ exp(-t²) / (t² + x²).
 */
function lowerWideErf(onnx: Emitter, input: Value): string {
  const [number, op] = [
    (value: number) => onnx.scalar(value, "float64"),
    (type: string, ...operands: string[]) => onnx.node(type, operands),
  ];
  // From 6 on the result is 1, and an infinity would give NaN.
  const x = op("Min", op("Max", onnx.nameOf(input), number(-6)), number(6));
  const squared = op("Mul", x, x);
  const points = Array.from({ length: 13 }, (_, k) => ((k + 0.5) / 2) ** 2);
  const terms = points.map((t2) => op("Div", number(Math.exp(-t2) / Math.PI), op("Add", squared, number(t2))));
  const tail = op(
    "Mul",
    op("Mul", x, op("Exp", op("Neg", squared))),
    terms.reduce((a, b) => op("Add", a, b)),
  );
  return op("Sub", op("Tanh", op("Mul", x, number(2 * Math.PI))), tail);
}

export const sqrt = defineUnary("sqrt", {
  onnx: "Sqrt",
  atLeast: "float",
  /** d√x = dx / 2y */
  gradient: ({ upstream, output }) => div(upstream, mul(output, 2)),
});

export const sin = defineUnary("sin", {
  onnx: "Sin",
  atLeast: "float",
  gradient: ({ upstream, inputs: [x] }): Value => mul(upstream, cos(x)),
});

export const cos = defineUnary("cos", {
  onnx: "Cos",
  atLeast: "float",
  gradient: ({ upstream, inputs: [x] }): Value => neg(mul(upstream, sin(x))),
});

export const tanh = defineUnary("tanh", {
  onnx: "Tanh",
  atLeast: "float",
  /** d tanh(x) = (1 - y²) dx */
  gradient: ({ upstream, output }) => mul(upstream, sub(1, square(output))),
});

export const sigmoid = defineUnary("sigmoid", {
  // The runtime's Sigmoid is accurate to 1e-7 absolutely, so it gives 0 below -18 and its logarithm is wrong.
  onnx: (onnx, { inputs: [x], dtype }) =>
    onnx.node("Reciprocal", [onnx.node("Add", [onnx.node("Exp", [onnx.node("Neg", [x])]), onnx.scalar(1, dtype)])]),
  atLeast: "float",
  /** dσ(x) = y (1 - y) dx */
  gradient: ({ upstream, output }) => mul(upstream, mul(output, sub(1, output))),
});

export const floatRelu = defineUnary("relu", {
  onnx: (onnx, { inputs: [x] }) => onnx.idioms.relu(onnx, x),
  gradient: ({ upstream, output }) => maskGradient(upstream, greater(output, 0)),
});

export function relu(x: Value): Value {
  return isFloat(x.dtype) ? floatRelu(x) : maximum(x, 0);
}

export function square(x: Value): Value {
  return mul(x, x);
}

export const powOp = defineOp<number>({
  name: "pow",
  elementwise: true,
  infer: ([x]) => x,
  lower: (onnx, { inputs: [x], attributes: exponent }) => onnx.node("Pow", [x, onnx.scalar(exponent, x.dtype)]),
  /** d xⁿ = n xⁿ⁻¹ dx */
  gradient: ({ upstream, inputs: [x], attributes: exponent }) =>
    exponent === 0 ? undefined : mul(upstream, mul(pow(x, exponent - 1), exponent)),
});

export function pow(x: Value, exponent: number): Value {
  if (!Number.isFinite(exponent)) throw invalidArgument("pow", "the exponent", "a finite number", exponent);
  const [base] = promote("pow", [x], "float");
  if (exponent === 1) return base;
  return exponent === 2 ? square(base) : powOp([base], exponent);
}

/** For an exponent that is a tensor. */
export const power = defineBinary("power", {
  onnx: "Pow",
  atLeast: "float",
  /** d aᵇ = b aᵇ⁻¹ da + aᵇ log(a) db, taken as 0 where that is 0 times an infinity. */
  gradient: ({ upstream, inputs: [a, b], output, index }): Value =>
    index === 0
      ? maskGradient(mul(upstream, mul(b, power(a, sub(b, 1)))), notEqual(b, 0))
      : mul(upstream, mul(output, log(where(equal(a, 0), 1, a)))),
});

export function rsqrt(x: Value): Value {
  return div(1, sqrt(x));
}
