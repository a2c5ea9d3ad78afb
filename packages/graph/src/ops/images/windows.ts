import { NodegradError, type Pair, pair, type Size2d, wholeNumber } from "@nodegrad/base/internal";
import { defineOp, type Value } from "../../ir/value.js";
import { addDims, atMost, type Dim, divideDims, specialize } from "../../types/dim.js";
import { countOf, formatShape, isConcrete, type Shape, shapeMismatch } from "../../types/shape.js";
import { requireFloat } from "../core/promotion.js";
import { selectOp } from "../movement/indexing.js";
import { permute, reshape } from "../movement/reshape.js";
import { padAxis } from "../movement/slice.js";
import { sum } from "../reductions/reduce.js";

/** How a window slides over a plane. Each pair is for height and width. */
export interface Window {
  readonly kernel: Pair;
  readonly stride: Pair;
  readonly padding: Pair;
  readonly dilation: Pair;
}

export function spanOf({ kernel, dilation }: Window, axis: number): number {
  return dilation[axis] * (kernel[axis] - 1) + 1;
}

/** The height and width of the result. */
export function slide(plane: Shape, window: Window): Dim[] {
  return plane.map((size, axis) => {
    const stride = window.stride[axis];
    return divideDims(addDims(size, 2 * window.padding[axis] - spanOf(window, axis) + stride), stride);
  });
}

/** A sequence is treated as an image of height 1, so ops in one and two dimensions share their primitives. */
export type Dimensions = 1 | 2;

/** A size for height and width. The least is also what leaves the height of a sequence alone. */
export function sizesOf(where: string, name: string, value: Size2d, least: number, dimensions: Dimensions): Pair {
  return dimensions === 2 ? pair(where, name, value, least) : [least, wholeNumber(where, name, value, least)];
}

export function checkImages(where: string, x: Value, dimensions: Dimensions): void {
  if (x.rank !== dimensions + 2) {
    const axes = dimensions === 2 ? "height, width" : "length";
    throw shapeMismatch(where, `the input must be [batch, channels, ${axes}], but is ${formatShape(x.shape)}.`);
  }
  requireFloat(where, "the input", x);
}

export function checkFit(where: string, x: Value, window: Window, extra: Pair = [0, 0]): void {
  const plane = asImages(x).shape.slice(2);
  const padded = plane.map((size, axis) => addDims(size, extra[axis]));
  if (!plane.includes(0) && slide(padded, window).every((size) => atMost(1, size))) return;
  const [span, padding] = [[spanOf(window, 0), spanOf(window, 1)], window.padding].map((sizes) =>
    sizes.slice(4 - x.rank),
  );
  const problem = `a ${span.join("×")} window does not fit the input ${formatShape(x.shape)} with padding ${formatShape(padding)}.`;
  throw shapeMismatch(where, problem);
}

export function asImages(x: Value): Value {
  return x.rank === 3 ? reshape(x, x.shape.toSpliced(2, 0, 1)) : x;
}

/** Undoes `asImages` on a result. */
export function fromImages(images: Value, dimensions: Dimensions): Value {
  return dimensions === 1 ? reshape(images, images.shape.toSpliced(2, 1)) : images;
}

export function windowAttributes({ kernel, stride, padding, dilation }: Window): Record<string, readonly number[]> {
  return { kernel_shape: kernel, strides: stride, pads: [...padding, ...padding], dilations: dilation };
}

/** Gradients are built for a known height and width. */
export function fixedPlane(where: string, plane: Shape): Pair {
  if (isConcrete(plane)) return [plane[0], plane[1]];
  plane.forEach(specialize);
  const problem = `its gradient cannot be exported with a dynamic height or width, as in ${formatShape(plane)}.`;
  throw new NodegradError("EXPORT_FAILED", where, problem);
}

/**
 * Batch-last is [channels, height, width, batch]. There, the values of one pixel lie together for the whole
 * batch, so a window is a few long copies, and the weights of a convolution are a matrix as they stand.
 */
export function toBatchLast(x: Value): Value {
  return permute(x, [1, 2, 3, 0]);
}

