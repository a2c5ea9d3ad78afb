// Llama, Qwen and Gemma under llama.cpp's names. That program fixes much of each architecture, so the rest is refused.
import { NodegradError, writeAtomically } from "@nodegrad/base/internal";
import type { RotaryEmbedding } from "@nodegrad/layers";
import { frequenciesOf, tensorsByAnyPath } from "@nodegrad/layers/internal";
import { type Tensor, tensor } from "@nodegrad/tensor";
import { adaptersIn } from "../adapters/format.js";
import { ACTIVATIONS } from "../blocks/activations.js";
import type { Decoder } from "../blocks/decoder.js";
import { baseOf, definitionOf } from "../definition/definition.js";
import type { PretrainedModel } from "../definition/model.js";
import { layerPathOf } from "../files/paths.js";
import { endTokensIn } from "../generation/stops.js";
import { merged, readTokenizerFiles } from "../tokenizer/files.js";
import { Tokenizer } from "../tokenizer/tokenizer.js";
import { encodeGguf, type GgufTensor, type Metadata } from "./gguf-file.js";
import { tokenizerMetadata } from "./gguf-tokenizer.js";

const FAMILIES: Readonly<Record<string, string>> = {
  Llama: "llama",
  Qwen2: "qwen2",
  Qwen3: "qwen3",
  Gemma3Text: "gemma3",
};

const NAMES: Readonly<Record<string, string>> = {
  embed_tokens: "token_embd",
  norm: "output_norm",
  lm_head: "output",
  input_layernorm: "attn_norm",
  q_proj: "attn_q",
  k_proj: "attn_k",
  v_proj: "attn_v",
  o_proj: "attn_output",
  q_norm: "attn_q_norm",
  k_norm: "attn_k_norm",
  post_attention_layernorm: "ffn_norm",
  gate_proj: "ffn_gate",
  up_proj: "ffn_up",
  down_proj: "ffn_down",
};

const GEMMA_NAMES: Readonly<Record<string, string>> = {
  ...NAMES,
  post_attention_layernorm: "post_attention_norm",
  pre_feedforward_layernorm: "ffn_norm",
  post_feedforward_layernorm: "post_ffw_norm",
};

/** Every sixth of Gemma's layers sees all positions. */
const GEMMA_PERIOD = 6;
const GEMMA_27B_LAYERS = 62;

/** The settings that llama.cpp would silently compute otherwise. */
function misfitOf(family: string, { layers }: Decoder, width: number): string | undefined {
  const [isGemma, [{ self_attn: first, mlp }]] = [family === "gemma3", layers];
  const slides = (layer: number): boolean => isGemma && (layer + 1) % GEMMA_PERIOD !== 0;
  const heads = first.q_proj.weight.shape[0] / first.headSize;
  const scale = (isGemma && layers.length === GEMMA_27B_LAYERS ? width / heads : first.headSize) ** -0.5;
  const isKnownRope = ({ self_attn: { rotary, window } }: (typeof layers)[number]): boolean => {
    const { scaling, base } = rotary as RotaryEmbedding;
    if (window) return !scaling && base === 10_000;
    if (scaling?.type !== "yarn")
      return !scaling || scaling.type === "linear" || (scaling.type === "llama3" && family === "llama");
    return (
      !scaling.attentionFactor &&
      (scaling.betaFast ?? 32) === 32 &&
      (scaling.betaSlow ?? 1) === 1 &&
      scaling.truncate !== false
    );
  };
  const fits = {
    "its activation": mlp.activation === ACTIVATIONS[isGemma ? "gelu_pytorch_tanh" : "silu"],
    "its sliding windows": layers.every(
      ({ self_attn }, at) => self_attn.causal && slides(at) === Boolean(self_attn.window),
    ),
    "its query_pre_attn_scalar": (first.scale ?? scale) === scale,
    "its attention_bias": !first.q_proj.bias || family === "llama" || family === "qwen2",
    "its head_dim": family !== "qwen2" || heads * first.headSize === width,
    "its rope settings": layers.every(isKnownRope),
  };
  return Object.entries(fits).find(([, holds]) => !holds)?.[0];
}

