import type { Pair } from "@nodegrad/base/internal";
import { defineComposite } from "../../autodiff/composite.js";
import { defineOp, type Value } from "../../ir/value.js";
import type { Emitter } from "../../onnx/emitter.js";
import { countOf, type TensorType } from "../../types/shape.js";
import { scalar } from "../core/leaves.js";
import { stopGradient } from "../core/markers.js";
import { div, maximum, mul, sub } from "../elementwise/arithmetic.js";
import { cast } from "../elementwise/cast.js";
import { equal, greater, logicalNot, maskGradient } from "../elementwise/compare.js";
import { selectOp } from "../movement/indexing.js";
import { broadcastTo, reshape } from "../movement/reshape.js";
import { concat, narrow, padAxis } from "../movement/slice.js";
import { max } from "../reductions/reduce.js";
import {
  fixedPlane,
  fold,
  fromBatchLast,
  pixelTableOp,
  slide,
  toBatchLast,
  unfold,
  type Window,
  windowAttributes,
} from "./windows.js";

function inferPooled([x]: readonly Value[], window: Window): TensorType {
  return { shape: [...x.shape.slice(0, 2), ...slide(x.shape.slice(2), window)], dtype: x.dtype };
}

/** Padding counts as zeros. */
export const averagePoolOp = defineOp<Window>({
  name: "avgPool2d",
  infer: inferPooled,
  lower: (onnx, { inputs, attributes: window }) => {
    const { dilations: _, ...attributes } = windowAttributes(window);
    return onnx.node("AveragePool", inputs, { ...attributes, count_include_pad: 1 });
  },
  gradient: ({ upstream, inputs: [x], attributes: window }) => averageGradient([stopGradient(x), upstream], window)[0],
});

/** Of x, from x and the upstream gradient. */
const averageGradient = defineComposite<Window>({
  name: "avgPool2dGradient",
  infer: ([x]) => [x],
  decompose: ([x, upstream], window) => {
    const [[batch, channels], taps] = [x.shape, countOf(window.kernel)];
    const plane = fixedPlane("avgPool2d", x.shape.slice(2));
    const each = reshape(toBatchLast(div(upstream, taps)), [channels, 1, countOf(upstream.shape.slice(2)), batch]);
    const shares = padAxis(each, 2, 0, 1);
    return [fromBatchLast(fold(broadcastTo(shares, shares.shape.with(1, taps)), plane, window))];
  },
});

interface MaxWindow extends Window {
  /** Whether only a ReLU reads the result, so that a negative maximum may as well be 0. */
  readonly rectified: boolean;
}

/** The runtime's MaxPool can skip a NaN, and starts each window at the lowest finite number instead of -Infinity. */
function lowerMaxPool(onnx: Emitter, { inputs: [input], attributes: window, dtype }: Value<MaxWindow>): string {
  const { dilations, ...plain } = windowAttributes(window);
  const pool = (x: string): string => onnx.node("MaxPool", [x], { ...plain, dilations });
  const times = (x: string, factor: number): string => onnx.node("Mul", [x, onnx.scalar(factor, dtype)]);
  // The runtime folds this Relu into the convolution before it.
  const x = window.rectified ? onnx.idioms.relu(onnx, input) : onnx.nameOf(input);
  // No half of a finite number is that low, so only that start overflows when it is doubled.
  const maxima = window.rectified ? pool(x) : times(pool(times(x, 0.5)), 2);
  if (dtype === "float64" || dilations.some((dilation) => dilation > 1)) {
    const hasNaN = onnx.cast(pool(onnx.cast(onnx.isNaN(x), "float32")), "bool");
    return onnx.node("Where", [hasNaN, onnx.scalar(Number.NaN, dtype), maxima]);
  }
  // Faster, where there is a kernel: a mean of magnitudes is NaN exactly when one of them is, and otherwise at least 0.
  const means = onnx.node("AveragePool", [window.rectified ? x : onnx.node("Abs", [x])], plain);
  return onnx.node("Sub", [maxima, onnx.node("Min", [means, onnx.scalar(0, dtype)])]);
}

