import { checkOptions, flag, invalidArgument } from "@nodegrad/base/internal";
import { defineOp, type Value } from "../../ir/value.js";
import type { Emitter } from "../../onnx/emitter.js";
import { isFloat } from "../../types/dtypes.js";
import { checkAxis, formatShape, type Shape, shapeMismatch, sizeOf, type TensorType } from "../../types/shape.js";
import { promote } from "../core/promotion.js";
import { div } from "../elementwise/arithmetic.js";
import { cast } from "../elementwise/cast.js";
import { equal, maskGradient } from "../elementwise/compare.js";
import { broadcastTo, flatten, reshape } from "../movement/reshape.js";

/** One axis, several, or all of them if undefined. */
export type Axes = number | readonly number[] | undefined;

export interface ReduceOptions {
  /** Leave each reduced axis in place, with size 1. Default false. */
  readonly keepDims?: boolean;
}

/** The primitives always keep the reduced axes. */
function inferReduced([x]: readonly Value[], axes: readonly number[]): TensorType {
  return { shape: x.shape.map((dim, axis) => (axes.includes(axis) ? 1 : dim)), dtype: x.dtype };
}

export const sumOp = defineOp<readonly number[]>({
  name: "sum",
  infer: inferReduced,
  lower: (onnx, { inputs: [x], attributes: axes, dtype }) => {
    if (dtype !== "int64") return onnx.narrowed(onnx.node("ReduceSum", [onnx.widened(x), onnx.sizes(axes)]), dtype);
    // The runtime's ReduceSum adds int64 as float64, which drops the low bits past 2⁵³.
    return axes.reduce((terms, axis) => {
      const totals = onnx.node("CumSum", [terms, onnx.scalar(axis, "int64")]);
      return onnx.node("Gather", [totals, onnx.sizes([-1])], { axis });
    }, onnx.nameOf(x));
  },
  gradient: ({ upstream, inputs: [x] }) => broadcastTo(upstream, x.shape),
});

const maxOp = defineExtreme("max", "Max");
const minOp = defineExtreme("min", "Min");

function defineExtreme(name: string, type: "Max" | "Min"): typeof sumOp {
  return defineOp<readonly number[]>({
    name,
    infer: inferReduced,
    lower: (onnx, node) => lowerExtreme(onnx, node, type),
    /** Elements that tie share the gradient equally. */
    gradient: ({ upstream, output, inputs: [x], attributes: axes }) => {
      const winners = equal(x, output);
      return maskGradient(div(upstream, sumOp([cast(winners, x.dtype)], axes)), winners);
    },
  });
}

function lowerExtreme(onnx: Emitter, node: Value<readonly number[]>, type: "Max" | "Min"): string {
  const { inputs, attributes: axes, dtype } = node;
  const x = onnx.widened(inputs[0]);
  if (dtype === "int64") {
    // The runtime's ReduceMax and ReduceMin compare the low half of an int64 as signed.
    const pick = (values: string, axis: number): string =>
      onnx.node("GatherElements", [values, onnx.node(`Arg${type}`, [values], { axis })], { axis });
    return axes.reduce(pick, x);
  }
  const extreme = onnx.node(`Reduce${type}`, [x, onnx.sizes(axes)]);
  if (!isFloat(dtype)) return onnx.narrowed(extreme, dtype);
  // They also skip a NaN. A sum of magnitudes is NaN exactly when one of its terms is.
  const magnitude = onnx.node("ReduceL1", [x, onnx.sizes(axes)]);
  return onnx.node("Where", [onnx.isNaN(magnitude), magnitude, extreme]);
}

const argExtremeOp = defineOp<{ readonly axis: number; readonly type: "Max" | "Min" }>({
  name: "argExtreme",
  infer: (inputs, { axis }) => ({ ...inferReduced(inputs, [axis]), dtype: "int64" }),
  lower: (onnx, { inputs: [x], attributes: { axis, type } }) => {
    const extreme = onnx.node(`Arg${type}`, [onnx.widened(x)], { axis });
    if (!isFloat(x.dtype)) return extreme;
    // The runtime's ArgMax and ArgMin skip a NaN, which should win.
    const nans = onnx.cast(onnx.isNaN(x), "float32");
    const hasNaN = onnx.cast(onnx.node("ReduceMax", [nans, onnx.sizes([axis])]), "bool");
    return onnx.node("Where", [hasNaN, onnx.node("ArgMax", [nans], { axis }), extreme]);
  },
});

