import { invalidArgument } from "@nodegrad/base/internal";
import { defineOp, type Value } from "../../ir/value.js";
import { type Dim, divideDims, equalSizes } from "../../types/dim.js";
import type { DType } from "../../types/dtypes.js";
import {
  broadcastsTo,
  checkAxis,
  checkShape,
  formatShape,
  isConcrete,
  isDim,
  type Shape,
  sameShape,
  shapeMismatch,
  sizeOf,
  storedType,
} from "../../types/shape.js";
import { scalar, scalarOp } from "../core/leaves.js";

export const reshapeOp = defineOp<Shape>({
  name: "reshape",
  takesComplex: true,
  infer: ([x], shape) => ({ shape, dtype: x.dtype }),
  lower: (onnx, node) => onnx.reshape(node.inputs[0], storedType(node).shape),
  gradient: ({ upstream, inputs: [x] }) => reshape(upstream, x.shape),
});

/** One size may be -1, and takes what is left. */
export function reshape(x: Value, wanted: Shape): Value {
  const known = Array.isArray(wanted) ? [...wanted].filter((dim) => dim !== -1) : undefined;
  if (known === undefined || !known.every(isDim) || wanted.length - known.length > 1) {
    throw invalidArgument("reshape", "the shape", "an array of whole numbers with at most one -1", wanted);
  }
  const rest = (): Dim => (known.includes(0) ? Number.NaN : divideDims(sizeOf(x.shape), sizeOf(known)));
  const shape = wanted.map((dim) => (dim === -1 ? rest() : dim));
  if (
    shape.some(Number.isNaN) ||
    !equalSizes(sizeOf(shape), sizeOf(x.shape)) ||
    (isConcrete(shape) && !isConcrete(x.shape))
  ) {
    const problem = `cannot arrange the ${sizeOf(x.shape)} elements of ${formatShape(x.shape)} as ${formatShape(wanted)}.`;
    throw shapeMismatch("reshape", problem, x.shape);
  }
  const source = reshapeOp.matches(x) ? x.inputs[0] : x;
  return sameShape(source.shape, shape) ? source : reshapeOp([source], shape);
}

/** Merges the axes from `start` to the last. */
export function flatten(x: Value, start: number): Value {
  const axis = x.rank === 0 ? 0 : checkAxis("flatten", start, x.shape);
  return reshape(x, [...x.shape.slice(0, axis), sizeOf(x.shape.slice(axis))]);
}

export const transposeOp = defineOp<readonly number[]>({
  name: "transpose",
  takesComplex: true,
  infer: ([x], order) => ({ shape: order.map((axis) => x.shape[axis]), dtype: x.dtype }),
  lower: (onnx, node) => {
    const perm = storedType(node).shape.map((_, axis) => node.attributes.at(axis) ?? axis);
    return onnx.move("Transpose", node.inputs[0], [], { perm });
  },
  gradient: ({ upstream, attributes: order }) =>
    permute(
      upstream,
      order.map((_, axis) => order.indexOf(axis)),
    ),
});

/** Axis i of the result is axis `order[i]` of x. */
export function permute(x: Value, order: readonly number[]): Value {
  const axes = Array.isArray(order) ? Array.from(order, (axis) => checkAxis("permute", axis, x.shape)) : undefined;
  if (axes?.length !== x.rank || new Set(axes).size !== x.rank) {
    throw invalidArgument("permute", "the order", `a list of each axis of ${formatShape(x.shape)}, once`, order);
  }
  const inner = transposeOp.attributesOf(x);
  const [source, combined] = inner ? [x.inputs[0], axes.map((axis) => inner[axis])] : [x, axes];
  return combined.every((axis, position) => axis === position) ? source : transposeOp([source], combined);
}

/** Swaps two axes. */
export function transpose(x: Value, first: number, second: number): Value {
  const [a, b] = [checkAxis("transpose", first, x.shape), checkAxis("transpose", second, x.shape)];
  return permute(x, [...x.shape.keys()].with(a, b).with(b, a));
}

export const broadcastOp = defineOp<Shape>({
  name: "broadcastTo",
  takesComplex: true,
  infer: ([x], shape) => ({ shape, dtype: x.dtype }),
  lower: (onnx, node) => {
    const [x, sizes] = [node.inputs[0], onnx.sizes(storedType(node).shape)];
    // There is no Expand for bfloat16.
    return x.dtype === "bfloat16"
      ? onnx.narrowed(onnx.node("Expand", [onnx.widened(x), sizes]), x.dtype)
      : onnx.move("Expand", x, [sizes]);
  },
  gradient: ({ upstream }) => upstream,
});

export function broadcastTo(x: Value, wanted: Shape): Value {
  const shape = checkShape("broadcastTo", wanted);
  if (sameShape(x.shape, shape)) return x;
  if (broadcastsTo(x.shape, shape)) return broadcastOp([x], shape);
  const problem = `cannot stretch ${formatShape(x.shape)} to ${formatShape(shape)}. Only a size of 1 can grow.`;
  throw shapeMismatch("broadcastTo", problem, x.shape, shape);
}

export function full(shape: Shape, value: number, dtype: DType): Value {
  return broadcastTo(scalar(value, dtype, "full"), shape);
}

export function isZeros(x: Value): boolean {
  return scalarOp.attributesOf(broadcastOp.matches(x) ? x.inputs[0] : x)?.value === 0;
}
