import { checkOptions } from "@nodegrad/base/internal";
import type {
  AvgPoolOptions,
  ConvOptions,
  ConvTransposeOptions,
  MaxPoolOptions,
  ResizeOptions,
  Size2d,
} from "@nodegrad/graph";
import { type Dimensions, ops, type Value } from "@nodegrad/graph/internal";
import { apply, compose } from "./compose.js";
import type { Tensor } from "./tensor.js";

interface Bias {
  /** One for each output channel. */
  readonly bias?: Tensor;
}

function convolve(
  op: "conv" | "convTranspose",
  dimensions: Dimensions,
  x: Tensor,
  weight: Tensor,
  options: Bias,
): Tensor {
  const name = `${op}${dimensions}d`;
  const known = ["bias", "stride", "padding", "dilation", "groups", ...(op === "conv" ? [] : ["outputPadding"])];
  checkOptions(name, options, known as "bias"[]);
  const { bias, ...settings } = options;
  const build = (values: Value[]): Value => ops[op](dimensions, values[0], values[1], values.at(2), settings);
  return compose(name, bias === undefined ? [x, weight] : [x, weight, bias], settings, build);
}

/** Cross-correlates x [batch, in, length] with a weight [out, in / groups, length]. */
export function conv1d(x: Tensor, weight: Tensor, options: ConvOptions<number> & Bias = {}): Tensor {
  return convolve("conv", 1, x, weight, options);
}

/**
 * Cross-correlates x [batch, in, height, width] with a weight [out, in / groups, height, width].
 *
 * @example conv2d(images, weight, { bias, padding: 1 })
 */
export function conv2d(x: Tensor, weight: Tensor, options: ConvOptions<Size2d> & Bias = {}): Tensor {
  return convolve("conv", 2, x, weight, options);
}

/** The adjoint of `conv1d`, for a weight [in, out / groups, length]. */
export function convTranspose1d(x: Tensor, weight: Tensor, options: ConvTransposeOptions<number> & Bias = {}): Tensor {
  return convolve("convTranspose", 1, x, weight, options);
}

/**
 * The adjoint of `conv2d`, for a weight [in, out / groups, height, width].
 *
 * @example convTranspose2d(images, weight, { stride: 2 })
 */
export function convTranspose2d(x: Tensor, weight: Tensor, options: ConvTransposeOptions<Size2d> & Bias = {}): Tensor {
  return convolve("convTranspose", 2, x, weight, options);
}

type Pooling = "maxPool" | "avgPool" | "adaptiveAvgPool" | "adaptiveMaxPool";

function pool(op: Pooling, x: Tensor, dimensions: Dimensions, size: Size2d, options?: object): Tensor {
  const build: typeof ops.maxPool = ops[op];
  return compose(`${op}${dimensions}d`, [x], [size, options], ([value]) => build(value, dimensions, size, options));
}

/** The maximum of each window of x [batch, channels, length]. */
export function maxPool1d(x: Tensor, kernelSize: number, options?: MaxPoolOptions<number>): Tensor {
  return pool("maxPool", x, 1, kernelSize, options);
}

/** The maximum of each window of x [batch, channels, height, width]. */
export function maxPool2d(x: Tensor, kernelSize: Size2d, options?: MaxPoolOptions<Size2d>): Tensor {
  return pool("maxPool", x, 2, kernelSize, options);
}

/** The mean of each window of x [batch, channels, length]. */
export function avgPool1d(x: Tensor, kernelSize: number, options?: AvgPoolOptions<number>): Tensor {
  return pool("avgPool", x, 1, kernelSize, options);
}

/** The mean of each window of x [batch, channels, height, width]. */
export function avgPool2d(x: Tensor, kernelSize: Size2d, options?: AvgPoolOptions<Size2d>): Tensor {
  return pool("avgPool", x, 2, kernelSize, options);
}

/** The means of as many windows as give the output size, for x [batch, channels, length]. */
export function adaptiveAvgPool1d(x: Tensor, outputSize: number): Tensor {
  return pool("adaptiveAvgPool", x, 1, outputSize);
}

/** The means of as many windows as give the output size, for x [batch, channels, height, width]. */
export function adaptiveAvgPool2d(x: Tensor, outputSize: Size2d): Tensor {
  return pool("adaptiveAvgPool", x, 2, outputSize);
}

/** The maxima of as many windows as give the output size, for x [batch, channels, length]. */
export function adaptiveMaxPool1d(x: Tensor, outputSize: number): Tensor {
  return pool("adaptiveMaxPool", x, 1, outputSize);
}

/** The maxima of as many windows as give the output size, for x [batch, channels, height, width]. */
export function adaptiveMaxPool2d(x: Tensor, outputSize: Size2d): Tensor {
  return pool("adaptiveMaxPool", x, 2, outputSize);
}

/**
 * Resamples the axes after batch and channels, as PyTorch's `interpolate` does.
 *
 * @example resize(images, { size: [64, 64], mode: "linear" })
 */
export function resize(x: Tensor, options: ResizeOptions): Tensor {
  return apply("resize", [x], options);
}
