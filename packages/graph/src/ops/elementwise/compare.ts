import { NodegradError } from "@nodegrad/base/internal";
import { defineOp, type Op, type OpFunction, type Value } from "../../ir/value.js";
import { broadcastShapes, formatType, type TensorType } from "../../types/shape.js";
import { type Operand, promote } from "../core/promotion.js";
import { cast } from "./cast.js";
import { defineBinary } from "./define.js";

export const equal = defineBinary("equal", { onnx: "Equal", result: "bool" });
export const less = defineBinary("less", { onnx: "Less", result: "bool" });
export const lessEqual = defineBinary("lessEqual", { onnx: "LessOrEqual", result: "bool" });
export const greater = defineBinary("greater", { onnx: "Greater", result: "bool" });
export const greaterEqual = defineBinary("greaterEqual", { onnx: "GreaterOrEqual", result: "bool" });

export function notEqual(a: Operand, b: Operand): Value {
  return logicalNot(equal(a, b));
}

function inferFromLast(name: string): (inputs: readonly Value[]) => TensorType {
  return (inputs) => {
    const shapes = inputs.map(({ shape }) => shape);
    return { shape: broadcastShapes(name, shapes), dtype: inputs[inputs.length - 1].dtype };
  };
}

function defineLogical(name: string, lower: Op<undefined>["lower"]): OpFunction<undefined> {
  return defineOp({ name, elementwise: true, infer: inferFromLast(name), lower });
}

export const notOp = defineLogical("logicalNot", (onnx, { inputs }) => onnx.node("Not", inputs));
const andOp = defineLogical("logicalAnd", (onnx, { inputs }) => onnx.node("And", inputs));
const orOp = defineLogical("logicalOr", (onnx, { inputs }) => onnx.node("Or", inputs));

export function logicalNot(x: Value): Value {
  return notOp([cast(x, "bool")]);
}

export function logicalAnd(a: Value, b: Value): Value {
  return andOp([cast(a, "bool"), cast(b, "bool")]);
}

export function logicalOr(a: Value, b: Value): Value {
  return orOp([cast(a, "bool"), cast(b, "bool")]);
}

export function isNotANumber(x: Value): Value {
  return notEqual(x, x);
}

export const whereOp = defineOp({
  name: "where",
  elementwise: true,
  infer: inferFromLast("where"),
  lower: (onnx, { inputs: [condition, a, b], dtype }) =>
    onnx.narrowed(onnx.node("Where", [condition, onnx.widened(a), onnx.widened(b)]), dtype),
  // Not `maskGradient`: people use `where` to keep a NaN out, which a multiplication would let through.
  gradient: ({ upstream, inputs: [condition], index }): Value =>
    index === 1 ? where(condition, upstream, 0) : where(condition, 0, upstream),
});

export function where(condition: Value, a: Operand, b: Operand): Value {
  if (condition.dtype === "bool") return whereOp([condition, ...promote("where", [a, b])]);
  throw new NodegradError("DTYPE_MISMATCH", "where", `the condition must be bool, but got ${formatType(condition)}.`);
}

/** An op of its own because a provider may multiply instead, where that cannot turn an infinity into NaN. */
export const maskGradientOp = defineOp({
  name: "maskGradient",
  elementwise: true,
  infer: inferFromLast("maskGradient"),
  lower: (onnx, { inputs, dtype }) => onnx.node("Where", [...inputs, onnx.scalar(0, dtype)]),
  gradient: ({ upstream, inputs: [keep] }) => maskGradient(upstream, keep),
});

/** The gradient where `keep` holds, and 0 elsewhere. */
export function maskGradient(gradient: Value, keep: Value): Value {
  return maskGradientOp([keep, gradient]);
}
