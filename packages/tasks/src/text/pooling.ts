import type { OnnxModule } from "@nodegrad/onnx";
import { concat, type Tensor } from "@nodegrad/tensor";
import { STATES } from "../backbone/load.js";
import type { Batch } from "../run/batches.js";

/** How the vectors of a text's tokens become one. The names are those of sentence-transformers. */
export type Pooling = "cls" | "max" | "mean" | "mean_sqrt_len_tokens" | "weightedmean" | "lasttoken";

/** Several modes give their vectors end to end. With "model", the graph has the output `SENTENCE`. */
export type RunPooling = Pooling | readonly Pooling[] | "model";

export const SENTENCE = "sentence_embedding";

/** `states` is [texts, tokens, width], and `kept` is [texts, tokens, 1]: 1 from place `first` to a text's end. */
type Pool = (states: Tensor, kept: Tensor, first: number) => Tensor;

const countOf = (weights: Tensor): Tensor => weights.sum(1).maximum(1);
const weighted = (states: Tensor, weights: Tensor): Tensor => states.mul(weights).sum(1).div(countOf(weights));
const only = (kept: Tensor, rank: Tensor | number): Tensor => kept.mul(kept.cumsum(1).equal(rank).cast("float32"));

const POOLS: Record<Pooling, Pool> = {
  cls: (states, kept) => weighted(states, only(kept, 1)),
  // A text without tokens gives zeros.
  max: (states, kept) => states.add(kept.sub(1).mul(1e9)).max(1).mul(kept.max(1)),
  mean: weighted,
  mean_sqrt_len_tokens: (states, kept) => weighted(states, kept).mul(countOf(kept).sqrt()),
  weightedmean: (states, kept, first) => weighted(states, kept.cumsum(1).add(first).mul(kept)),
  lasttoken: (states, kept) => weighted(states, only(kept, kept.sum(1).unsqueeze(1))),
};

export const POOLINGS = Object.keys(POOLS) as Pooling[];

export function isPooling(value: unknown): value is Pooling {
  return POOLINGS.includes(value as Pooling);
}

export function isRunPooling(value: unknown): value is RunPooling {
  return value === "model" || isPooling(value) || (Array.isArray(value) && value.length > 0 && value.every(isPooling));
}

/** One vector for each text, from what the model gave for `inputs`. The first `skipped` tokens of each do not count. */
export function pooled(
  outputs: ReturnType<OnnxModule["forward"]>,
  inputs: Batch,
  pooling: RunPooling,
  skipped: number,
): Tensor {
  if (pooling === "model") return outputs[SENTENCE];
  const states = outputs[STATES];
  if (states.shape.length === 2) return states;
  const mask = inputs.attention_mask.cast("float32").unsqueeze(2);
  const kept = skipped > 0 ? mask.mul(mask.cumsum(1).greater(skipped).cast("float32")) : mask;
  const vectors = [pooling].flat().map((mode) => POOLS[mode](states, kept, skipped));
  return vectors.length === 1 ? vectors[0] : concat(vectors, 1);
}
