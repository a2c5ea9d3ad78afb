// The files of a model's folder, as transformers and sentence-transformers write them.
import { join } from "node:path";
import { isRecord, NodegradError, readJson } from "@nodegrad/base/internal";
import type { Json } from "../definition/config.js";

export const CONFIG = "config.json";
export const GENERATION_CONFIG = "generation_config.json";
export const WEIGHTS = "model.safetensors";
export const WEIGHTS_INDEX = "model.safetensors.index.json";
export const ADAPTER_CONFIG = "adapter_config.json";
export const ADAPTER_WEIGHTS = "adapter_model.safetensors";

export const TOKENIZER = "tokenizer.json";
export const TOKENIZER_CONFIG = "tokenizer_config.json";
export const SPECIAL_TOKENS = "special_tokens_map.json";
export const CHAT_TEMPLATE = "chat_template.jinja";
export const TOKENIZER_FILES = [TOKENIZER, TOKENIZER_CONFIG, SPECIAL_TOKENS, CHAT_TEMPLATE];
/** What older folders have in the place of `TOKENIZER`. */
export const [WORD_PIECES, VOCABULARY, MERGES, ADDED_TOKENS] = [
  "vocab.txt",
  "vocab.json",
  "merges.txt",
  "added_tokens.json",
];
export const OLDER_TOKENIZER_FILES = [WORD_PIECES, VOCABULARY, MERGES, ADDED_TOKENS];

export const PREPROCESSOR_CONFIG = "preprocessor_config.json";
export const PROCESSOR_CONFIG = "processor_config.json";

/** Undefined if the model came without this file. */
export async function objectIn(folder: string, name: string): Promise<Json | undefined> {
  const path = join(folder, name);
  const value = await readJson(path);
  if (value === undefined || isRecord(value)) return value;
  throw new NodegradError("BAD_FILE", path, "holds no JSON object.");
}
