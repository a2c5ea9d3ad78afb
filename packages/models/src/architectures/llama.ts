// Llama, and the two Qwens, which add windows, and biases or a norm for each head.
import { type GroupedQueryAttentionOptions, RMSNorm } from "@nodegrad/layers";
import { activationIn } from "../blocks/activations.js";
import { repeated } from "../blocks/block.js";
import { DECODER, Decoder, type DecoderSettings } from "../blocks/decoder.js";
import { type LayerType, layerTypesIn, rotaryIn } from "../blocks/rotary.js";
import type { Architecture } from "../definition/architecture.js";
import type { Config, Json } from "../definition/config.js";

const DEFAULTS: Json = {
  vocab_size: 32000,
  hidden_size: 4096,
  intermediate_size: 11008,
  num_hidden_layers: 32,
  num_attention_heads: 32,
  hidden_act: "silu",
  max_position_embeddings: 2048,
  rms_norm_eps: 1e-6,
};

const QWEN_DEFAULTS: Json = {
  ...DEFAULTS,
  vocab_size: 151936,
  intermediate_size: 22016,
  num_key_value_heads: 32,
  max_position_embeddings: 32768,
  sliding_window: 4096,
  max_window_layers: 28,
};

function normOf(config: Config): DecoderSettings["norm"] {
  return (features) => new RMSNorm(features, { epsilon: config.number("rms_norm_eps") });
}

function settingsOf(config: Config, types: readonly LayerType[], own: GroupedQueryAttentionOptions): DecoderSettings {
  return {
    types,
    activation: activationIn(config, "hidden_act"),
    norm: normOf(config),
    attention: (type, headSize) => ({
      ...own,
      rotary: rotaryIn(config, headSize, type, config.number("rope_theta", 10_000)),
      window: type === "sliding_attention" ? config.size("sliding_window") : undefined,
    }),
  };
}

/** A window counts only with `use_sliding_window`, and from the layer `max_window_layers` on. */
function qwenTypes(config: Config): LayerType[] {
  const slides = config.flag("use_sliding_window") && config.has("sliding_window");
  const types = layerTypesIn(config, (layer) => slides && layer >= config.number("max_window_layers"));
  if (slides || !types.includes("sliding_attention")) return types;
  throw config.refusal("layer_types", "A sliding layer needs use_sliding_window and sliding_window.");
}

export const LLAMA: Architecture<Decoder> = {
  ...DECODER,
  name: "Llama",
  defaults: DEFAULTS,
  base: (config) => {
    // Llama itself has no window, but Mistral has, and is registered as one.
    const slides =
      config.get("model_type") !== "llama" && config.has("sliding_window") && config.flag("use_sliding_window", true);
    const types = slides
      ? layerTypesIn(config, () => true)
      : repeated<LayerType>(config.depth("num_hidden_layers"), () => "full_attention");
    const settings = settingsOf(config, types, { bias: config.flag("attention_bias") });
    return new Decoder(config, { ...settings, hasFeedForwardBias: config.flag("mlp_bias") });
  },
};

export const QWEN_2: Architecture<Decoder> = {
  ...DECODER,
  name: "Qwen2",
  defaults: QWEN_DEFAULTS,
  base: (config) => new Decoder(config, settingsOf(config, qwenTypes(config), { bias: true, outputBias: false })),
};

export const QWEN_3: Architecture<Decoder> = {
  ...DECODER,
  name: "Qwen3",
  defaults: { ...QWEN_DEFAULTS, head_dim: 128 },
  base: (config) =>
    new Decoder(
      config,
      settingsOf(config, qwenTypes(config), { bias: config.flag("attention_bias"), headNorm: normOf(config) }),
    ),
};