export const maxPoolOp = defineOp<MaxWindow>({
  name: "maxPool2d",
  infer: inferPooled,
  lower: lowerMaxPool,
  gradient: ({ upstream, inputs: [x], attributes: window }) => maximumGradient([stopGradient(x), upstream], window)[0],
});

/**
 * The first maximum of each window takes the gradient, as in PyTorch. MaxUnpool is no use: it overwrites where
 * windows overlap, and MaxPool is ten times slower when asked for the indices that it needs.
 */
const maximumGradient = defineComposite<Window>({
  name: "maxPool2dGradient",
  infer: ([x]) => [x],
  decompose: ([x, upstream], window) => [
    fromBatchLast(poolBatchLast(toBatchLast(x), window).backward(toBatchLast(upstream))),
  ],
});

interface Pooled {
  readonly maxima: Value;
  backward(upstream: Value): Value;
}

/** Beyond this, comparing slice by slice makes more nodes than it saves in passes over memory. */
const LONGEST_TILE = 4;

/** Max pooling of batch-last images, composed of other ops. */
function poolBatchLast(x: Value, window: Window): Pooled {
  const plane = fixedPlane("maxPool2d", x.shape.slice(1, 3));
  const { kernel, stride, padding, dilation } = window;
  const tiles = kernel.every(
    (size, axis) => size === stride[axis] && size <= LONGEST_TILE && padding[axis] === 0 && dilation[axis] === 1,
  );
  if (!tiles) return poolWindows(x, plane, window);
  // Within rows first, so that ties fall to the first element in reading order.
  const across = poolTiles(x, 2, plane[1], kernel[1]);
  const down = poolTiles(across.maxima, 1, plane[0], kernel[0]);
  return { maxima: down.maxima, backward: (upstream) => across.backward(down.backward(upstream)) };
}

/** The maximum of each run of `size` entries along one axis. */
function poolTiles(x: Value, axis: number, length: number, size: number): Pooled {
  const count = Math.floor(length / size);
  const used = narrow(x, axis, 0, count * size);
  const tiles = reshape(used, x.shape.toSpliced(axis, 1, count, size));
  const slices = Array.from({ length: size }, (_, index) => selectOp([tiles, scalar(index, "int32")], axis + 1));
  const running = [slices[0]];
  for (let index = 1; index < size; index++) running.push(maximum(running[index - 1], slices[index]));

  const backward = (upstream: Value): Value => {
    const shares = [upstream];
    for (let index = size - 1; index > 0; index--) {
      const wins = greater(slices[index], running[index - 1]);
      shares.splice(0, 1, maskGradient(shares[0], logicalNot(wins)), maskGradient(shares[0], wins));
    }
    const parts = shares.map((share) => reshape(share, tiles.shape.with(axis + 1, 1)));
    return padAxis(reshape(concat(parts, axis + 1), used.shape), axis, 0, length - count * size);
  };
  return { maxima: running[size - 1], backward };
}

/** Any window, through its columns. */
function poolWindows(x: Value, plane: Pair, window: Window): Pooled {
  const columns = unfold(x, window, Number.NEGATIVE_INFINITY);
  const maxima = max(columns, 1, { keepDims: true });

  const backward = (upstream: Value): Value => {
    // Earlier pixels have a higher priority, and padding has 0.
    const pixels = reshape(pixelTableOp([], { plane, window }), [...columns.shape.slice(1, 3), 1]);
    const priority = sub(plane[0] * plane[1], pixels);
    const best = max(mul(cast(equal(columns, maxima), "int32"), priority), 1, { keepDims: true });
    const shares = maskGradient(reshape(upstream, maxima.shape), equal(priority, best));
    return fold(padAxis(shares, 2, 0, 1), plane, window);
  };
  return { maxima: reshape(maxima, x.shape.toSpliced(1, 2, ...slide(plane, window))), backward };
}
