// Older folders have only a vocabulary, and leave the rest to a class of transformers. This gives their tokenizer.json.
import { existsSync } from "node:fs";
import { readFile } from "node:fs/promises";
import { join } from "node:path";
import { isRecord, NodegradError } from "@nodegrad/base/internal";
import type { Json } from "../definition/config.js";
import { ADDED_TOKENS, MERGES, objectIn, TOKENIZER, VOCABULARY, WORD_PIECES } from "../files/names.js";

const BERT = { unk_token: "[UNK]", cls_token: "[CLS]", sep_token: "[SEP]", pad_token: "[PAD]", mask_token: "[MASK]" };
const ROBERTA = { unk_token: "<unk>", cls_token: "<s>", sep_token: "</s>", pad_token: "<pad>", mask_token: "<mask>" };

/** The special tokens of each class that is known. */
const CLASSES: Readonly<Record<string, Readonly<Record<string, string>>>> = {
  bert: BERT,
  distilbert: BERT,
  mpnet: { ...ROBERTA, unk_token: "[UNK]" },
  roberta: ROBERTA,
  gpt2: { eos_token: "<|endoftext|>" },
};

async function linesOf(path: string): Promise<string[]> {
  return new TextDecoder()
    .decode(await readFile(path))
    .replace(/\r?\n$/, "")
    .split(/\r?\n/);
}

async function wordPieces(folder: string, unknown: string): Promise<Json> {
  const vocab = Object.fromEntries((await linesOf(join(folder, WORD_PIECES))).map((piece, id) => [piece, id]));
  return {
    normalizer: {
      type: "BertNormalizer",
      clean_text: true,
      handle_chinese_chars: true,
      strip_accents: null,
      lowercase: true,
    },
    pre_tokenizer: { type: "BertPreTokenizer" },
    decoder: { type: "WordPiece", prefix: "##", cleanup: true },
    model: {
      type: "WordPiece",
      unk_token: unknown,
      continuing_subword_prefix: "##",
      max_input_chars_per_word: 100,
      vocab,
    },
  };
}

async function bytePairs(folder: string): Promise<Json> {
  const merges = (await linesOf(join(folder, MERGES))).filter((line) => line !== "" && !line.startsWith("#version"));
  const bytes = { type: "ByteLevel", add_prefix_space: false, trim_offsets: true };
  return {
    pre_tokenizer: bytes,
    decoder: bytes,
    model: { type: "BPE", vocab: await objectIn(folder, VOCABULARY), merges },
  };
}

export async function fromVocabulary(folder: string, config: Json, modelType: string): Promise<Json> {
  const kind = String(config.tokenizer_class ?? modelType)
    .replace(/Tokenizer(Fast)?$/, "")
    .toLowerCase();
  const hasPieces = kind !== "roberta" && kind !== "gpt2";
  const files = hasPieces ? [WORD_PIECES] : [VOCABULARY, MERGES];
  if (!Object.hasOwn(CLASSES, kind) || !files.every((file) => existsSync(join(folder, file)))) {
    const problem = `has no ${TOKENIZER}. In its place only the vocabularies of BERT, MPNet, RoBERTa and GPT-2 are read.`;
    throw new NodegradError("BAD_FILE", folder, problem);
  }
  const stated = Object.entries(config).filter(
    ([name, token]) => name.endsWith("_token") && (isRecord(token) || typeof token === "string"),
  );
  const special = {
    ...CLASSES[kind],
    ...Object.fromEntries(stated.map(([name, token]) => [name, isRecord(token) ? token.content : token])),
  };
  const parts = hasPieces ? await wordPieces(folder, String(special.unk_token)) : await bytePairs(folder);
  const added = (await objectIn(folder, ADDED_TOKENS)) ?? {};
  const ids: Json = { ...(parts.model as { vocab: Json }).vocab, ...added };
  const withId = (token: unknown): unknown[] => [token, ids[String(token)]];
  const around = { cls: withId(special.cls_token), sep: withId(special.sep_token) };
  const tokens = [...new Set([...Object.values(special), ...Object.keys(added)])].filter((token) =>
    Object.hasOwn(ids, String(token)),
  );
  return {
    version: "1.0",
    ...parts,
    added_tokens: tokens
      .map((content) => {
        const isSpecial = Object.values(special).includes(content);
        const flags = {
          single_word: false,
          lstrip: content === "<mask>",
          rstrip: false,
          normalized: !isSpecial,
          special: isSpecial,
        };
        return { id: Number(ids[String(content)]), content, ...flags };
      })
      .sort((a, b) => a.id - b.id),
    post_processor:
      kind === "gpt2"
        ? null
        : CLASSES[kind] === BERT
          ? { type: "BertProcessing", ...around }
          : { type: "RobertaProcessing", ...around, trim_offsets: true, add_prefix_space: false },
  };
}
