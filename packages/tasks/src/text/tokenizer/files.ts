import { isRecord } from "@nodegrad/base/internal";
import type { Json } from "../../backbone/source.js";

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
