import { createHash } from "node:crypto";
import { setImmediate } from "node:timers/promises";
import { Module, type Sequential } from "@nodegrad/layers";
import type { Encoded } from "@nodegrad/models/internal";
import {
  CONFIG,
  type Json,
  PretrainedModel,
  TOKEN_INPUTS,
  TOKENIZER,
  TOKENIZER_CONFIG,
} from "@nodegrad/models/internal";
import type { DynamicAxes } from "@nodegrad/onnx";
import { NodegradError, type Tensor } from "@nodegrad/tensor";
import { type Backbone, checkTrainable, loadBackbone, STATES, sourceOf } from "../backbone/load.js";
import type { Source } from "../backbone/source.js";
import type { Batch } from "../run/batches.js";
import { PREPROCESSING_FILE } from "../run/folder.js";
import type { Context } from "../run/job.js";
import { passOver } from "../run/progress.js";
import { counted, option, quoted, quotedList, whole } from "../run/words.js";
import { type EncoderFolder, readEncoderFolder } from "./folder.js";
import type { EncoderOptions } from "./options.js";
import { type Pooling, pooled, SENTENCE } from "./pooling.js";
import type { Conventions, Preprocessing, Prompts } from "./preprocessing.js";
import { projectionOf } from "./sentence-modules.js";
import { type Prompt, Tokens } from "./tokens.js";

/** An encoder whose pooled vectors go through more layers. */
export class Projected extends Module {
  readonly encoder: Backbone;
  readonly projection: Sequential;

  constructor(encoder: Backbone, projection: Sequential) {
    super();
    this.encoder = encoder;
    this.projection = projection;
  }
}

export type Body = Backbone | Projected;

export interface TextEncoder {
  readonly body: Body;
  readonly tokens: Tokens;
  readonly example: Batch;
  readonly dynamicAxes: DynamicAxes;
  readonly width: number;
  /** The features are one vector for each text, and not the graph's own embedding. */
  readonly isCutAfterPooling: boolean;
  readonly prompts: Readonly<Record<keyof Prompts, Prompt>>;
  readonly conventions: Conventions;
  readonly hash: string;
  /** The encoder's outputs, with one vector for each text as `SENTENCE`. */
  outputs(body: Body, inputs: Batch, prompt: Prompt): Record<string, Tensor>;
  /** What the predictor and transformers.js need, with these entries in the configuration. */
  files(columns: readonly string[], config: Json): Record<string, unknown>;
}

export const MODEL_FILE = "onnx/model.onnx";
const EXAMPLE_LENGTH = 16;
const ENCODERS = ["bert", "distilbert", "roberta", "xlm-roberta", "mpnet", "modernbert"];
const TEXTS_AT_ONCE = 256;

function inputsOf({ inputs }: Backbone, file: string): string[] {
  const names = inputs.map(({ name }) => name);
  const fits = inputs.every(
    ({ name, dtype, shape }) => TOKEN_INPUTS.includes(name) && dtype === "int64" && typeof shape?.[1] !== "number",
  );
  if (fits && TOKEN_INPUTS.slice(0, 2).every((name) => names.includes(name))) return names;
  const problem = `takes ${quotedList(names, 6)}. A text encoder takes input_ids, attention_mask and perhaps token_type_ids, as int64 of any length.`;
  throw new NodegradError("UNSUPPORTED", file, problem);
}

async function checkLength(source: Source, { limit, prompts }: EncoderFolder, tokens: Tokens): Promise<void> {
  const refusal = (problem: string) =>
    new NodegradError(
      "INVALID_ARGUMENT",
      source.model,
      `${problem}, and ${option("maxLength")} is ${tokens.maxLength}.`,
    );
  if (tokens.maxLength > limit) throw refusal(`takes at most ${limit} tokens`);
  const empty = await tokens.encode(["", ...Object.values(prompts ?? {}).map((prompt) => prompt ?? "")]);
  if (empty.some(({ ids }) => ids.length >= tokens.maxLength))
    throw refusal("its special tokens and prompt leave no room for a text");
}

