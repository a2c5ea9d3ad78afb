import { checkOptions, flag } from "@nodegrad/base/internal";
import { formatShape, ops, requireFloat, shapeMismatch, type Value } from "@nodegrad/graph/internal";
import type { Shape, Tensor } from "@nodegrad/tensor";
import { compose, nextCounter, viewOf } from "@nodegrad/tensor/internal";
import { fraction } from "../arguments.js";
import { Module } from "../module/module.js";

export interface DropoutOptions {
  /** With false, nothing is dropped. Default true. */
  readonly training?: boolean;
}

/** `shape` is the mask's, which broadcasts to x. */
function drop(where: string, x: Tensor, shape: Shape, probability: number, options: DropoutOptions): Tensor {
  fraction(where, "the probability", probability);
  checkOptions(where, options, ["training"]);
  requireFloat(where, "the input", x);
  if (!flag(where, "training", options.training ?? true) || probability === 0) return x.clone();
  const build = ([input, counter]: Value[]): Value => ops.dropout(input, counter, probability, shape);
  return compose(where, [x, nextCounter()], [probability, shape], build, { device: x.device });
}

/**
 * Zeroes each element with a probability, and divides the others by 1 - probability. Each call draws a new mask from
 * the stream that `manualSeed` restarts.
 *
 * @example dropout(x, 0.1, { training: this.training })
 */
export function dropout(x: Tensor, probability = 0.5, options: DropoutOptions = {}): Tensor {
  return drop("dropout", x, viewOf(x, "dropout").shape, probability, options);
}

/**
 * `dropout` of whole channels of [batch, channels, …], for each sample on its own.
 *
 * @example channelDropout(images, 0.1, { training: this.training })
 */
export function channelDropout(x: Tensor, probability = 0.5, options: DropoutOptions = {}): Tensor {
  const where = "channelDropout";
  const { shape } = viewOf(x, where);
  if (shape.length < 2)
    throw shapeMismatch(where, `the input must be [batch, channels, …], but is ${formatShape(shape)}.`);
  const mask = shape.map((dim, axis) => (axis < 2 ? dim : 1));
  return drop(where, x, mask, probability, options);
}

/** `dropout` in training mode, and nothing in evaluation mode. */
export class Dropout extends Module {
  probability: number;

  constructor(probability = 0.5) {
    super();
    this.probability = fraction("Dropout", "the probability", probability);
  }

  forward(x: Tensor): Tensor {
    return dropout(x, this.probability, { training: this.training });
  }
}

/** `channelDropout` in training mode. It stands for PyTorch's Dropout1d, Dropout2d and Dropout3d. */
export class ChannelDropout extends Module {
  probability: number;

  constructor(probability = 0.5) {
    super();
    this.probability = fraction("ChannelDropout", "the probability", probability);
  }

  forward(x: Tensor): Tensor {
    return channelDropout(x, this.probability, { training: this.training });
  }
}

/** Stochastic depth: in training mode, `dropout` of whole samples. It goes at the end of a residual branch. */
export class DropPath extends Module {
  probability: number;

  constructor(probability: number) {
    super();
    this.probability = fraction("DropPath", "the probability", probability);
  }

  forward(x: Tensor): Tensor {
    const mask = viewOf(x, "DropPath").shape.map((dim, axis) => (axis === 0 ? dim : 1));
    return drop("DropPath", x, mask, this.probability, { training: this.training });
  }
}
