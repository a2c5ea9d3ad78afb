// Convolutions of batch-last images, [channels, height, width, batch], on the blocked kernels, with nothing unfolded.
// Such a batch is one image that is `batch` times as wide, in which a pixel's neighbour lies `batch` columns away.
// Each function gives undefined for what the kernels cannot do.

import type { Value } from "../../ir/value.js";
import { constant } from "../../ops/core/leaves.js";
import type { Convolution } from "../../ops/images/conv-primitives.js";
import { slide, spanOf, type Window } from "../../ops/images/windows.js";
import { selectOp } from "../../ops/movement/indexing.js";
import { permute, reshape } from "../../ops/movement/reshape.js";
import { narrow } from "../../ops/movement/slice.js";
import { sum } from "../../ops/reductions/reduce.js";
import { specialize } from "../../types/dim.js";
import { countOf, type Shape } from "../../types/shape.js";
import { blockedConv, forEachLane, fromBlocks, toBlocks } from "./blocked-kernels.js";
import { padWithZeros } from "./pad.js";

/** With fewer pixels in the whole batch, rearranging the weights costs more than the kernel gains. */
const LEAST_PIXELS = 256;

const sizes = ({ shape }: { readonly shape: Shape }): number[] => shape.map(specialize);

function isDepthwise(weight: Shape, { groups }: Convolution, batch: number, block: number): boolean {
  return groups > 1 && weight[0] === groups && weight[1] === 1 && batch % block === 0;
}

function isDense(images: Value, { groups, window }: Convolution): boolean {
  return groups === 1 && window.stride[1] === 1 && countOf(images.shape.slice(1)) >= LEAST_PIXELS;
}

function asOneImage(x: Value): Value {
  const [channels, height, width, batch] = sizes(x);
  return reshape(x, [1, channels, height, width * batch]);
}

/** With a block of samples in the place of a block of channels, images are in blocks as they stand. */
function asLanes(x: Value, block: number): Value {
  const [channels, height, width, batch] = sizes(x);
  return reshape(x, [1, channels * block, height, (width * batch) / block]);
}

function entries(x: Value, axis: number, length: number, at: (index: number) => number): Value {
  const indices = Array.from({ length }, (_, index) => at(index));
  return selectOp([x, constant(indices, { shape: [length], dtype: "int32" })], axis);
}

function reversed(x: Value, axis: number): Value {
  const length = sizes(x)[axis];
  return length === 1 ? x : entries(x, axis, length, (index) => length - 1 - index);
}

/** Undoes a stride: puts zeros between the entries along an axis, and after them up to `length`. */
function spreadOut(x: Value, axis: number, stride: number, length: number): Value {
  if (stride === 1) return x;
  const count = sizes(x)[axis];
  const apart = padWithZeros(reshape(x, x.shape.toSpliced(axis + 1, 0, 1)), axis + 1, 0, stride - 1);
  return narrow(reshape(apart, x.shape.with(axis, count * stride)), axis, 0, length);
}

/** The height and width that a stride of 1 would give. */
function unstrided(plane: Shape, window: Window): number[] {
  return slide(plane, { ...window, stride: [1, 1] }).map(specialize);
}

/** Its stride along the width is 1, whatever the window says. `batch` is the distance between neighbours. */
function slideOver(image: Value, filters: Value, window: Window, batch: number, groups: number, bias?: Value): Value {
  const { stride, padding, dilation } = window;
  return blockedConv(
    image,
    filters,
    {
      stride: [stride[0], 1],
      padding: [padding[0], padding[1] * batch],
      dilation: [dilation[0], dilation[1] * batch],
      groups,
    },
    bias,
  );
}

function depthwise(x: Value, weight: Value, window: Window, block: number, bias?: Value): Value {
  const [channels, , , batch] = sizes(x);
  const y = slideOver(
    asLanes(x, block),
    forEachLane(weight, block),
    window,
    batch / block,
    channels * block,
    bias && forEachLane(bias, block),
  );
  return reshape(y, [channels, y.shape[2], -1, batch]);
}

function dense(image: Value, filters: Value, window: Window, batch: number, bias?: Value): Value {
  const y = fromBlocks(slideOver(image, filters, window, batch, 1, bias));
  return reshape(y, [y.shape[1], y.shape[2], -1, batch]);
}

