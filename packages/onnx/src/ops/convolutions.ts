import {
  addDims,
  type Dim,
  formatShape,
  multiplyDims,
  ops,
  sizeOf,
  specialize,
  subtractDims,
  type Value,
} from "@nodegrad/graph/internal";
import type { Node, Rules } from "../interpret/node.js";
import { alongAxis, fixed, floatInput, plus, positive, rankedInput } from "./arguments.js";
import { merged, moved, unmerged } from "./axes.js";
import {
  autoPadOf,
  cropped,
  halved,
  isEven,
  listOf,
  optionsOf,
  overlapAdded,
  padded,
  type Sliding,
  sizeFrom,
  slidingsOf,
  spanOf,
  statedSlidings,
  tapsAlong,
  unpadded,
  windowCount,
} from "./sliding.js";

function kernelOf(node: Node): number[] {
  const [x, weight] = [floatInput(node, 0), node.input(1)];
  const kernel = weight.shape.slice(2).map((size) => fixed(node, size));
  const stated = node.ints("kernel_shape") ?? kernel;
  if (x.rank >= 3 && weight.rank === x.rank && `${stated}` === `${kernel}`) return kernel;
  const shapes = `the input ${formatShape(x.shape)}, the weight ${formatShape(weight.shape)}`;
  throw node.invalid(`has ${shapes} and the kernel ${formatShape(stated)}, which do not go together`);
}

/** Beyond two axes, the windows along the first join the batch, and their taps the channels. */
function convolved(
  x: Value,
  weight: Value,
  bias: Value | undefined,
  slidings: readonly Sliding[],
  groups: number,
): Value {
  const isPlane = slidings.length <= 2;
  if (isPlane && slidings.every(isEven)) {
    const { kernel: _, ...options } = optionsOf(slidings);
    return ops.conv(slidings.length === 1 ? 1 : 2, x, weight, bias, { ...options, groups });
  }
  const [whole, [first, ...others]] = [padded(x, slidings, 0), slidings.map(unpadded)];
  if (isPlane) return convolved(whole, weight, bias, [first, ...others], groups);
  const windows = moved(tapsAlong(whole, 2, first), 2, 1);
  const planes = convolved(merged(merged(windows, 2), 0), merged(weight, 1), bias, others, groups);
  return moved(unmerged(planes, 0, windows.shape.slice(0, 2)), 1, 2);
}

export function convolution(node: Node): Value {
  const slidings = slidingsOf(node, node.input(0), kernelOf(node));
  return convolved(node.input(0), node.input(1), node.optional(2), slidings, positive(node, "group", 1));
}

/** The whole of a transposed convolution. Beyond two axes, each tap along the first is a channel of its own. */
function spread(x: Value, weight: Value, slidings: readonly Sliding[], groups: number): Value {
  if (slidings.length <= 2) {
    const { stride, dilation } = optionsOf(slidings);
    return ops.convTranspose(slidings.length === 1 ? 1 : 2, x, weight, undefined, { stride, dilation, groups });
  }
  const [first, ...others] = slidings;
  const planes = spread(merged(moved(x, 2, 1), 0), merged(weight, 1), others, groups);
  const taps = unmerged(planes, 1, [multiplyDims(weight.shape[1], groups), first.kernel]);
  return overlapAdded(moved(unmerged(taps, 0, [x.shape[0], x.shape[2]]), 1, 2), 2, first);
}

/** What is taken off each side, and the size that is left. */
function croppingsOf(node: Node, x: Value, extras: readonly number[]): (Sliding & { readonly size: Dim })[] {
  const [stated, mode] = [statedSlidings(node, kernelOf(node)), autoPadOf(node)];
  const wanted = node.ints("output_shape")?.slice(-stated.length);
  if (wanted && wanted.length !== stated.length) throw node.invalid(`needs ${stated.length} sizes as output_shape`);
  return stated.map((sliding, axis) => {
    const reach = multiplyDims(x.shape[axis + 2], sliding.stride);
    const whole = addDims(reach, spanOf(sliding) - sliding.stride + extras[axis]);
    const size = wanted?.[axis] ?? (mode.startsWith("SAME") ? reach : undefined);
    if (size === undefined) return { ...sliding, size: subtractDims(whole, addDims(sliding.before, sliding.after)) };
    const total = fixed(node, subtractDims(whole, size));
    if (total < 0 && !wanted) node.decline("the runtime gives less than the standard asks for");
    return { ...sliding, ...halved(Math.max(total, 0), mode === "SAME_UPPER"), size };
  });
}

function transposedConvolution(node: Node): Value {
  const [x, weight, bias, groups] = [node.input(0), node.input(1), node.optional(2), positive(node, "group", 1)];
  const extras = listOf(node, "output_padding", kernelOf(node).length, 0);
  const croppings = croppingsOf(node, x, extras);
  const isUsual = croppings.every((cropping, axis) => isEven(cropping) && extras[axis] < cropping.stride);
  if (isUsual && croppings.length <= 2 && !node.has("output_shape")) {
    const { kernel: _, ...options } = optionsOf(croppings);
    const outputPadding = sizeFrom(extras);
    return ops.convTranspose(croppings.length === 1 ? 1 : 2, x, weight, bias, { ...options, groups, outputPadding });
  }
  const result = croppings.reduce(
    (whole, { before, size }, axis) => cropped(whole, axis + 2, before, size),
    spread(x, weight, croppings, groups),
  );
  return plus(result, bias && alongAxis(bias, result, 1));
}

function columnsToImage(node: Node): Value {
  const [columns, sizes, kernels] = [rankedInput(node, 0, 3), node.dims(1), node.numbers(2)];
  if (sizes.length !== kernels.length) throw node.invalid("needs as many sizes for the block as for the image");
  const slidings = statedSlidings(node, kernels);
  const windows = slidings.map((one, axis) => windowCount([sizes[axis], one.before, one.after].reduce(addDims), one));
  const channels = specialize(columns.shape[1]) / specialize(sizeOf(kernels));
  const apart = unmerged(unmerged(columns, 2, windows), 1, [channels, ...kernels]);
  const paired = ops.permute(apart, [0, 1, ...kernels.flatMap((_, axis) => [axis + 2 + kernels.length, axis + 2])]);
  return slidings.reduce(
    (image, one, axis) => cropped(overlapAdded(image, axis + 2, one), axis + 2, one.before, sizes[axis]),
    paired,
  );
}

export const CONVOLUTIONS: Rules = { Conv: convolution, ConvTranspose: transposedConvolution, Col2Im: columnsToImage };
