import type { Value } from "../../ir/value.js";
import type { Convolution } from "../../ops/images/conv-primitives.js";
import { isPointwise, type Window } from "../../ops/images/windows.js";
import { broadcastTo, permute, reshape } from "../../ops/movement/reshape.js";
import { product } from "../../ops/reductions/matmul.js";
import { sum } from "../../ops/reductions/reduce.js";
import { type Dim, hintOf, specialize } from "../../types/dim.js";
import { isConcrete, type Shape, sizeOf } from "../../types/shape.js";
import type { Composites } from "../passes/decompose.js";
import { forEachOp, type Pass, patterns } from "../passes/patterns.js";
import { Call, floats } from "./call.js";
import { laidOut } from "./layout.js";

const CHANNELS_LAST = [0, 2, 3, 1];
const toLast = (x: Value): Value => permute(x, CHANNELS_LAST);
const fromLast = (x: Value): Value => laidOut(x, [0, 3, 1, 2]);
const lastShape = ({ shape }: Value): Shape => CHANNELS_LAST.map((axis) => shape[axis]);

/** For shapes with the channels last. */
function windowCall(
  images: Shape,
  results: Shape,
  { kernel, stride, padding, dilation }: Window,
  groups: Dim = 1,
): Call {
  const slides = [0, 1].flatMap((at) => [
    images[at + 1],
    results[at + 1],
    kernel[at],
    stride[at],
    padding[at],
    dilation[at],
  ]);
  return new Call().sizes(images[0], images[3], results[3], groups, ...slides);
}

function asRows(x: Value): Value {
  return reshape(x, [sizeOf(x.shape.slice(0, -1)), x.shape[x.rank - 1]]);
}

function isPlainProduct({ window, groups }: Convolution, images: Shape): boolean {
  return groups === 1 && isPointwise(window) && isConcrete(images.slice(1));
}

/**
 * How many filters each channel has to itself, if several. Groups that narrow would leave the vectors empty, so each
 * channel is repeated, and has one filter.
 */
function repeatsOf(weight: Shape, { groups }: Convolution): number {
  return groups > 1 && weight[1] === 1 ? specialize(weight[0]) / groups : 1;
}

function repeated(images: Value, repeats: number): Value {
  const spread = broadcastTo(reshape(images, [...images.shape, 1]), [...images.shape, repeats]);
  return reshape(spread, images.shape.with(3, specialize(images.shape[3]) * repeats));
}

/** They would leave most of a vector empty. */
function hasFewChannels({ shape }: Value): boolean {
  return hintOf(shape[1]) <= 4;
}

/** Such images are most likely the network's input, which is read as it stands, or its output. */
function hasPlanes(x: Value, { groups }: Convolution): boolean {
  return groups === 1 && hasFewChannels(x);
}

function convolve(node: Value): Value {
  const [[x, weight, bias], attributes, shape] = [node.inputs, node.attributes as Convolution, lastShape(node)];
  if (isPlainProduct(attributes, shape)) {
    return fromLast(
      reshape(product(asRows(toLast(x)), reshape(weight, weight.shape.slice(0, 2)), [false, true], bias), shape),
    );
  }
  const repeats = repeatsOf(weight.shape, attributes);
  const [images, inPlanes] = [repeats > 1 ? repeated(toLast(x), repeats) : toLast(x), hasPlanes(x, attributes)];
  const call = windowCall(images.shape, shape, attributes.window, attributes.groups * repeats);
  return fromLast(
    call
      .flags(inPlanes)
      .inputs(inPlanes ? x : images, weight)
      .optional(bias)
      .run("convolution", [floats(shape)])[0],
  );
}

function convolveBack(node: Value): Value | undefined {
  const [[upstream, weight], attributes, shape] = [node.inputs, node.attributes as Convolution, lastShape(node)];
  if (isPlainProduct(attributes, shape)) {
    return fromLast(
      reshape(product(asRows(toLast(upstream)), reshape(weight, weight.shape.slice(0, 2)), [false, false]), shape),
    );
  }
  if (hasPlanes(node, attributes)) return undefined;
  const repeats = repeatsOf(weight.shape, attributes);
  const wide = repeats > 1 ? shape.with(3, weight.shape[0]) : shape;
  const [images] = windowCall(wide, lastShape(upstream), attributes.window, attributes.groups * repeats)
    .flags(false)
    .inputs(toLast(upstream), weight)
    .optional(undefined)
    .run("convolutionInputGradient", [floats(wide)]);
  return fromLast(sum(reshape(images, [...shape, repeats]), -1));
}

function correlate(node: Value): Value {
  const [[x, upstream], attributes] = [node.inputs.map(toLast), node.attributes as Convolution];
  if (isPlainProduct(attributes, x.shape))
    return reshape(product(asRows(upstream), asRows(x), [true, false]), node.shape);
  const repeats = repeatsOf(node.shape, attributes);
  const images = repeats > 1 ? repeated(x, repeats) : x;
  const call = windowCall(images.shape, upstream.shape, attributes.window, attributes.groups * repeats);
  const inPlanes = hasPlanes(node.inputs[0], attributes);
  return call
    .flags(inPlanes)
    .inputs(inPlanes ? node.inputs[0] : images, upstream)
    .run("convolutionWeightGradient", [floats(node.shape)])[0];
}

/** A maximum has a second result: the taps that won. */
function pool(x: Value, shape: Shape, window: Window, isMaximum: boolean): Value[] {
  const winners = isMaximum ? [{ shape, dtype: "int32" } as const] : [];
  return windowCall(lastShape(x), shape, window)
    .inputs(toLast(x))
    .flags(isMaximum)
    .run("pool", [floats(shape), ...winners]);
}

const inFloat32 =
  (take: (node: Value) => Value | undefined) =>
  (node: Value): Value | undefined =>
    node.dtype === "float32" ? take(node) : undefined;

/** Pools and transposed convolutions that give few channels are left to the runtime, whose kernels work along rows. */
export const takeImages: Pass = patterns({
  conv2d: inFloat32(convolve),
  conv2dInputGradient: inFloat32(convolveBack),
  conv2dWeightGradient: inFloat32(correlate),
  ...forEachOp(
    ["maxPool2d", "avgPool2d"],
    inFloat32((node) =>
      hasFewChannels(node)
        ? undefined
        : fromLast(pool(node.inputs[0], lastShape(node), node.attributes as Window, node.op.name === "maxPool2d")[0]),
    ),
  ),
});

function poolBack({ inputs: [x, upstream], attributes }: Value, isMaximum: boolean): Value[] {
  const [window, shape] = [attributes as Window, lastShape(upstream)];
  return windowCall(lastShape(x), shape, window)
    .inputs(toLast(upstream))
    .optional(isMaximum ? pool(x, shape, window, true)[1] : undefined)
    .run("poolBackward", [floats(lastShape(x))])
    .map(fromLast);
}

export const POOL_GRADIENTS: Composites = {
  maxPool2dGradient: (node) => poolBack(node, true),
  avgPool2dGradient: (node) => poolBack(node, false),
};