export function convolve(
  x: Value,
  weight: Value,
  bias: Value | undefined,
  convolution: Convolution,
  block: number,
): Value | undefined {
  const { window } = convolution;
  const [[outputs, inputs], batch] = [sizes(weight), sizes(x)[3]];
  if (isDepthwise(weight.shape, convolution, batch, block)) {
    const y = depthwise(x, weight, window, block, bias);
    const step = window.stride[1];
    return step === 1 ? y : entries(y, 2, Math.ceil(sizes(y)[2] / step), (index) => index * step);
  }
  if (!isDense(x, convolution) || outputs % block !== 0 || (inputs > block && inputs % block !== 0)) return undefined;
  const taps = countOf(window.kernel);
  const byOutput = toBlocks(reshape(weight, [1, outputs, inputs, taps]));
  if (inputs < block) return dense(asOneImage(x), reshape(byOutput, weight.shape), window, batch, bias);
  const filters = taps === 1 ? byOutput : permute(reshape(byOutput, [-1, block, taps, block]), [0, 2, 1, 3]);
  return dense(toBlocks(asOneImage(x)), reshape(filters, weight.shape), window, batch, bias);
}

/** dy, with its stride undone, convolved by the mirrored weight. */
export function convolveBack(
  dy: Value,
  weight: Value,
  plane: Shape,
  convolution: Convolution,
  block: number,
): Value | undefined {
  const { window } = convolution;
  const [[outputs, inputs], batch] = [sizes(weight), sizes(dy)[3]];
  const [rows, columns] = window.padding.map((size, axis) => spanOf(window, axis) - 1 - size);
  if (rows < 0 || columns < 0) return undefined;
  const back: Window = { ...window, stride: [1, 1], padding: [rows, columns] };
  const [height, width] = unstrided(plane, window);
  const spread = spreadOut(spreadOut(dy, 2, window.stride[1], width), 1, window.stride[0], height);
  const taps = countOf(window.kernel);
  if (isDepthwise(weight.shape, convolution, batch, block)) {
    return depthwise(spread, reshape(reversed(reshape(weight, [outputs, taps]), 1), weight.shape), back, block);
  }
  if (!isDense(dy, convolution) || window.stride[0] > 1 || outputs % block !== 0 || inputs % block !== 0)
    return undefined;
  const byInput = reshape(toBlocks(reshape(weight, [outputs, inputs, 1, taps])), [
    outputs / block,
    block,
    inputs / block,
    taps,
    block,
  ]);
  const filters = reversed(permute(byInput, [2, 0, 3, 1, 4]), 2);
  return dense(toBlocks(asOneImage(dy)), reshape(filters, [inputs, outputs, ...window.kernel]), back, batch);
}

/**
 * Each channel of x, convolved by dy as one huge filter. A block of samples stands for a block of input channels, so dy
 * in blocks is such a filter as it stands.
 */
export function weightGradient(
  x: Value,
  dy: Value,
  weight: Shape,
  convolution: Convolution,
  block: number,
): Value | undefined {
  const { kernel, stride, padding, dilation } = convolution.window;
  const [[channels, height, , batch], outputs] = [sizes(x), specialize(weight[0])];
  const isLaneWise = isDepthwise(weight, convolution, batch, block);
  // The kernel needs several outputs in a row to keep the processor busy.
  if (!isLaneWise && !(isDense(dy, convolution) && kernel[1] > 1 && outputs % block === 0 && batch % block === 0))
    return undefined;
  // It takes outputs that touch padding one by one, three times as slowly.
  const padded = padWithZeros(x, 2, padding[1], padding[1]);
  const wide = spreadOut(dy, 2, stride[1], unstrided(x.shape.slice(1, 3), convolution.window)[1]);
  const sliding = {
    stride: [dilation[0], (dilation[1] * batch) / block],
    padding: [padding[0], 0],
    dilation: [stride[0], 1],
  } as const;
  const cropped = (taps: Value, axis: number): Value => narrow(taps, axis, 0, kernel[0]);
  if (isLaneWise) {
    const filters = reshape(wide, [channels * block, 1, dy.shape[1], -1]);
    const lanes = blockedConv(asLanes(padded, block), filters, { ...sliding, groups: channels * block });
    return reshape(cropped(sum(reshape(lanes, [channels, -1, kernel[1], block]), 3), 1), weight);
  }
  const filters = reshape(toBlocks(asOneImage(dy)), [outputs, block, dy.shape[1], -1]);
  const taps = fromBlocks(blockedConv(reshape(padded, [channels, block, height, -1]), filters, sliding));
  return permute(cropped(taps, 2), [1, 0, 2, 3]);
}