export function fromBatchLast(x: Value): Value {
  return permute(x, [3, 0, 1, 2]);
}

interface Placement {
  readonly plane: Pair;
  readonly window: Window;
}

/** [taps, windows]: the pixel under each tap of each window, or one past the last pixel where it is padding. */
function pixelTable({ plane: [height, width], window }: Placement): Int32Array {
  const { kernel, stride, padding, dilation } = window;
  const [rows, columns] = slide([height, width], window).map(specialize);
  const table = new Int32Array(kernel[0] * kernel[1] * rows * columns);
  for (let entry = 0; entry < table.length; entry++) {
    const [tap, position] = [Math.floor(entry / (rows * columns)), entry % (rows * columns)];
    const y = Math.floor(position / columns) * stride[0] + Math.floor(tap / kernel[1]) * dilation[0] - padding[0];
    const x = (position % columns) * stride[1] + (tap % kernel[1]) * dilation[1] - padding[1];
    table[entry] = y >= 0 && y < height && x >= 0 && x < width ? y * width + x : height * width;
  }
  return table;
}

/** The most windows that can cover one pixel. */
function overlapOf(window: Window): number {
  const along = (axis: number): number =>
    Math.min(window.kernel[axis], Math.ceil(spanOf(window, axis) / window.stride[axis]));
  return along(0) * along(1);
}

/** [overlap, pixels]: where `fold` finds the terms of each pixel. Those with fewer take the rest from the zeros. */
function coverTable(placement: Placement): Int32Array {
  const pixels = placement.plane[0] * placement.plane[1];
  const windows = countOf(slide(placement.plane, placement.window));
  const table = new Int32Array(overlapOf(placement.window) * pixels).fill(windows);
  const found = new Int32Array(pixels);
  pixelTable(placement).forEach((pixel, entry) => {
    if (pixel < pixels) table[found[pixel]++ * pixels + pixel] = entry + Math.floor(entry / windows);
  });
  return table;
}

export const pixelTableOp = defineOp<Placement>({
  name: "pixelTable",
  infer: (_, { plane, window }) => {
    const [rows, columns] = slide(plane, window).map(specialize);
    return { shape: [window.kernel[0] * window.kernel[1], rows * columns], dtype: "int32" };
  },
  lower: (onnx, node) => onnx.constant(pixelTable(node.attributes), node),
});

const coverTableOp = defineOp<Placement>({
  name: "coverTable",
  infer: (_, { plane, window }) => ({ shape: [overlapOf(window), plane[0] * plane[1]], dtype: "int32" }),
  lower: (onnx, node) => onnx.constant(coverTable(node.attributes), node),
});

/** Each window is the pixel at its own place. */
export function isPointwise({ kernel, stride, padding }: Window): boolean {
  return [...kernel, ...stride].every((size) => size === 1) && padding.every((size) => size === 0);
}

/** im2col: batch-last images to [channels, taps, windows, batch]. */
export function unfold(x: Value, window: Window, filler: number): Value {
  const [channels, , , batch] = x.shape;
  const plane = fixedPlane("unfold", x.shape.slice(1, 3));
  if (isPointwise(window)) return reshape(x, [channels, 1, plane[0] * plane[1], batch]);
  const pixels = reshape(x, [channels, plane[0] * plane[1], batch]);
  const padded = window.padding.some((size) => size > 0) ? padAxis(pixels, 1, 0, 1, filler) : pixels;
  return selectOp([padded, pixelTableOp([], { plane, window })], 1);
}

/**
 * col2im, the adjoint of `unfold`: adds each window back onto its pixels. Every pixel fetches its own terms, so
 * no two threads write one place, and the order of the additions is fixed.
 *
 * The columns are [channels, taps, windows + 1, batch], and the extra window must be zeros. Callers can often
 * add it to something smaller.
 */
export function fold(columns: Value, plane: Pair, window: Window): Value {
  const [channels, , , batch] = columns.shape;
  const terms = selectOp([reshape(columns, [channels, -1, batch]), coverTableOp([], { plane, window })], 1);
  return reshape(sum(terms, 1), [channels, ...plane, batch]);
}
