import { Dropout, type Embedding, LayerNorm, Linear, Module } from "@nodegrad/layers";
import type { Tensor } from "@nodegrad/tensor";
import { activationIn, Elementwise } from "../blocks/activations.js";
import { Block, repeated, throughBlocks } from "../blocks/block.js";
import { firstToken, linearHead, vocabularyLayer } from "../blocks/heads.js";
import { type LayerType, layerTypesIn, rotaryIn } from "../blocks/rotary.js";
import { paddingOf, tokenTable } from "../blocks/tokens.js";
import type { Architecture, Head, Tensors } from "../definition/architecture.js";
import type { Config } from "../definition/config.js";

function normOf(config: Config): LayerNorm {
  return new LayerNorm(config.size("hidden_size"), {
    epsilon: config.number("norm_eps"),
    bias: config.flag("norm_bias"),
  });
}

/** The first one follows the embeddings' norm, and has none of its own before attention. */
function blockOf(config: Config, type: LayerType, isFirst: boolean): Block {
  const [width, dropout, isLocal] = [
    config.size("hidden_size"),
    config.share("attention_dropout"),
    type === "sliding_attention",
  ];
  const heads = config.divisor("num_attention_heads", width);
  const base = config.number(isLocal && config.has("local_rope_theta") ? "local_rope_theta" : "global_rope_theta");
  // A query sees half of local_attention on each side.
  const reach = config.has("sliding_window") ? config.size("sliding_window") : config.size("local_attention") >> 1;
  const names = {
    attention: { inputs: ["attn.Wqkv"], output: "attn.Wo", norm: isFirst ? undefined : "attn_norm" },
    feedForward: { inputs: ["mlp.Wi"], output: "mlp.Wo", norm: "mlp_norm" },
  };
  return new Block(names, {
    width,
    heads,
    inner: config.size("intermediate_size"),
    activation: activationIn(config, "hidden_activation"),
    isGated: true,
    rotary: rotaryIn(config, width / heads, type, base),
    masks: { window: isLocal ? reach + 1 : undefined },
    norm: () => normOf(config),
    normFirst: true,
    linear: (inputs, outputs, name) =>
      new Linear(inputs, outputs, { bias: config.flag(name.startsWith("mlp") ? "mlp_bias" : "attention_bias") }),
    dropouts: { weights: dropout, attention: dropout, inner: config.share("mlp_dropout") },
  });
}

class ModernBert extends Module {
  "embeddings.tok_embeddings": Embedding;
  "embeddings.norm": LayerNorm;
  dropout: Dropout;
  layers: Block[];
  final_norm: LayerNorm;

  constructor(config: Config) {
    super();
    const types = layerTypesIn(config, (layer) => layer % config.size("global_attn_every_n_layers") !== 0);
    this["embeddings.tok_embeddings"] = tokenTable(config, config.size("hidden_size"));
    this["embeddings.norm"] = normOf(config);
    this.dropout = new Dropout(config.share("embedding_dropout"));
    this.layers = repeated(types.length, (layer) => blockOf(config, types[layer], layer === 0));
    this.final_norm = normOf(config);
  }

  forward({ input_ids, attention_mask, position_ids }: Tensors): Tensors {
    const first = this.dropout.forward(
      this["embeddings.norm"].forward(this["embeddings.tok_embeddings"].forward(input_ids)),
    );
    const inputs = { keyIsPadding: paddingOf(attention_mask), positions: position_ids };
    return {
      last_hidden_state: this.final_norm.forward(throughBlocks(this.layers, first, inputs)),
    };
  }
}

/** Every head starts with the same three layers. */
function headOf(config: Config, last: Head["layers"]): Head {
  const width = config.size("hidden_size");
  return {
    layers: {
      "head.dense": new Linear(width, width, { bias: config.flag("classifier_bias") }),
      activation: new Elementwise(activationIn(config, "classifier_activation")),
      "head.norm": normOf(config),
      ...last,
    },
  };
}

function classifier(config: Config, _: ModernBert, labels: number): Head {
  return headOf(config, linearHead(config.size("hidden_size"), labels, config.share("classifier_dropout")).layers);
}

function meanToken({ last_hidden_state: states }: Tensors, { attention_mask }: Tensors): Tensor {
  const kept = attention_mask?.cast(states.dtype).unsqueeze(2);
  return kept ? states.mul(kept).sum(1).div(kept.sum(1).maximum(1)) : states.mean(1);
}

export const MODERNBERT: Architecture<ModernBert> = {
  name: "ModernBert",
  prefix: "model",
  defaults: {
    vocab_size: 50368,
    hidden_size: 768,
    intermediate_size: 1152,
    num_hidden_layers: 22,
    num_attention_heads: 12,
    hidden_activation: "gelu",
    max_position_embeddings: 8192,
    norm_eps: 1e-5,
    pad_token_id: 50283,
    global_rope_theta: 160_000,
    local_rope_theta: 10_000,
    global_attn_every_n_layers: 3,
    local_attention: 128,
    attention_dropout: 0,
    embedding_dropout: 0,
    mlp_dropout: 0,
    decoder_bias: true,
    classifier_dropout: 0,
    classifier_activation: "gelu",
    tie_word_embeddings: true,
  },
  otherInputs: ["position_ids"],
  base: (config) => new ModernBert(config),
  heads: {
    "fill-mask": (config, base) => {
      if (config.flag("sparse_prediction")) config.require({ sparse_pred_ignore_index: -100 });
      return headOf(config, {
        decoder: vocabularyLayer(config, base["embeddings.tok_embeddings"], config.flag("decoder_bias")),
      });
    },
    "text-classification": (config, base, labels) => ({
      ...classifier(config, base, labels),
      features: config.choice("classifier_pooling", ["cls", "mean"], "cls") === "cls" ? firstToken : meanToken,
    }),
    "token-classification": classifier,
  },
};
