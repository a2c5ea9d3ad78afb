import { invalidArgument, NodegradError } from "@nodegrad/base/internal";
import { defineOp, type Value } from "../../ir/value.js";
import { addDims, atMost, type Dim, sameDim } from "../../types/dim.js";
import { checkAxis, formatShape, isDim, sameShape, shapeMismatch } from "../../types/shape.js";
import { promote } from "../core/promotion.js";
import { full } from "./reshape.js";

export const narrowOp = defineOp<{ readonly axis: number; readonly start: Dim; readonly length: Dim }>({
  name: "narrow",
  takesComplex: true,
  infer: ([x], { axis, length }) => ({ shape: x.shape.with(axis, length), dtype: x.dtype }),
  lower: (onnx, { inputs: [x], attributes: { axis, start, length } }) =>
    onnx.node("Slice", [x, onnx.sizes([start]), onnx.sizes([addDims(start, length)]), onnx.sizes([axis])]),
  gradient: ({ upstream, attributes: { axis, start } }) => ({ axis, start, slab: upstream }),
});

/** `length` entries along an axis, from `start`. A negative start counts from the end. */
export function narrow(x: Value, along: number, from: Dim, length: Dim): Value {
  const axis = checkAxis("narrow", along, x.shape);
  const size = x.shape[axis];
  if (!isDim(from) && !Number.isSafeInteger(from)) throw invalidArgument("narrow", "start", "a whole number", from);
  if (!isDim(length)) throw invalidArgument("narrow", "length", "a whole number from 0", length);
  const start = atMost(from, -1) ? addDims(size, from) : from;
  if (!atMost(0, start) || !atMost(addDims(start, length), size)) {
    const problem = `${length} entries from ${from} do not fit axis ${axis} of ${formatShape(x.shape)}.`;
    throw new NodegradError("INDEX_OUT_OF_RANGE", "narrow", problem);
  }
  return sameDim(length, size) ? x : narrowOp([x], { axis, start, length });
}

export const concatOp = defineOp<number>({
  name: "concat",
  takesComplex: true,
  infer: (parts, axis) => ({ shape: parts[0].shape.with(axis, lengthOf(parts, axis)), dtype: parts[0].dtype }),
  lower: (onnx, { inputs, attributes: axis }) => onnx.node("Concat", inputs, { axis }),
  gradient: ({ upstream, inputs, attributes: axis, index }) =>
    narrow(upstream, axis, lengthOf(inputs.slice(0, index), axis), inputs[index].shape[axis]),
});

function lengthOf(parts: readonly Value[], axis: number): Dim {
  return parts.map(({ shape }) => shape[axis]).reduce(addDims, 0);
}

export function concat(parts: readonly Value[], along: number): Value {
  const { shape } = parts[0];
  const axis = checkAxis("concat", along, shape);
  for (const [index, part] of parts.entries()) {
    if (part.rank === shape.length && sameShape(part.shape.with(axis, 0), shape.with(axis, 0))) continue;
    const problem = `input ${index} is ${formatShape(part.shape)} and input 0 is ${formatShape(shape)}.`;
    throw shapeMismatch("concat", `${problem} They may differ only along axis ${axis}.`, part.shape, shape);
  }
  const promoted = promote("concat", parts);
  const kept = promoted.filter((part) => part.shape[axis] !== 0);
  return kept.length > 1 ? concatOp(kept, axis) : (kept[0] ?? promoted[0]);
}

export function padAxis(x: Value, axis: number, before: Dim, after: Dim, value = 0): Value {
  const filler = (length: Dim): Value => full(x.shape.with(axis, length), value, x.dtype);
  return concat([filler(before), x, filler(after)], axis);
}
