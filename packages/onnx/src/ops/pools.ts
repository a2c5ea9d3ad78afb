import { addDims, multiplyDims, ops, sizeOf, specialize, subtractDims, type Value } from "@nodegrad/graph/internal";
import type { Node, Rules } from "../interpret/node.js";
import { floatInput, positive } from "./arguments.js";
import { merged, unmerged } from "./axes.js";
import { scattered } from "./scatter.js";
import {
  autoPadOf,
  isEven,
  listOf,
  optionsOf,
  padded,
  type Sliding,
  slidingsOf,
  spanOf,
  statedSlidings,
  tapsAlong,
  unpadded,
} from "./sliding.js";

const KEEP = { keepDims: true };
const LEAST = Number.NEGATIVE_INFINITY;

interface Pooling {
  readonly x: Value;
  readonly slidings: readonly Sliding[];
  /** With the further padding that lets the last window of `ceil_mode` fit. */
  readonly extended: readonly Sliding[];
  readonly ceilMode: boolean;
  /** Whether the graph's own pooling takes this padding. */
  readonly isUsual: boolean;
}

function kernelOf(node: Node, x: Value): number[] {
  if (x.rank < 3 || !node.ints("kernel_shape")?.length) throw node.invalid("needs kernel_shape, and 3 axes or more");
  return listOf(node, "kernel_shape", x.rank - 2, 1);
}

function poolingOf(node: Node): Pooling {
  const [x, ceilMode] = [floatInput(node, 0), node.flag("ceil_mode")];
  const slidings = slidingsOf(node, x, kernelOf(node, x));
  const isSame = autoPadOf(node).startsWith("SAME");
  if (isSame && slidings.some(({ dilation }) => dilation > 1)) node.decline("the runtime pads as if undilated");
  if (slidings.some((one) => Math.max(specialize(one.before), specialize(one.after)) >= spanOf(one))) {
    throw node.invalid("has windows that hold nothing but padding");
  }
  const extended = slidings.map((one) => {
    // No window may start in the padding at the end.
    const overhang = Math.min(one.stride, spanOf(one) - specialize(one.after)) - 1;
    return ceilMode && !isSame ? { ...one, after: addDims(one.after, overhang) } : one;
  });
  const isUsual =
    slidings.length <= 2 && slidings.every((one) => isEven(one) && 2 * specialize(one.before) <= one.kernel);
  return { x, slidings, extended, ceilMode, isUsual };
}

/** Without padding. A maximum or a mean over a box is one over each of its axes in turn. */
function pooled(kind: "max" | "mean", x: Value, slidings: readonly Sliding[]): Value {
  if (slidings.length > 2) {
    const planes = unmerged(pooled(kind, merged(x, 1), slidings.slice(1)), 1, x.shape.slice(1, 3));
    const still = unpadded({ ...slidings[0], kernel: 1, stride: 1, dilation: 1 });
    return unmerged(pooled(kind, merged(planes, 3, x.rank - 3), [slidings[0], still]), 3, planes.shape.slice(3));
  }
  const [{ kernel, stride, dilation }, dimensions] = [optionsOf(slidings), slidings.length === 1 ? 1 : 2] as const;
  if (kind === "max") return ops.maxPool(x, dimensions, kernel, { stride, dilation });
  if (slidings.every((one) => one.dilation === 1)) return ops.avgPool(x, dimensions, kernel, { stride });
  return slidings.reduce((rest, one, axis) => ops.mean(tapsAlong(rest, axis + 2, one), axis + 3), x);
}