/** Checks the axes, and drops them from what `primitive` gives unless they are to be kept. */
export function reduce(
  where: string,
  x: Value,
  along: Axes,
  options: ReduceOptions,
  primitive: (axes: readonly number[]) => Value,
): Value {
  checkOptions(where, options, ["keepDims"]);
  const listed: readonly unknown[] = along === undefined ? [...x.shape.keys()] : [along].flat();
  const axes = listed.map((axis) => checkAxis(where, axis, x.shape)).sort((a, b) => a - b);
  if (new Set(axes).size !== axes.length) throw invalidArgument(where, "the axes", "distinct", along);
  const kept = primitive(axes);
  if (flag(where, "keepDims", options.keepDims ?? false)) return kept;
  const remaining = x.shape.filter((_, axis) => !axes.includes(axis));
  return reshape(kept, remaining);
}

/** Skips axes of size 1, also because ONNX reads an empty list of axes as all of them. */
function over(op: typeof sumOp, x: Value, axes: readonly number[]): Value {
  const long = axes.filter((axis) => x.shape[axis] !== 1);
  return long.length === 0 ? x : op([x], long);
}

function requireElements(where: string, x: Value, axes: readonly number[]): readonly number[] {
  if (axes.every((axis) => x.shape[axis] !== 0)) return axes;
  throw shapeMismatch(where, `${formatShape(x.shape)} has no elements along the reduced axes.`);
}

/** Integers and bools are summed as int64. */
export function sum(x: Value, along?: Axes, options: ReduceOptions = {}): Value {
  return reduce("sum", x, along, options, (axes) => over(sumOp, isFloat(x.dtype) ? x : cast(x, "int64"), axes));
}

/** Integers and bools give float32. */
export function mean(x: Value, along?: Axes, options: ReduceOptions = {}): Value {
  const [floats] = promote("mean", [x], "float");
  return reduce("mean", x, along, options, (axes) =>
    div(over(sumOp, floats, axes), sizeOf(axes.map((axis) => x.shape[axis]))),
  );
}

export function max(x: Value, along?: Axes, options: ReduceOptions = {}): Value {
  return reduce("max", x, along, options, (axes) => over(maxOp, x, requireElements("max", x, axes)));
}

export function min(x: Value, along?: Axes, options: ReduceOptions = {}): Value {
  return reduce("min", x, along, options, (axes) => over(minOp, x, requireElements("min", x, axes)));
}

function argExtreme(
  where: string,
  type: "Max" | "Min",
  x: Value,
  along: number | undefined,
  options: ReduceOptions,
): Value {
  if (along !== undefined) checkAxis(where, along, x.shape);
  return reduce(where, x, along, options, (axes) => {
    requireElements(where, x, axes);
    if (along !== undefined) return argExtremeOp([x], { axis: axes[0], type });
    return reshape(argExtremeOp([flatten(x, 0)], { axis: 0, type }), inferReduced([x], axes).shape);
  });
}

/** The position of the first greatest element, along one axis or else in the flattened tensor. */
export function argmax(x: Value, along?: number, options: ReduceOptions = {}): Value {
  return argExtreme("argmax", "Max", x, along, options);
}

export function argmin(x: Value, along?: number, options: ReduceOptions = {}): Value {
  return argExtreme("argmin", "Min", x, along, options);
}

/** Undoes a broadcast from `shape`. */
export function sumTo(x: Value, shape: Shape): Value {
  const added = x.rank - shape.length;
  const axes = [...x.shape.keys()].filter((axis) => axis < added || shape[axis - added] === 1);
  return reshape(over(sumOp, x, axes), shape);
}
