import { checkOptions, checkSignal, invalidArgument, NodegradError, wholeNumber } from "@nodegrad/base/internal";
import type { Module } from "@nodegrad/layers";
import { drawSeed } from "@nodegrad/tensor/internal";
import type { Config } from "../definition/config.js";
import { definitionOf } from "../definition/definition.js";
import { Decoding, startTokenOf } from "./decoding.js";
import { checkSampling, SAMPLING_OPTIONS, Sampler, type SamplingOptions } from "./sampling.js";
import { endTokensIn } from "./stops.js";

export interface GenerateOptions extends SamplingOptions {
  /** Of each reply. Default 256. */
  readonly maxTokens?: number;
  /** A reply ends before any of these. Default: the model's end tokens. */
  readonly stopTokens?: readonly number[];
  /** Ends it after the token that is under way, and rejects with its reason. */
  readonly signal?: AbortSignal;
}

const WHERE = "generate";
const DEFAULT_TOKENS = 256;
const MOST_TOKENS = 2 ** 20;

const endTokens = new WeakMap<object, readonly number[]>();

function idsIn(name: string, ids: unknown): number[] {
  const list = Array.isArray(ids) || ids instanceof Int32Array ? Array.from(ids) : [-1];
  if (list.every((id) => Number.isInteger(id) && id >= 0 && id < 2 ** 31)) return list;
  throw invalidArgument(WHERE, name, "an array of token ids", ids);
}

/** Learned positions run out. Rotary and relative ones go on. */
function positionsOf(config: Config): number {
  return config.size("n_positions", Number.MAX_SAFE_INTEGER);
}

/** Gives each prompt's next token at each step, or undefined once its reply has ended. It returns why the last ended. */
export async function* generateAll(
  model: Module,
  given: readonly (readonly number[])[],
  options: GenerateOptions,
): AsyncGenerator<(number | undefined)[], "stop" | "length"> {
  checkOptions(WHERE, options, ["maxTokens", "stopTokens", "signal", ...SAMPLING_OPTIONS]);
  checkSampling(WHERE, options);
  const [definition, { maxTokens = DEFAULT_TOKENS, temperature, signal }] = [definitionOf(model), options];
  const { task, config, origin } = definition;
  if (task !== "text-generation" && task !== "text2text-generation")
    throw new NodegradError("UNSUPPORTED", origin.from, `it is a model for ${task}, and does not generate text.`);
  if (wholeNumber(WHERE, "maxTokens", maxTokens, 1) > MOST_TOKENS)
    throw invalidArgument(WHERE, "maxTokens", `at most ${MOST_TOKENS}`, maxTokens);
  checkSignal(WHERE, signal);
  if (!Array.isArray(given) || given.length === 0)
    throw invalidArgument(WHERE, "the prompts", "an array of at least one", given);
  const prompts = given.map((ids) => idsIn("a prompt", ids));
  if (prompts.some(({ length }) => length === 0))
    throw invalidArgument(WHERE, "a prompt", "at least one token long", []);
  if (!options.stopTokens && !endTokens.has(definition)) endTokens.set(definition, await endTokensIn(origin.folder));
  const stops = new Set(idsIn("stopTokens", options.stopTokens ?? endTokens.get(definition)));

  const longest = prompts.reduce((most, { length }) => Math.max(most, length), 0);
  const room = task === "text-generation" ? positionsOf(config) + 1 - longest : maxTokens;
  if (room < 1) {
    const problem = `the prompt has ${longest} tokens, and the model has positions for ${positionsOf(config)}.`;
    throw new NodegradError("TOO_LARGE", WHERE, problem);
  }
  const count = Math.min(maxTokens, room);
  const sampling = { ...options, seed: options.seed ?? (temperature ? drawSeed() : 0) };
  const samplers = prompts.map(
    (ids, row) => new Sampler(sampling, task === "text-generation" ? ids : [startTokenOf(config)], row),
  );
  const [decoding, ended] = [new Decoding(model, prompts, count), new Set<number>()];
  signal?.throwIfAborted();
  let logits = await decoding.start();
  for (let step = 1; ; step++) {
    const width = logits.length / prompts.length;
    const ids = samplers.map((sampler, row) => sampler.next(logits.subarray(row * width, (row + 1) * width)));
    for (const [row, id] of ids.entries()) if (stops.has(id)) ended.add(row);
    if (ended.size === prompts.length) return "stop";
    // The second token's pass comes before the first is given out, so that all compiling is over by then.
    const early = step === 1 && count > 1 ? await decoding.after(ids) : undefined;
    signal?.throwIfAborted();
    yield ids.map((id, row) => (ended.has(row) ? undefined : id));
    if (step === count) return "length";
    logits = early ?? (await decoding.after(ids));
  }
}
