// Tiny random language models with real tokenizers.
import { writeFileSync } from "node:fs";
import { join } from "node:path";
import { noise } from "../packages/models/test/tiny.js";
import { saveSafetensors, tensor } from "../packages/tensor/dist/index.js";
import { temporaryFolder } from "./folder.js";

export const TURNS =
  "{% for m in messages %}<s>{{ m.role }}\n{{ m.content }}<end>\n{% endfor %}{% if add_generation_prompt %}<s>assistant\n{% endif %}";
export const [START, END] = [1, 2];

const SPECIALS = ["<unk>", "<s>", "<end>"];
const BYTES = [...Array(256).keys()];
const isVisible = (byte) => (byte > 32 && byte < 127) || (byte > 160 && byte !== 173);
const hidden = BYTES.filter((byte) => !isVisible(byte));
const byteLevel = (use_regex) => ({ type: "ByteLevel", add_prefix_space: false, trim_offsets: false, use_regex });
const mergesWith = (space) => [
  ["h", "e"],
  ["t", "he"],
  [space, "the"],
  ["a", "t"],
  [space, "c"],
  ["1", "2"],
];

function bpe(alphabet, space, fields) {
  const tokens = [...SPECIALS, ...alphabet, ...mergesWith(space).map((pair) => pair.join(""))];
  const flags = { single_word: false, lstrip: false, rstrip: false, normalized: false, special: true };
  const { model, ...parts } = fields;
  return {
    version: "1.0",
    added_tokens: SPECIALS.map((content, id) => ({ id, content, ...flags })),
    model: {
      type: "BPE",
      vocab: Object.fromEntries(tokens.map((token, id) => [token, id])),
      merges: mergesWith(space),
      ...model,
    },
    ...parts,
  };
}

/** With `pattern` as Qwen and Llama 3 have it, and otherwise as GPT-2 has. */
export function byteTokenizer(pattern) {
  const alphabet = BYTES.map((byte) => String.fromCodePoint(isVisible(byte) ? byte : 256 + hidden.indexOf(byte)));
  const split = { type: "Split", pattern: { Regex: pattern }, behavior: "Isolated", invert: false };
  const pre_tokenizer = pattern ? { type: "Sequence", pretokenizers: [split, byteLevel(false)] } : byteLevel(true);
  return bpe(alphabet, "Ġ", { pre_tokenizer, decoder: byteLevel(true) });
}

/** As Gemma has it, with a start token. */
export function pieceTokenizer() {
  const bytes = BYTES.map((byte) => `<0x${byte.toString(16).toUpperCase().padStart(2, "0")}>`);
  const replace = (from, content) => ({ type: "Replace", pattern: { String: from }, content });
  const single = [{ SpecialToken: { id: "<s>", type_id: 0 } }, { Sequence: { id: "A", type_id: 0 } }];
  return bpe([...bytes, ..."▁abcdefghijklmnopqrstuvwxyz12"], "▁", {
    model: { byte_fallback: true, unk_token: "<unk>" },
    normalizer: replace(" ", "▁"),
    post_processor: {
      type: "TemplateProcessing",
      single,
      pair: single,
      special_tokens: { "<s>": { id: "<s>", ids: [START], tokens: ["<s>"] } },
    },
    decoder: { type: "Sequence", decoders: [replace("▁", " "), { type: "ByteFallback" }, { type: "Fuse" }] },
  });
}

const [WIDTH, INNER, HEAD] = [64, 96, 16];

function shapesOf({ model_type, num_hidden_layers }) {
  const matrices = {
    "self_attn.q": [WIDTH, WIDTH],
    "self_attn.k": [2 * HEAD, WIDTH],
    "self_attn.v": [2 * HEAD, WIDTH],
    "self_attn.o": [WIDTH, WIDTH],
  };
  const all = Object.entries({
    ...matrices,
    "mlp.gate": [INNER, WIDTH],
    "mlp.up": [INNER, WIDTH],
    "mlp.down": [WIDTH, INNER],
  });
  const norms = [
    "input",
    "post_attention",
    ...(model_type === "gemma3_text" ? ["pre_feedforward", "post_feedforward"] : []),
  ];
  const layer = [
    ...all.map(([name, shape]) => [`${name}_proj.weight`, shape]),
    ...norms.map((name) => [`${name}_layernorm.weight`, [WIDTH]]),
    ...(model_type === "qwen2" ? all.slice(0, 3).map(([name, [rows]]) => [`${name}_proj.bias`, [rows]]) : []),
    ...(/qwen3|gemma/.test(model_type) ? ["q", "k"].map((name) => [`self_attn.${name}_norm.weight`, [HEAD]]) : []),
  ];
  const layers = [...Array(num_hidden_layers).keys()].flatMap((at) =>
    layer.map(([name, shape]) => [`model.layers.${at}.${name}`, shape]),
  );
  return [...layers, ["model.norm.weight", [WIDTH]]];
}

/** With `lettersOnly`, it writes nothing else. */
export async function writeLanguageModel({
  config = {},
  tokenizer = byteTokenizer(),
  template = TURNS,
  dtype = "bfloat16",
  lettersOnly = false,
} = {}) {
  const [folder, tokens] = [temporaryFolder(), Object.entries(tokenizer.model.vocab).sort((a, b) => a[1] - b[1])];
  const sizes = {
    hidden_size: WIDTH,
    intermediate_size: INNER,
    head_dim: HEAD,
    num_attention_heads: 4,
    num_key_value_heads: 2,
    num_hidden_layers: 2,
  };
  const fields = {
    model_type: "llama",
    architectures: ["LlamaForCausalLM"],
    vocab_size: tokens.length,
    max_position_embeddings: 512,
    tie_word_embeddings: true,
    ...sizes,
    ...config,
  };
  const table = noise("table", [tokens.length, WIDTH], (value) => value * 0.3);
  const kept = tensor(tokens.map(([token]) => [!lettersOnly || /^[a-z]+$/.test(token) ? 1 : 0.01]));
  const tensors = shapesOf(fields).map(([name, shape]) => [
    name,
    noise(name, shape, (value) => value * 0.3 + (name.endsWith("norm.weight") ? 1 : 0)),
  ]);
  const all = [...tensors, ["model.embed_tokens.weight", table.mul(kept)]];
  await saveSafetensors(join(folder, "model.safetensors"), new Map(all.map(([name, x]) => [name, x.cast(dtype)])));
  const files = {
    config: fields,
    tokenizer,
    tokenizer_config: { eos_token: "<end>", bos_token: "<s>", chat_template: template || undefined },
  };
  for (const [name, value] of Object.entries(files)) writeFileSync(join(folder, `${name}.json`), JSON.stringify(value));
  return folder;
}
