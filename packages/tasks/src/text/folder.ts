// What an encoder's folder says of its input, in the files of transformers, sentence-transformers or an earlier run.
import { join } from "node:path";
import { isRecord, NodegradError } from "@nodegrad/base/internal";
import {
  CONFIG,
  type Json,
  merged,
  objectIn,
  PROMPTS_CONFIG,
  readTokenizerFiles,
  SENTENCE_CONFIG,
  TOKENIZER,
  TOKENIZER_CONFIG,
  type TokenizerFiles,
} from "@nodegrad/models/internal";
import type { Source } from "../backbone/source.js";
import { PREPROCESSING_FILE } from "../run/folder.js";
import { quoted } from "../run/words.js";
import { type Conventions, isPreprocessing, type Prompts } from "./preprocessing.js";
import { type SentenceModules, sentenceModules } from "./sentence-modules.js";

export interface EncoderFolder extends Omit<Conventions, "pooling">, Partial<Pick<Conventions, "pooling">> {
  readonly config: Json;
  readonly tokenizer: TokenizerFiles;
  /** The most tokens that the model can take. */
  readonly limit: number;
  readonly modules?: SentenceModules;
}

const USUAL_LENGTH = 128;
/** Attention's memory grows with the square of the length, so a longer one has to be asked for. */
const LONGEST_DEFAULT = 512;
/** These count positions from the padding's id. */
const OFFSET_POSITIONS = /roberta|camembert|mpnet|longformer/;
const UNFOLLOWED = {
  [SENTENCE_CONFIG]: ["query_length", "document_length", "query_expansion", "processing_kwargs"],
  [PROMPTS_CONFIG]: ["truncate_dim"],
  [TOKENIZER_CONFIG]: ["split_special_tokens"],
};

function least(...values: unknown[]): number {
  return Math.min(...values.filter((value) => typeof value === "number"));
}

function positionsOf(config: Json): number {
  const offset = OFFSET_POSITIONS.test(String(config.model_type)) ? Number(config.pad_token_id ?? 1) + 1 : 0;
  return least(config.max_position_embeddings, config.n_positions) - offset;
}

function promptsIn({ prompts, default_prompt_name: name }: Json, file: string): Prompts | undefined {
  const given = isRecord(prompts) ? prompts : {};
  if (typeof name === "string" && !Object.hasOwn(given, name))
    throw new NodegradError("BAD_FILE", file, `its default_prompt_name ${quoted(name)} is not among its prompts.`);
  const first = (...names: unknown[]) =>
    names.map((each) => given[String(each)]).find((prompt): prompt is string => typeof prompt === "string" && !!prompt);
  const [query, document, usual] = [first("query"), first("document", "passage", "corpus"), first(name)];
  if (query || document) return { query: query ?? "", document: document ?? "", default: usual };
  return usual ? { query: usual, document: usual, default: usual } : undefined;
}

function refuseUnfollowed(folder: string, files: Record<keyof typeof UNFOLLOWED, Json>): void {
  const isSet = (value: unknown): boolean => (isRecord(value) ? Object.keys(value).length > 0 : Boolean(value));
  const refusal = (name: string, what: string) =>
    new NodegradError("UNSUPPORTED", join(folder, name), `nodegrad cannot follow its ${what}.`);
  for (const [name, keys] of Object.entries(UNFOLLOWED)) {
    const key = keys.find((each) => isSet(files[name as keyof typeof UNFOLLOWED][each]));
    if (key) throw refusal(name, key);
  }
  const modalities = files[SENTENCE_CONFIG].modality_config;
  if (isRecord(modalities) && modalities.message)
    throw refusal(SENTENCE_CONFIG, "modality_config, which has a chat template");
}

/** A run of `version` 1 goes on as it began, with none of the folder's conventions. */
export async function readEncoderFolder(source: Source, version: number): Promise<EncoderFolder> {
  const { folder } = source;
  const needed = async (name: string): Promise<Json> => {
    const found = await objectIn(source.folder, name);
    if (found) return found;
    const problem = `has no ${name}. A text encoder needs its tokenizer and ${CONFIG} beside it.`;
    throw new NodegradError("BAD_FILE", folder, problem);
  };
  if (version === 1) {
    const [definition, own, config] = [await needed(TOKENIZER), await needed(TOKENIZER_CONFIG), await needed(CONFIG)];
    const limit = least(own.model_max_length, config.max_position_embeddings);
    const tokenizer = { definition, config: { ...own, padding_side: "right", truncation_side: "right" } };
    return { config, tokenizer, limit, maxLength: least(USUAL_LENGTH, limit), pooling: "mean" };
  }

  const [{ definition, config: own }, config] = [await readTokenizerFiles(folder), await needed(CONFIG)];
  const [sentence = {}, prompts = {}] = [
    await objectIn(source.folder, SENTENCE_CONFIG),
    await objectIn(source.folder, PROMPTS_CONFIG),
  ];
  const settings: Json = Object.assign({}, own, sentence.tokenizer_args, sentence.processor_kwargs);
  refuseUnfollowed(folder, { [SENTENCE_CONFIG]: sentence, [PROMPTS_CONFIG]: prompts, [TOKENIZER_CONFIG]: settings });
  const tokenizer = merged({ definition, config: settings }, sentence.do_lower_case === true);
  const positions = positionsOf(config);

  const run = await objectIn(source.folder, PREPROCESSING_FILE);
  if (isPreprocessing(run)) {
    // The run's tokenizer has the run's own length, which is no limit of the model.
    const limit = Number.isFinite(positions) ? positions : run.maxLength;
    const { maxLength, pooling, prompts, includePrompt } = run;
    return { config, tokenizer, limit, maxLength, pooling, prompts, includePrompt };
  }
  const modules = await sentenceModules(source);
  const stated = typeof sentence.max_seq_length === "number" ? sentence.max_seq_length : undefined;
  const limit = least(positions, Math.max(least(settings.model_max_length), stated ?? 0));
  return {
    config,
    tokenizer,
    limit,
    maxLength: least(stated, limit, stated || modules.isListed ? LONGEST_DEFAULT : USUAL_LENGTH),
    pooling: modules.pooling,
    prompts: promptsIn(prompts, join(folder, PROMPTS_CONFIG)),
    includePrompt: modules.includePrompt,
    modules,
  };
}