function settingsOf(model: PretrainedModel, { layers }: Decoder, { base, scaling }: RotaryEmbedding): Metadata {
  const [{ config }, { headSize, window, k_proj }] = [definitionOf(model), layers[0].self_attn];
  const cap = config.number("final_logit_softcapping", 0);
  return {
    vocab_size: ["uint32", config.size("vocab_size")],
    context_length: ["uint32", config.size("max_position_embeddings")],
    embedding_length: ["uint32", config.size("hidden_size")],
    block_count: ["uint32", layers.length],
    feed_forward_length: ["uint32", config.size("intermediate_size")],
    "attention.head_count": ["uint32", config.size("num_attention_heads")],
    "attention.head_count_kv": ["uint32", k_proj.weight.shape[0] / headSize],
    "attention.key_length": ["uint32", headSize],
    "attention.value_length": ["uint32", headSize],
    "attention.layer_norm_rms_epsilon": ["float32", config.number("rms_norm_eps")],
    "rope.dimension_count": ["uint32", headSize],
    "rope.freq_base": ["float32", base],
    ...((scaling?.type === "linear" || scaling?.type === "yarn") && {
      "rope.scaling.type": ["string", scaling.type],
      "rope.scaling.factor": ["float32", scaling.factor],
    }),
    ...(scaling?.type === "yarn" && { "rope.scaling.original_context_length": ["uint32", scaling.originalLength] }),
    ...(window && { "attention.sliding_window": ["uint32", window] }),
    ...(cap > 0 && { final_logit_softcapping: ["float32", cap] }),
  };
}

/** llama.cpp turns Llama's neighbouring features together, where transformers pairs a head's two halves. */
function interleaved(x: Tensor, headSize: number): Tensor {
  return x
    .reshape([x.shape[0] / headSize, 2, headSize / 2, -1])
    .transpose(1, 2)
    .reshape(x.shape);
}

function tensorsOf(model: PretrainedModel, family: string, rotary: RotaryEmbedding, quantizes: boolean): GgufTensor[] {
  const [all, adapters] = [tensorsByAnyPath(model), adaptersIn(model)];
  const isTied =
    all.get("lm_head.weight") === all.get("model.embed_tokens.weight") &&
    !["lm_head", "model.embed_tokens"].some((path) => adapters.has(path));
  const own = [...all].filter(([path]) => !/\.lora[AB]$/.test(path) && !(isTied && path === "lm_head.weight"));
  const tensors = own.map(([path, stored]): GgufTensor => {
    const [[field, layer], block, { shape }] = [path.split(".").reverse(), /\.layers\.(\d+)\./.exec(path)?.[1], stored];
    const values = (): Tensor => {
      const x = (field === "weight" && adapters.get(layerPathOf(path))?.addedTo(stored)) || stored;
      if (family === "gemma3" && layer.endsWith("norm")) return x.add(1);
      return family === "llama" && /^[qk]_proj$/.test(layer) ? interleaved(x, rotary.features) : x;
    };
    const name = `${block ? `blk.${block}.` : ""}${(family === "gemma3" ? GEMMA_NAMES : NAMES)[layer]}.${field}`;
    return {
      name,
      shape,
      values,
      encoding: shape.length === 1 ? "F32" : quantizes && shape[1] % 32 === 0 ? "Q8_0" : "F16",
    };
  });
  const { features, base, scaling } = rotary;
  if (scaling?.type !== "llama3") return tensors;
  const scaled = frequenciesOf(features, base, scaling);
  const factors = frequenciesOf(features, base, undefined).map((usual, pair) => usual / scaled[pair]);
  return [
    ...tensors,
    { name: "rope_freqs.weight", shape: [features / 2], encoding: "F32", values: () => tensor(factors) },
  ];
}

/** With any adapters merged, in float16 or in Q8_0. The model must not change until it is written. */
export async function saveGguf(where: string, path: string, model: PretrainedModel, quantizes: boolean): Promise<void> {
  const [{ architecture, config, origin }, decoder] = [definitionOf(model), baseOf(model) as Decoder];
  const family = FAMILIES[architecture.name];
  if (!family) {
    const problem = `GGUF is written for Llama, Qwen and Gemma, and this is ${config.get("model_type")}. Choose another format.`;
    throw new NodegradError("UNSUPPORTED", origin.from, problem);
  }
  const misfit = misfitOf(family, decoder, config.size("hidden_size"));
  if (misfit)
    throw new NodegradError("UNSUPPORTED", origin.from, `llama.cpp would not follow ${misfit}. Choose another format.`);
  const files = merged(await readTokenizerFiles(origin.folder), false);
  const [start] = await new Tokenizer(origin.folder, files).encode("");
  const vocabulary = { ...files, size: config.size("vocab_size"), endTokens: await endTokensIn(origin.folder), start };
  const widest = decoder.layers.find(({ self_attn }) => !self_attn.window) ?? decoder.layers[0];
  const rotary = widest.self_attn.rotary as RotaryEmbedding;
  const settings = Object.entries(settingsOf(model, decoder, rotary));
  const metadata: Metadata = {
    "general.architecture": ["string", family],
    "general.file_type": ["uint32", quantizes ? 7 : 1],
    "general.quantization_version": ["uint32", 2],
    ...Object.fromEntries(settings.map(([key, value]) => [`${family}.${key}`, value])),
    ...tokenizerMetadata(origin.from, vocabulary),
  };
  await writeAtomically(where, path, encodeGguf(metadata, tensorsOf(model, family, rotary, quantizes)));
}
