import { existsSync } from "node:fs";
import { readFile } from "node:fs/promises";
import { join } from "node:path";
import { isRecord } from "@nodegrad/base/internal";
import type { Json } from "../definition/config.js";
import { CHAT_TEMPLATE, CONFIG, objectIn, SPECIAL_TOKENS, TOKENIZER, TOKENIZER_CONFIG } from "../files/names.js";
import { fromVocabulary } from "./vocabulary.js";

/** What tokenizer.json and tokenizer_config.json hold. */
export interface TokenizerFiles {
  readonly definition: Json;
  readonly config: Json;
}

/** Entries of tokenizer_config.json that transformers puts over those of tokenizer.json, by the type of the part. */
const OVERRIDES: Record<string, Record<string, string>> = {
  BertNormalizer: {
    do_lower_case: "lowercase",
    strip_accents: "strip_accents",
    tokenize_chinese_chars: "handle_chinese_chars",
  },
  ByteLevel: { add_prefix_space: "add_prefix_space" },
};

function overridden(part: unknown, config: Json): unknown {
  if (!isRecord(part)) return null;
  const stated = Object.entries(OVERRIDES[String(part.type)] ?? {}).filter(([key]) => typeof config[key] === "boolean");
  return { ...part, ...Object.fromEntries(stated.map(([key, own]) => [own, config[key]])) };
}

function addedTokens({ definition, config }: TokenizerFiles): unknown[] {
  const own: Json[] = Array.isArray(definition.added_tokens) ? definition.added_tokens : [];
  const known = new Set(own.map((token) => token?.content));
  const flags = { single_word: false, lstrip: false, rstrip: false, normalized: false, special: false };
  const more = Object.entries(config.added_tokens_decoder ?? {}).filter(([, token]) => !known.has(token?.content));
  return [...own, ...more.map(([id, token]) => ({ ...flags, ...token, id: Number(id) }))];
}

/** The same tokenizer with each setting in one place: how to split in the definition, and the sides in the config. */
export function merged(files: TokenizerFiles, lowercases: boolean): TokenizerFiles {
  const { definition, config } = files;
  const sideOf = (stored: unknown) => (isRecord(stored) && stored.direction === "Left" ? "left" : "right");
  const normalizer = overridden(definition.normalizer, config);
  const lowering = { type: "Sequence", normalizers: [{ type: "Lowercase" }, ...(normalizer ? [normalizer] : [])] };
  const { model } = definition;
  return {
    definition: {
      ...definition,
      added_tokens: addedTokens(files),
      normalizer: lowercases ? lowering : normalizer,
      pre_tokenizer: overridden(definition.pre_tokenizer, config),
      model: isRecord(model) && model.type === "WordPiece" ? { max_input_chars_per_word: 100, ...model } : model,
      padding: null,
      truncation: null,
    },
    config: {
      ...config,
      padding_side: config.padding_side ?? sideOf(definition.padding),
      truncation_side: config.truncation_side ?? sideOf(definition.truncation),
    },
  };
}

/** A special token is its text, or an object that has it. */
export function contentOf(token: unknown): string | undefined {
  const content = isRecord(token) ? token.content : token;
  return typeof content === "string" ? content : undefined;
}

/** A folder's tokenizer in today's two files, whichever it was saved in. */
export async function readTokenizerFiles(folder: string): Promise<TokenizerFiles> {
  const [model, special, own] = await Promise.all(
    [CONFIG, SPECIAL_TOKENS, TOKENIZER_CONFIG].map((name) => objectIn(folder, name)),
  );
  const template = join(folder, CHAT_TEMPLATE);
  const config: Json = {
    ...special,
    ...own,
    ...(existsSync(template) && { chat_template: await readFile(template, "utf8") }),
  };
  const definition =
    (await objectIn(folder, TOKENIZER)) ?? (await fromVocabulary(folder, config, String(model?.model_type)));
  // transformers knows the usual special tokens from the tokenizer's class.
  const added: Json[] = Array.isArray(definition.added_tokens) ? definition.added_tokens : [];
  const usual = {
    pad_token: added.find(
      (token) => token?.id === model?.pad_token_id || /^(\[PAD\]|<pad>)$/.test(String(token?.content)),
    ),
    eos_token: added.find((token) => token?.id === model?.eos_token_id),
  };
  const known = Object.entries(usual).flatMap(([name, token]) =>
    token && !config[name] ? [[name, token.content]] : [],
  );
  return { definition, config: { ...config, ...Object.fromEntries(known) } };
}