/** `cure` is for a backbone that cannot be trained, and is undefined if it need not be. */
export async function loadEncoder(
  where: string,
  options: EncoderOptions & { readonly pooling?: Pooling },
  cure: string | undefined,
  context: Context,
): Promise<TextEncoder> {
  const { version, device } = context;
  const source = await sourceOf(where, options.from, options, context);
  const folder = await readEncoderFolder(source, version);
  const hasLater = options.cut === undefined && (folder.modules?.later.length ?? 0) > 0;
  // An export that ends in the embedding has the pooling and the later modules in its graph.
  const wantsOwn =
    options.cut === undefined && !options.pooling && (hasLater || (folder.pooling ?? "model") === "model");
  const { backbone, hash } = await loadBackbone(source, options, context, wantsOwn ? SENTENCE : undefined);
  const hasOwn = !(backbone instanceof PretrainedModel) && backbone.outputs.some(({ name }) => name === SENTENCE);
  const pooling = hasOwn
    ? "model"
    : (options.pooling ?? (folder.pooling === "model" ? "mean" : folder.pooling) ?? "mean");

  const { maxLength = folder.maxLength } = options;
  const { definition, config: stated } = folder.tokenizer;
  const layout = { maxLength, inputs: inputsOf(backbone, source.model), version };
  let settings: Json = { ...stated, model_max_length: maxLength, padding_side: "right" };
  let tokens = await Tokens.open(source.folder, { definition, config: settings }, layout);
  await checkLength(source, folder, tokens);
  const example = tokens.batch(await tokens.encode(["a", "a b c"]), Math.min(EXAMPLE_LENGTH, maxLength));
  const probe = Object.fromEntries(Object.entries(example).map(([name, x]) => [name, x.copyTo(device)]));
  const probed = backbone.forward(probe);
  const { shape, dtype } = probed[hasOwn ? SENTENCE : STATES];
  const isSequence = !hasOwn && shape.length === 3 && shape[1] === example.input_ids.shape[1];
  if (dtype !== "float32" || shape[0] !== 2 || !(isSequence || shape.length === 2)) {
    const problem = `gives ${dtype} [${shape.join(", ")}] for 2 texts, which are no features. Set ${option("cut")}.`;
    throw new NodegradError("UNSUPPORTED", source.model, problem);
  }
  if (cure) checkTrainable(source, backbone, probe, cure);
  // Padding on the right changes no token's state. But a graph that pools by itself may read the last place.
  if (!isSequence && stated.padding_side === "left") {
    settings = { ...settings, padding_side: "left" };
    tokens = await Tokens.open(source.folder, { definition, config: settings }, layout);
  }

  const conventions: Conventions = { maxLength, pooling, prompts: folder.prompts, includePrompt: folder.includePrompt };
  const prompts = {
    query: await tokens.prompt(conventions, "query"),
    document: await tokens.prompt(conventions, "document"),
    default: await tokens.prompt(conventions, "default"),
  };
  if (hasOwn && folder.modules && Object.values(prompts).some(({ skipped }) => skipped > 0)) {
    const problem = `its graph pools over the prompt, though include_prompt is false. Export the encoder alone.`;
    throw new NodegradError("UNSUPPORTED", source.model, problem);
  }
  const vectors = pooled(probed, probe, pooling, 0);
  const projection =
    folder.modules && hasLater && !hasOwn
      ? (await projectionOf(source, folder.modules, vectors.shape[1])).to(device)
      : undefined;
  const described = Object.entries(prompts).flatMap(([name, { text }]) =>
    text ? `${name} prompt ${quoted(text)}` : [],
  );
  context.say(`Texts: ${[`up to ${whole(maxLength)} tokens`, `pooling ${pooling}`, ...described].join("; ")}.`);

  const digest = createHash("sha256").update(JSON.stringify([hash, conventions, settings.padding_side]));
  for (const weight of projection?.parameters().values() ?? []) digest.update(weight.copyTo("cpu").data());
  // This entry describes the original's files.
  const { "transformers.js_config": _, ...general } = folder.config;
  // transformers.js would feed a decoder or T5 inputs that the run's graph lacks, and feeds BERT whichever it has.
  const served = backbone instanceof PretrainedModel &&
    !ENCODERS.includes(String(general.model_type)) && { model_type: "bert", is_encoder_decoder: false };
  return {
    body: projection ? new Projected(backbone, projection) : backbone,
    tokens,
    example,
    dynamicAxes: Object.fromEntries(layout.inputs.map((name) => [name, { 0: "batch", 1: "sequence" }])),
    width: (projection?.forward(vectors) ?? vectors).shape[1],
    isCutAfterPooling: !isSequence && !hasOwn,
    prompts,
    conventions,
    hash: version === 1 ? hash : digest.digest("hex"),
    outputs: (body, inputs, { skipped }) => {
      const outputs = (body instanceof Projected ? body.encoder : body).forward(
        Object.fromEntries(layout.inputs.map((name) => [name, inputs[name]])),
      );
      const vectors = pooled(outputs, inputs, pooling, skipped);
      return { ...outputs, [SENTENCE]: body instanceof Projected ? body.projection.forward(vectors) : vectors };
    },
    files: (columns, entries) => ({
      [CONFIG]: { ...general, ...served, ...entries },
      [TOKENIZER]: definition,
      [TOKENIZER_CONFIG]: settings,
      [PREPROCESSING_FILE]: {
        columns,
        ...conventions,
        pooling: projection ? "model" : pooling,
      } satisfies Preprocessing,
    }),
  };
}

/** The tokens of every text, and a hash of them. */
export async function tokenize(tokens: Tokens, texts: readonly string[], context: Context) {
  const [encoded, hash] = [[] as Encoded[], createHash("sha256")];
  const progress = passOver("Tokenizing", texts.length, context);
  while (encoded.length < texts.length) {
    encoded.push(...(await tokens.encode(texts.slice(encoded.length, encoded.length + TEXTS_AT_ONCE))));
    progress(await setImmediate(encoded.length));
  }
  for (const { ids } of encoded) hash.update(ids).update(`${ids.length}`);
  const truncated = encoded.filter(({ isTruncated }) => isTruncated).length;
  if (truncated > 0)
    context.warn(
      `The model sees only ${tokens.seen} of ${counted(truncated, "text")}. To change that, set ${option("maxLength")}.`,
    );
  return { encoded, hash: hash.digest("hex") };
}

/** A report gets passed around, so it shows no e-mail address. */
