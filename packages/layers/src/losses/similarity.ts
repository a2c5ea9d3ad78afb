import { checkOptions } from "@nodegrad/base/internal";
import type { Tensor } from "@nodegrad/tensor";
import { apply } from "@nodegrad/tensor/internal";
import { nonNegativeNumber } from "../arguments.js";

export interface LengthOptions {
  /** Along which the vectors lie. Default 1, as in PyTorch. */
  readonly axis?: number;
  /** A shorter vector is divided by this in place of its length. */
  readonly epsilon?: number;
}

function settingsOf(where: string, options: LengthOptions, epsilon: number): [axis: number, epsilon: number] {
  checkOptions(where, options, ["axis", "epsilon"]);
  return [options.axis ?? 1, nonNegativeNumber(where, "epsilon", options.epsilon ?? epsilon)];
}

/**
 * Scales vectors to a Euclidean length of 1. `epsilon` defaults to 1e-12.
 *
 * @example normalize(tensor([[3, 4]])).toArray() // [[0.6, 0.8]]
 */
export function normalize(x: Tensor, options: LengthOptions = {}): Tensor {
  return apply("normalize", [x], ...settingsOf("normalize", options, 1e-12));
}

/**
 * The cosine of the angle between vectors, after broadcasting. `epsilon` defaults to 1e-8.
 *
 * @example cosineSimilarity(tensor([[1, 0]]), tensor([[0, 2], [3, 0]])).toArray() // [0, 1]
 */
export function cosineSimilarity(a: Tensor, b: Tensor, options: LengthOptions = {}): Tensor {
  return apply("cosineSimilarity", [a, b], ...settingsOf("cosineSimilarity", options, 1e-8));
}
