import { NodegradError } from "@nodegrad/base/internal";
import { Conv1d, Dropout, Embedding, gelu, LayerNorm, Linear, Module } from "@nodegrad/layers";
import type { Tensor } from "@nodegrad/tensor";
import { activationIn } from "../blocks/activations.js";
import { Block, type BlockNames, repeated, throughBlocks } from "../blocks/block.js";
import { vocabularyLayer } from "../blocks/heads.js";
import { checkLength, decoderInputs, shiftedRight, tokenTable } from "../blocks/tokens.js";
import type { Architecture, Tensors } from "../definition/architecture.js";
import type { Config } from "../definition/config.js";
import { tokenPort } from "../definition/inputs.js";

function attentionNames(name: string): BlockNames["attention"] {
  const inputs = ["q", "k", "v"].map((part) => `${name}.${part}_proj`);
  return { inputs, output: `${name}.out_proj`, norm: `${name}_layer_norm` };
}

function blocksOf(config: Config, side: "encoder" | "decoder"): Block[] {
  const [width, rate] = [config.size("d_model"), config.share("dropout")];
  const names: BlockNames = {
    attention: attentionNames("self_attn"),
    cross: side === "decoder" ? attentionNames("encoder_attn") : undefined,
    feedForward: { inputs: ["fc1"], output: "fc2", norm: "final_layer_norm" },
  };
  return repeated(
    config.depth(`${side}_layers`),
    () =>
      new Block(names, {
        width,
        heads: config.divisor(`${side}_attention_heads`, width),
        inner: config.size(`${side}_ffn_dim`),
        activation: activationIn(config, "activation_function"),
        masks: { causal: side === "decoder" },
        norm: () => new LayerNorm(width),
        normFirst: true,
        linear: (inputs, outputs, name) => new Linear(inputs, outputs, { bias: !name.endsWith("k_proj") }),
        dropouts: {
          weights: config.share("attention_dropout"),
          attention: rate,
          inner: config.share("activation_dropout"),
          feedForward: rate,
        },
      }),
  );
}

class Whisper extends Module {
  "encoder.conv1": Conv1d;
  "encoder.conv2": Conv1d;
  "encoder.embed_positions": Embedding;
  "encoder.layers": Block[];
  "encoder.layer_norm": LayerNorm;
  "decoder.embed_tokens": Embedding;
  "decoder.embed_positions": Embedding;
  "decoder.layers": Block[];
  "decoder.layer_norm": LayerNorm;
  dropout: Dropout;
  private readonly config: Config;

  constructor(config: Config) {
    super();
    const width = config.size("d_model");
    this["encoder.conv1"] = new Conv1d(config.size("num_mel_bins"), width, 3, { padding: 1 });
    this["encoder.conv2"] = new Conv1d(width, width, 3, { stride: 2, padding: 1 });
    this["encoder.embed_positions"] = new Embedding(config.size("max_source_positions"), width).freeze();
    this["encoder.layers"] = blocksOf(config, "encoder");
    this["encoder.layer_norm"] = new LayerNorm(width);
    this["decoder.embed_tokens"] = tokenTable(config, width);
    this["decoder.embed_positions"] = new Embedding(config.size("max_target_positions"), width);
    this["decoder.layers"] = blocksOf(config, "decoder");
    this["decoder.layer_norm"] = new LayerNorm(width);
    this.dropout = new Dropout(config.share("dropout"));
    this.config = config;
  }

  forward({ input_features, decoder_input_ids, decoder_attention_mask, labels }: Tensors): Tensors {
    // These change only the training.
    if (this.training) this.config.require({ encoder_layerdrop: 0, decoder_layerdrop: 0, apply_spec_augment: false });
    const [memory, ids] = [this.encode(input_features), decoder_input_ids ?? shiftedRight(labels, this.config)];
    const table = this["decoder.embed_positions"];
    checkLength(ids, table.weight.shape[0]);
    const { positions, keyIsPadding } = decoderInputs({ input_ids: ids, attention_mask: decoder_attention_mask });
    const first = this.dropout.forward(this["decoder.embed_tokens"].forward(ids).add(table.forward(positions)));
    const last = throughBlocks(this["decoder.layers"], first, { keyIsPadding, memory });
    return { last_hidden_state: this["decoder.layer_norm"].forward(last), encoder_last_hidden_state: memory };
  }

  private encode(features: Tensor): Tensor {
    const positions = this["encoder.embed_positions"].weight;
    const frames = 2 * positions.shape[0];
    if (features.shape[2] !== frames) {
      const problem = `input_features has ${features.shape[2]} frames, and the model takes ${frames}. Pad the sound with silence.`;
      throw new NodegradError("SHAPE_MISMATCH", "forward", problem);
    }
    const maps = gelu(
      this["encoder.conv2"].forward(gelu(this["encoder.conv1"].forward(features.cast(positions.dtype)))),
    );
    const first = this.dropout.forward(maps.transpose().add(positions));
    return this["encoder.layer_norm"].forward(throughBlocks(this["encoder.layers"], first, {}));
  }
}

export const WHISPER: Architecture<Whisper> = {
  name: "Whisper",
  prefix: "model",
  defaults: {
    vocab_size: 51865,
    num_mel_bins: 80,
    d_model: 384,
    encoder_layers: 4,
    encoder_attention_heads: 6,
    encoder_ffn_dim: 1536,
    decoder_layers: 4,
    decoder_attention_heads: 6,
    decoder_ffn_dim: 1536,
    activation_function: "gelu",
    dropout: 0,
    attention_dropout: 0,
    activation_dropout: 0,
    max_source_positions: 1500,
    max_target_positions: 448,
    pad_token_id: 50256,
    decoder_start_token_id: 50257,
    tie_word_embeddings: true,
  },
  aliases: {
    hidden_size: "d_model",
    num_attention_heads: "encoder_attention_heads",
    num_hidden_layers: "encoder_layers",
  },
  inputs: (config) => [
    {
      name: "input_features",
      dtype: "float32",
      shape: ["batch", config.size("num_mel_bins"), 2 * config.size("max_source_positions")],
    },
    tokenPort("decoder_input_ids"),
  ],
  // The mask of the frames is for SpecAugment alone.
  otherInputs: ["attention_mask", "decoder_attention_mask"],
  base: (config) => new Whisper(config),
  heads: {
    "automatic-speech-recognition": (config, base) => ({
      layers: { proj_out: vocabularyLayer(config, base["decoder.embed_tokens"]) },
    }),
  },
};