/** Where in the flattened input the first maximum of each window is. */
function positionsOfMaxima({ x, extended }: Pooling, columnMajor: boolean): Value {
  const inner = [...extended.keys()];
  const windowsOf = (values: Value, filler: number): Value => {
    const taps = extended.reduce(
      (rest, one, axis) => tapsAlong(rest, 2 * axis + 2, one),
      padded(values, extended, filler),
    );
    const order = [0, 1, ...inner.map((axis) => 2 * axis + 2), ...inner.map((axis) => 2 * axis + 3)];
    return ops.flatten(ops.permute(taps, order), x.rank);
  };
  const order = columnMajor ? [0, 1, ...inner.map((axis) => x.rank - 1 - axis)] : [...x.shape.keys()];
  const stored = order.map((axis) => x.shape[axis]);
  const positions = windowsOf(ops.permute(ops.reshape(ops.arange(sizeOf(x.shape), "int64"), stored), order), -1);
  const values = windowsOf(x, LEAST);
  const wins = ops.logicalOr(ops.equal(values, ops.max(values, -1, KEEP)), ops.isNotANumber(values));
  const first = ops.argmax(ops.logicalAnd(wins, ops.greaterEqual(positions, 0)), -1, KEEP);
  return ops.squeeze(ops.gather(positions, -1, first), -1);
}

function maxPool(node: Node): (Value | undefined)[] {
  const [pooling, columnMajor] = [poolingOf(node), node.flag("storage_order")];
  const { x, slidings, extended, ceilMode, isUsual } = pooling;
  const { kernel, ...options } = optionsOf(slidings);
  const maxima = isUsual
    ? ops.maxPool(x, x.rank === 3 ? 1 : 2, kernel, { ...options, ceilMode })
    : pooled("max", padded(x, extended, LEAST), extended);
  return [maxima, node.wants(1) ? positionsOfMaxima(pooling, columnMajor) : undefined];
}

function averagePool(node: Node): Value {
  const [{ x, slidings, extended, ceilMode, isUsual }, countIncludePad] = [
    poolingOf(node),
    node.flag("count_include_pad"),
  ];
  if (isUsual && slidings.every(({ dilation }) => dilation === 1)) {
    const { kernel, stride, padding } = optionsOf(slidings);
    return ops.avgPool(x, x.rank === 3 ? 1 : 2, kernel, { stride, padding, ceilMode, countIncludePad });
  }
  // The same mean over ones gives the share of each window that counts.
  const ones = padded(ops.full([1, 1, ...x.shape.slice(2)], 1, x.dtype), slidings, Number(countIncludePad));
  const beyond = extended.map((one, axis) => ({
    ...one,
    before: 0,
    after: subtractDims(one.after, slidings[axis].after),
  }));
  return ops.div(pooled("mean", padded(x, extended, 0), extended), pooled("mean", padded(ones, beyond, 0), extended));
}

/** (Σ |x|ᵖ)^(1/p), with a gradient of 0 where the sum is 0. */
function lpNorm(node: Node, total: (powers: Value) => Value): Value {
  const p = positive(node, "p", 2);
  const sums = total(ops.pow(ops.abs(node.input(0)), p));
  const isZero = ops.equal(sums, 0);
  return ops.where(isZero, 0, ops.pow(ops.where(isZero, 1, sums), 1 / p));
}

function plane(x: Value): number[] {
  return [...x.shape.keys()].slice(2);
}

export const POOLS: Rules = {
  MaxPool: maxPool,
  AveragePool: averagePool,
  LpPool: (node) => {
    const { extended } = poolingOf(node);
    const taps = sizeOf(extended.map(({ kernel }) => kernel));
    return lpNorm(node, (powers) => ops.mul(pooled("mean", padded(powers, extended, 0), extended), taps));
  },
  GlobalAveragePool: (node) => ops.mean(node.input(0), plane(node.input(0)), KEEP),
  GlobalMaxPool: (node) => ops.max(node.input(0), plane(node.input(0)), KEEP),
  GlobalLpPool: (node) => lpNorm(node, (powers) => ops.sum(powers, plane(powers), KEEP)),
  MaxUnpool: (node) => {
    const x = node.input(0);
    const sizes = statedSlidings(node, kernelOf(node, x)).map(({ kernel, stride, before, after }, axis) =>
      subtractDims(addDims(multiplyDims(x.shape[axis + 2], stride), kernel - stride), addDims(before, after)),
    );
    const shape = node.optional(2) ? node.dims(2) : [...x.shape.slice(0, 2), ...sizes];
    const [positions, values] = [node.input(1), x].map((part) => ops.flatten(part, 0));
    return ops.reshape(scattered(node, ops.full([sizeOf(shape)], 0, x.dtype), 0, positions, values, "none"), shape);
  },
};
