// A tokenizer.json as llama.cpp wants it. That has the ways of splitting text built in, and takes one by its name.
import { NodegradError } from "@nodegrad/base/internal";
import type { Json } from "../definition/config.js";
import { contentOf, type TokenizerFiles } from "../tokenizer/files.js";
import type { Metadata } from "./gguf-file.js";

const KINDS = { normal: 1, unknown: 2, control: 3, added: 4, unused: 5, byte: 6 };

const wordsAnd = (digits: string): string =>
  String.raw`(?i:'s|'t|'re|'ve|'m|'ll|'d)|[^\r\n\p{L}\p{N}]?\p{L}+|${digits}| ?[^\s\p{L}\p{N}]+[\r\n]*|\s*[\r\n]+|\s+(?!\S)|\s+`;

/** By the steps of the pre-tokenizer. */
const SPLITTERS: Readonly<Record<string, string>> = {
  "words,bytes": "gpt-2",
  "digits,words,bytes": "smollm",
  [`${wordsAnd(String.raw`\p{N}{1,3}`)},bytes`]: "llama-bpe",
  [`${wordsAnd(String.raw`\p{N}`)},bytes`]: "qwen2",
};

function stepsOf(part: unknown): Json[] {
  const { pretokenizers, normalizers } = (part ?? {}) as { pretokenizers?: unknown[]; normalizers?: unknown[] };
  return (pretokenizers ?? normalizers)?.flatMap(stepsOf) ?? (part ? [part as Json] : []);
}

function nameOfStep(step: Json): string {
  if (step.type === "ByteLevel" && !step.add_prefix_space) return step.use_regex === false ? "bytes" : "words,bytes";
  if (step.type === "Digits" && step.individual_digits) return "digits";
  return String((step.pattern as Json | undefined)?.Regex ?? step.type);
}

/** SentencePiece joins the pair with the highest score first, which is the pair of the earliest merge. */
function ofPieces(definition: Json, tokens: readonly string[], merges: readonly string[][]): Metadata {
  const ranks = new Map(merges.map((pair, rank) => [pair.join(""), rank] as const).reverse());
  const addsSpace = [definition.normalizer, definition.pre_tokenizer]
    .flatMap(stepsOf)
    .some(({ type, prepend_scheme }) => type === "Prepend" || (type === "Metaspace" && prepend_scheme !== "never"));
  return {
    "tokenizer.ggml.model": ["string", "llama"],
    "tokenizer.ggml.pre": ["string", "default"],
    "tokenizer.ggml.scores": ["float32", tokens.map((token) => -(ranks.get(token) ?? merges.length))],
    "tokenizer.ggml.add_space_prefix": ["bool", addsSpace],
  };
}

export interface Vocabulary extends TokenizerFiles {
  /** The model's, which may have rows to spare. */
  readonly size: number;
  readonly endTokens: readonly number[];
  /** What the tokenizer puts before a text. */
  readonly start: number | undefined;
}

export function tokenizerMetadata(from: string, { definition, config, size, endTokens, start }: Vocabulary): Metadata {
  const model = definition.model as {
    type?: string;
    vocab: Json;
    merges: (string | string[])[];
    byte_fallback?: boolean;
    unk_token?: string;
  };
  const splitter = SPLITTERS[stepsOf(definition.pre_tokenizer).map(nameOfStep).join()];
  if (model.type !== "BPE" || !(splitter || model.byte_fallback))
    throw new NodegradError(
      "UNSUPPORTED",
      from,
      "its tokenizer splits text in a way that nodegrad cannot name to llama.cpp.",
    );

  const tokens = Array.from({ length: size }, (_, id) => `[PAD${id}]`);
  const kinds = tokens.map(() => KINDS.unused);
  const put = (id: number, token: string, kind: number): void => {
    if (id < size) [tokens[id], kinds[id]] = [token, token === model.unk_token && !splitter ? KINDS.unknown : kind];
  };
  for (const [token, id] of Object.entries(model.vocab))
    put(Number(id), token, !splitter && /^<0x[\dA-F]{2}>$/.test(token) ? KINDS.byte : KINDS.normal);
  for (const { id, content, special } of definition.added_tokens as Json[]) {
    const isControl = special || endTokens.includes(Number(id));
    put(
      Number(id),
      isControl || splitter ? String(content) : String(content).replaceAll("▁", " "),
      isControl ? KINDS.control : KINDS.added,
    );
  }

  const merges = model.merges.map((pair) => (typeof pair === "string" ? pair.split(" ") : pair));
  const idOf = (token: unknown): number => tokens.indexOf(contentOf(token) as string);
  const [eos, eot, eom] = endTokens;
  const ids = {
    bos: start ?? idOf(config.bos_token),
    eos,
    eot,
    eom,
    padding: idOf(config.pad_token),
    unknown: idOf(config.unk_token),
  };
  return {
    ...(splitter
      ? {
          "tokenizer.ggml.model": ["string", "gpt2"],
          "tokenizer.ggml.pre": ["string", splitter],
          "tokenizer.ggml.merges": ["string", merges.map((pair) => pair.join(" "))],
        }
      : ofPieces(definition, tokens, merges)),
    "tokenizer.ggml.tokens": ["string", tokens],
    "tokenizer.ggml.token_type": ["int32", kinds],
    "tokenizer.ggml.add_bos_token": ["bool", start !== undefined],
    ...Object.fromEntries(
      Object.entries(ids).flatMap(([name, id]) =>
        id >= 0 ? [[`tokenizer.ggml.${name}_token_id`, ["uint32", id]]] : [],
      ),
    ),
    ...(typeof config.chat_template === "string" && { "tokenizer.chat_template": ["string", config.chat_template] }),
  };
}
