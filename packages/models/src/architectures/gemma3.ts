import { Module, rmsNorm } from "@nodegrad/layers";
import { constantParameter } from "@nodegrad/layers/internal";
import type { Tensor } from "@nodegrad/tensor";
import { activationIn, Elementwise } from "../blocks/activations.js";
import { DECODER, Decoder } from "../blocks/decoder.js";
import { vocabularyLayer } from "../blocks/heads.js";
import { layerTypesIn, rotaryIn } from "../blocks/rotary.js";
import type { Architecture } from "../definition/architecture.js";
import type { Config } from "../definition/config.js";

/** It multiplies by 1 + weight. */
class GemmaNorm extends Module {
  weight: Tensor;
  readonly epsilon: number;

  constructor(features: number, epsilon: number) {
    super();
    this.weight = constantParameter([features], 0);
    this.epsilon = epsilon;
  }

  forward(x: Tensor): Tensor {
    const weight = this.weight.cast(x.dtype === "float64" ? x.dtype : "float32").add(1);
    return rmsNorm(x, weight.shape, { weight, epsilon: this.epsilon });
  }
}

function gemma(config: Config): Decoder {
  config.require({ attn_logit_softcapping: undefined });
  if (Object.keys(config.within("rope_parameters").stated).some((key) => !key.endsWith("_attention")))
    throw config.refusal("rope_parameters", "It needs an entry for each type of layer.");
  const norm = (features: number): GemmaNorm => new GemmaNorm(features, config.number("rms_norm_eps"));
  const causal = !config.flag("use_bidirectional_attention");
  return new Decoder(config, {
    types: layerTypesIn(config, (layer) => (layer + 1) % config.size("sliding_window_pattern") !== 0),
    activation: activationIn(config, "hidden_activation"),
    normsResults: true,
    embeddingScale: Math.sqrt(config.size("hidden_size")),
    norm,
    attention: (type, headSize) => {
      const isLocal = type === "sliding_attention";
      const window = isLocal ? config.size("sliding_window") : undefined;
      return {
        bias: config.flag("attention_bias"),
        scale: config.number("query_pre_attn_scalar") ** -0.5,
        headNorm: norm,
        rotary: rotaryIn(
          config,
          headSize,
          type,
          config.number(isLocal ? "rope_local_base_freq" : "rope_theta"),
          !isLocal,
        ),
        causal,
        // Without the causal mask, a query sees half of the window on each side.
        window: causal || !window ? window : (window >> 1) + 1,
      };
    },
  });
}

export const GEMMA_3: Architecture<Decoder> = {
  ...DECODER,
  name: "Gemma3Text",
  className: (task) => (task === "text-generation" ? "Gemma3ForCausalLM" : undefined),
  defaults: {
    vocab_size: 262208,
    hidden_size: 2304,
    intermediate_size: 9216,
    num_hidden_layers: 26,
    num_attention_heads: 8,
    num_key_value_heads: 4,
    head_dim: 256,
    hidden_activation: "gelu_pytorch_tanh",
    max_position_embeddings: 131072,
    rms_norm_eps: 1e-6,
    pad_token_id: 0,
    rope_theta: 1_000_000,
    rope_local_base_freq: 10_000,
    query_pre_attn_scalar: 256,
    sliding_window: 4096,
    sliding_window_pattern: 6,
    tie_word_embeddings: true,
  },
  base: gemma,
  heads: {
    "text-generation": (config, { embed_tokens }) => {
      const cap = config.number("final_logit_softcapping", 0);
      const capped = cap > 0 && { cap: new Elementwise((logits) => logits.div(cap).tanh().mul(cap)) };
      return { layers: { lm_head: vocabularyLayer(config, embed_tokens), ...capped } };
    },
    "text-classification": DECODER.heads?.["text-classification"],
  },
};
