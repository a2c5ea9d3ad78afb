import { checkOptions, flag } from "@nodegrad/base/internal";
import { formatShape, ops, randomBits, requireFloat, shapeMismatch } from "@nodegrad/graph/internal";
import type { Shape, Tensor } from "@nodegrad/tensor";
import { compose, draw, viewOf } from "@nodegrad/tensor/internal";
import { Module } from "./module.js";
import { fraction } from "./settings.js";

export interface DropoutOptions {
  /** With false, nothing is dropped. Default true. */
  readonly training?: boolean;
}

/** Few enough that the threshold for a probability of 1 is still an int32. */
const BITS = 30;

/** `shape` is the mask's, which broadcasts to x. */
function drop(where: string, x: Tensor, shape: Shape, probability: number, options: DropoutOptions): Tensor {
  fraction(where, "the probability", probability);
  checkOptions(where, options, ["training"]);
  requireFloat(where, "the input", x);
  if (!flag(where, "training", options.training ?? true) || probability === 0) return x.clone();
  const threshold = Math.round(probability * 2 ** BITS);
  const kept = draw("dropoutMask", [shape, threshold], x.device, (counter) =>
    ops.greaterEqual(randomBits(counter, shape, BITS), threshold),
  );
  const scale = probability === 1 ? 0 : 1 / (1 - probability);
  return compose(where, [x, kept], scale, ([input, mask]) =>
    ops.mul(input, ops.mul(ops.cast(mask, input.dtype), scale)),
  );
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
