import type { Value } from "../../ir/value.js";
import { cast } from "../../ops/elementwise/cast.js";
import { reshape } from "../../ops/movement/reshape.js";
import { concat, narrow } from "../../ops/movement/slice.js";
import { sumOp } from "../../ops/reductions/reduce.js";
import { type Dim, evaluateDim, factorsOf, specialize } from "../../types/dim.js";
import { countOf, isConcrete, sizeOf } from "../../types/shape.js";
import { type Pass, patterns } from "./patterns.js";

const MOST_TERMS = 4096;
/** A first stage that adds fewer would leave nearly as much for the second. */
const LEAST_TERMS = 64;

/** The runtime's ReduceSum keeps a running total, which in float32 is 4% off after 4 million terms. This sums in stages. */
export function blockSums(hasKernel: (node: Value) => boolean = () => false): Pass {
  return patterns({
    sum: (node) =>
      node.dtype === "float64" || node.dtype === "int64" || hasKernel(node)
        ? undefined
        : reshape(byFactors(node.inputs[0], node.attributes as number[]), node.shape),
  });
}

/** Takes a symbolic axis one factor at a time, since each of those is bounded. */
function byFactors(x: Value, axes: readonly number[]): Value {
  const boundOf = (dim: Dim): number => evaluateDim(dim, ({ bound }) => bound ?? Number.POSITIVE_INFINITY);
  const lengths = axes.map((axis) => x.shape[axis]);
  if (isConcrete(lengths)) return inStages(x, axes);
  if (boundOf(sizeOf(lengths)) <= MOST_TERMS) return sumOp([x], axes);
  const parts = x.shape.flatMap((dim, axis) =>
    (axes.includes(axis) ? factorsOf(dim).toReversed() : [dim]).map((size) => ({
      size,
      isSummed: axes.includes(axis),
    })),
  );
  const summed = [...parts.keys()].filter((axis) => parts[axis].isSummed);
  const symbolic = summed.filter((axis) => typeof parts[axis].size !== "number");
  if (symbolic.some((axis) => boundOf(parts[axis].size) > MOST_TERMS))
    return cast(sumOp([cast(x, "float64")], axes), x.dtype);
  const apart = reshape(
    x,
    parts.map(({ size }) => size),
  );
  return inStages(
    symbolic.reduce((terms, axis) => sumOp([terms], [axis]), apart),
    summed,
  );
}

function inStages(x: Value, all: readonly number[]): Value {
  const axes = all.filter((axis) => x.shape[axis] !== 1);
  const terms = (some: readonly number[]): number => countOf(some.map((axis) => x.shape[axis]));
  if (terms(axes) <= MOST_TERMS) return axes.length === 0 ? x : sumOp([x], axes);
  const inner = axes.filter((_, index) => terms(axes.slice(index)) <= MOST_TERMS);
  if (terms(inner) >= LEAST_TERMS) return inStages(sumOp([x], inner), axes);
  return inStages(sumBlocks(x, axes[axes.length - inner.length - 1]), axes);
}

/** Shortens one axis, which is longer than `LEAST_TERMS`. Blocks that divide it save copying the part before the rest. */
function sumBlocks(x: Value, axis: number): Value {
  const length = specialize(x.shape[axis]);
  let size = Math.min(length, MOST_TERMS / 4);
  while (size > LEAST_TERMS && length % size !== 0) size--;
  const [count, rest] = [Math.floor(length / size), length % size];
  const blocks = reshape(narrow(x, axis, 0, count * size), x.shape.toSpliced(axis, 1, count, size));
  const sums = reshape(sumOp([blocks], [axis + 1]), x.shape.with(axis, count));
  return rest === 0 ? sums : concat([sums, sumOp([narrow(x, axis, count * size, rest)], [axis])], axis);
}
