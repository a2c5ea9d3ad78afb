import { type Dimensions, poolingOf, sizesOf } from "@nodegrad/graph/internal";
import {
  type AvgPoolOptions,
  adaptiveAvgPool1d,
  adaptiveAvgPool2d,
  adaptiveMaxPool1d,
  adaptiveMaxPool2d,
  avgPool1d,
  avgPool2d,
  type MaxPoolOptions,
  maxPool1d,
  maxPool2d,
  type ResizeOptions,
  resize,
  type Size2d,
  type Tensor,
} from "@nodegrad/tensor";
import { Module } from "../module/module.js";

export abstract class Pool<Size extends Size2d, Options extends object> extends Module {
  readonly kernelSize: Size;
  readonly options: Options;

  protected constructor(kind: "Max" | "Avg", dimensions: Dimensions, kernelSize: Size, options: Options) {
    super();
    poolingOf(
      `${kind}Pool${dimensions}d`,
      dimensions,
      kernelSize,
      options,
      kind === "Max" ? "dilation" : "countIncludePad",
    );
    this.kernelSize = structuredClone(kernelSize);
    this.options = { ...options };
  }
}

/** The maximum of each window of [batch, channels, length]. */
export class MaxPool1d extends Pool<number, MaxPoolOptions<number>> {
  constructor(kernelSize: number, options: MaxPoolOptions<number> = {}) {
    super("Max", 1, kernelSize, options);
  }

  forward(x: Tensor): Tensor {
    return maxPool1d(x, this.kernelSize, this.options);
  }
}

/** The maximum of each window of [batch, channels, height, width]. */
export class MaxPool2d extends Pool<Size2d, MaxPoolOptions<Size2d>> {
  constructor(kernelSize: Size2d, options: MaxPoolOptions<Size2d> = {}) {
    super("Max", 2, kernelSize, options);
  }

  forward(x: Tensor): Tensor {
    return maxPool2d(x, this.kernelSize, this.options);
  }
}

/** The mean of each window of [batch, channels, length]. */
export class AvgPool1d extends Pool<number, AvgPoolOptions<number>> {
  constructor(kernelSize: number, options: AvgPoolOptions<number> = {}) {
    super("Avg", 1, kernelSize, options);
  }

  forward(x: Tensor): Tensor {
    return avgPool1d(x, this.kernelSize, this.options);
  }
}

/** The mean of each window of [batch, channels, height, width]. */
export class AvgPool2d extends Pool<Size2d, AvgPoolOptions<Size2d>> {
  constructor(kernelSize: Size2d, options: AvgPoolOptions<Size2d> = {}) {
    super("Avg", 2, kernelSize, options);
  }

  forward(x: Tensor): Tensor {
    return avgPool2d(x, this.kernelSize, this.options);
  }
}

export abstract class AdaptivePool<Size extends Size2d> extends Module {
  readonly outputSize: Size;

  protected constructor(dimensions: Dimensions, outputSize: Size) {
    super();
    sizesOf(new.target.name, "the output size", outputSize, 1, dimensions);
    this.outputSize = structuredClone(outputSize);
  }
}

/** Takes [batch, channels, length] to a given size, by the maximum of each window. */
export class AdaptiveMaxPool1d extends AdaptivePool<number> {
  constructor(outputSize: number) {
    super(1, outputSize);
  }

  forward(x: Tensor): Tensor {
    return adaptiveMaxPool1d(x, this.outputSize);
  }
}

/** Takes [batch, channels, height, width] to a given size, by the maximum of each window. */
export class AdaptiveMaxPool2d extends AdaptivePool<Size2d> {
  constructor(outputSize: Size2d) {
    super(2, outputSize);
  }

  forward(x: Tensor): Tensor {
    return adaptiveMaxPool2d(x, this.outputSize);
  }
}

/** Takes [batch, channels, length] to a given size, by the mean of each window. */
export class AdaptiveAvgPool1d extends AdaptivePool<number> {
  constructor(outputSize: number) {
    super(1, outputSize);
  }

  forward(x: Tensor): Tensor {
    return adaptiveAvgPool1d(x, this.outputSize);
  }
}

/** Takes [batch, channels, height, width] to a given size, by the mean of each window. */
export class AdaptiveAvgPool2d extends AdaptivePool<Size2d> {
  constructor(outputSize: Size2d) {
    super(2, outputSize);
  }

  forward(x: Tensor): Tensor {
    return adaptiveAvgPool2d(x, this.outputSize);
  }
}

/** `resize` as a layer, which PyTorch calls Upsample. */
export class Resize extends Module {
  readonly options: ResizeOptions;

  constructor(options: ResizeOptions) {
    super();
    this.options = { ...options };
  }

  forward(x: Tensor): Tensor {
    return resize(x, this.options);
  }
}
