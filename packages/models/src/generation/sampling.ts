import { createHash } from "node:crypto";
import { invalidArgument, NodegradError, wholeNumber } from "@nodegrad/base/internal";

export interface SamplingOptions {
  /** Divides the logits. Default 0, which always takes the likeliest token. */
  readonly temperature?: number;
  /** Draws among so many of the likeliest tokens. Default: all. */
  readonly topK?: number;
  /** Draws among the fewest likeliest tokens that have this share of the probability. Default 1. */
  readonly topP?: number;
  /** Above 1, it makes the tokens of the prompt and of the reply so far less likely. Default 1. */
  readonly repetitionPenalty?: number;
  /** Default: one from the stream that `manualSeed` restarts. */
  readonly seed?: number;
}

export const SAMPLING_OPTIONS = ["temperature", "topK", "topP", "repetitionPenalty", "seed"] as const;

export function checkSampling(where: string, options: SamplingOptions): void {
  const { temperature = 0, topK = 1, topP = 1, repetitionPenalty = 1, seed = 0 } = options;
  if (!(Number.isFinite(temperature) && temperature >= 0))
    throw invalidArgument(where, "temperature", "a number from 0", temperature);
  if (!(Number.isFinite(topP) && topP > 0 && topP <= 1))
    throw invalidArgument(where, "topP", "a number above 0, and at most 1", topP);
  if (!(Number.isFinite(repetitionPenalty) && repetitionPenalty > 0))
    throw invalidArgument(where, "repetitionPenalty", "a number above 0", repetitionPenalty);
  wholeNumber(where, "topK", topK, 1);
  wholeNumber(where, "seed", seed, 0);
  if (options.temperature === undefined && (options.topK !== undefined || options.topP !== undefined))
    throw new NodegradError("INVALID_ARGUMENT", where, "topK and topP need a temperature, such as 0.7.");
}

function likeliest(logits: Float32Array): number {
  let best = 0;
  for (let id = 1; id < logits.length; id++) if (logits[id] > logits[best]) best = id;
  return best;
}

/** Sorting a whole vocabulary would take as long as the model, so it sorts only the likelier tokens that will do. */
function likeliestFirst(weights: Float32Array, isEnough: (count: number, mass: number) => boolean): number[] {
  for (let least = 1e-2; ; least **= 2) {
    const ids: number[] = [];
    let mass = 0;
    for (let id = 0; id < weights.length; id++) {
      if (weights[id] <= least) continue;
      ids.push(id);
      mass += weights[id];
    }
    if (least === 0 || isEnough(ids.length, mass)) return ids.sort((a, b) => weights[b] - weights[a]);
  }
}

/** Chooses one sequence's tokens, by transformers' rules and in its order: penalty, temperature, top-k, top-p. */
export class Sampler {
  readonly #options: SamplingOptions;
  readonly #seen: Set<number>;
  readonly #stream: string;
  #draws = 0;

  /** Samplers with the same seed and `stream` draw the same numbers. */
  constructor(options: SamplingOptions, prompt: Iterable<number>, stream: number) {
    this.#options = options;
    this.#seen = new Set(prompt);
    this.#stream = `${options.seed} ${stream}`;
  }

  /** It overwrites the logits. */
  next(logits: Float32Array): number {
    const { temperature = 0, repetitionPenalty: penalty = 1 } = this.#options;
    if (penalty !== 1) for (const id of this.#seen) logits[id] *= logits[id] > 0 ? 1 / penalty : penalty;
    const best = likeliest(logits);
    const top = logits[best];
    if (!Number.isFinite(top))
      throw new NodegradError("NOT_FINITE", "generate", "the model's logits are not finite. Its weights are damaged.");
    if (temperature > 0)
      for (let id = 0; id < logits.length; id++) logits[id] = Math.exp((logits[id] - top) / temperature);
    const id = temperature > 0 ? (this.#draw(logits) ?? best) : best;
    this.#seen.add(id);
    return id;
  }

  #draw(weights: Float32Array): number | undefined {
    const { topK, topP = 1 } = this.#options;
    const massOf = (ids: Iterable<number>): number => {
      let mass = 0;
      for (const id of ids) mass += weights[id];
      return mass;
    };
    const best = topK ? likeliestFirst(weights, (count) => count >= topK).slice(0, topK) : undefined;
    let mass = massOf(best ?? weights.keys());
    let ids: Iterable<number> = best ?? weights.keys();
    if (topP < 1) {
      const wanted = topP * mass;
      mass = 0;
      ids = (best ?? likeliestFirst(weights, (_, found) => found >= wanted)).filter((id) => {
        const isNeeded = mass < wanted;
        if (isNeeded) mass += weights[id];
        return isNeeded;
      });
    }
    const bits = createHash("sha256")
      .update(`${this.#stream} ${this.#draws++}`)
      .digest()
      .readUIntLE(0, 6);
    let left = (mass * bits) / 2 ** 48;
    for (const id of ids) {
      left -= weights[id];
      if (left < 0) return id;
    }
    return undefined;
  }
}
