import {
  asDType,
  atMost,
  type DType,
  divideDims,
  isDim,
  isFloat,
  knownElements,
  ops,
  quotient,
  remainder,
  SymbolicDim,
  sizeOf,
  trigonometry,
  type Value,
} from "@nodegrad/graph/internal";
import { dtypeOf } from "../file/tensors.js";
import { exact, type Node, type Rule, type Rules } from "../interpret/node.js";
import { floatInput } from "./arguments.js";

const unary =
  (op: (x: Value) => Value): Rule =>
  (node) =>
    op(node.input(0));

const binary =
  (op: (a: Value, b: Value) => Value): Rule =>
  (node) =>
    op(node.input(0), node.input(1));

const inFloat32 =
  (op: (x: Value) => Value): Rule =>
  (node) =>
    node.input(0).dtype === "float32" ? op(node.input(0)) : node.decline("the runtime may have no kernel");

function total(node: Node): Value {
  return node.inputs().reduce((a, b) => ops.add(a, b));
}

/** A quotient of sizes stays a known size. Exporters write those of strided convolutions: (n - 5) / 6. */
function wholeQuotient(node: Node, a: Value, b: Value): Value {
  const [dividend, divisor] = [a, b].map((x) => (sizeOf(x.shape) === 1 ? knownElements(x)?.[0] : undefined));
  const isOfSizes = dividend instanceof SymbolicDim && atMost(0, dividend) && isDim(divisor) && atMost(1, divisor);
  if (!isOfSizes) return quotient(node.label, a, b);
  return ops.reshape(asDType(node.label, divideDims(dividend, divisor), a.dtype), a.rank > b.rank ? a.shape : b.shape);
}

/** With `fmod` the result has the sign of the dividend, and otherwise that of the divisor. */
function modulo(node: Node): Value {
  const [a, b] = [node.input(0), node.input(1)];
  const rest = isFloat(a.dtype) ? remainder(a, b) : ops.sub(a, ops.mul(wholeQuotient(node, a, b), b));
  if (node.flag("fmod")) return rest;
  const differs = ops.logicalAnd(ops.notEqual(rest, 0), ops.notEqual(ops.less(rest, 0), ops.less(b, 0)));
  return ops.where(differs, ops.add(rest, b), rest);
}

/** These attributes bear only on 8-bit floats, which no `Tensor` holds. */
function converted(node: Node, dtype: DType | undefined): Value {
  node.ignore("saturate", "round_mode");
  return ops.cast(node.input(0), dtype ?? node.decline("no Tensor holds that type"));
}

export const ELEMENTWISE: Rules = {
  Add: binary(ops.add),
  Sub: binary(ops.sub),
  Mul: binary(ops.mul),
  Div: (node) => {
    const [a, b] = [node.input(0), node.input(1)];
    return isFloat(a.dtype) ? ops.div(a, b) : wholeQuotient(node, a, b);
  },
  Pow: (node) => {
    const [base, exponent] = [node.input(0), node.input(1)];
    if (!isFloat(base.dtype)) node.decline("the base is an integer");
    const known = node.known(1);
    const isPlain = known?.length === 1 && Number.isFinite(known[0]) && exponent.rank <= base.rank;
    return isPlain ? ops.pow(base, known[0]) : ops.power(base, ops.cast(exponent, base.dtype));
  },
  Max: (node) => node.inputs().reduce((a, b) => ops.maximum(a, b)),
  Min: (node) => node.inputs().reduce((a, b) => ops.minimum(a, b)),
  Sum: total,
  Mean: (node) => ops.div(total(node), node.inputCount),
  Mod: modulo,
  Neg: unary(ops.neg),
  Abs: unary(ops.abs),
  Sign: unary(ops.sign),
  Floor: unary(ops.floor),
  Ceil: unary(ops.ceil),
  Round: unary(ops.round),
  Reciprocal: unary((x) => ops.div(1, x)),
  Sqrt: unary(ops.sqrt),
  Exp: unary(ops.exp),
  Log: unary(ops.log),
  Erf: (node) => ops.erf(floatInput(node, 0)),
  Sin: unary(ops.sin),
  Cos: unary(ops.cos),
  Tan: inFloat32(trigonometry.tan),
  Asin: inFloat32(trigonometry.asin),
  Acos: inFloat32(trigonometry.acos),
  Atan: inFloat32(trigonometry.atan),
  Sinh: inFloat32(trigonometry.sinh),
  Cosh: inFloat32(trigonometry.cosh),
  Asinh: inFloat32(trigonometry.asinh),
  Acosh: inFloat32(trigonometry.acosh),
  Atanh: inFloat32(trigonometry.atanh),
  Clip: (node) => {
    const [least, most] = ["min", "max"].map((name, index) =>
      node.has(name) ? node.float(name) : node.optional(index + 1),
    );
    const single = (bound: Value | number | undefined): typeof bound =>
      typeof bound === "object" ? ops.reshape(bound, []) : bound;
    return least === undefined && most === undefined
      ? node.input(0)
      : ops.clamp(node.input(0), single(least), single(most));
  },

  Equal: binary(ops.equal),
  Greater: binary(ops.greater),
  GreaterOrEqual: binary(ops.greaterEqual),
  Less: binary(ops.less),
  LessOrEqual: binary(ops.lessEqual),
  And: binary(ops.logicalAnd),
  Or: binary(ops.logicalOr),
  Xor: binary(ops.notEqual),
  Not: unary(ops.logicalNot),
  IsNaN: unary(ops.isNotANumber),
  IsInf: (node) => {
    const [above, below] = [node.flag("detect_positive", true), node.flag("detect_negative", true)];
    // Nothing equals NaN.
    const is = (isWanted: boolean, infinity: number): Value =>
      ops.equal(node.input(0), isWanted ? infinity : Number.NaN);
    return ops.logicalOr(is(above, Number.POSITIVE_INFINITY), is(below, Number.NEGATIVE_INFINITY));
  },
  Where: (node) => ops.where(node.input(0), node.input(1), node.input(2)),
  Cast: exact((node) => converted(node, dtypeOf(node.int("to")))),
  CastLike: exact((node) => converted(node, node.input(1).dtype)),
};
