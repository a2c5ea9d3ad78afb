import { Dropout, Embedding, LayerNorm, Linear, Module, ReLU } from "@nodegrad/layers";
import { activationIn } from "../blocks/activations.js";
import { Block, type BlockNames, type BlockSettings, repeated, throughBlocks } from "../blocks/block.js";
import { linearHead, maskedHead, OF_FIRST_TOKEN, vocabularyLayer } from "../blocks/heads.js";
import { absolutePositions, paddingOf, tokenTable } from "../blocks/tokens.js";
import type { Architecture, Purpose, Tensors } from "../definition/architecture.js";
import type { Config } from "../definition/config.js";

const NAMES: BlockNames = {
  attention: {
    inputs: ["attention.q_lin", "attention.k_lin", "attention.v_lin"],
    output: "attention.out_lin",
    norm: "sa_layer_norm",
  },
  feedForward: { inputs: ["ffn.lin1"], output: "ffn.lin2", norm: "output_layer_norm" },
};

const normOf = (config: Config): LayerNorm => new LayerNorm(config.size("dim"), { epsilon: 1e-12 });

class DistilBert extends Module {
  "embeddings.word_embeddings": Embedding;
  "embeddings.position_embeddings": Embedding;
  "embeddings.LayerNorm": LayerNorm;
  dropout: Dropout;
  "transformer.layer": Block[];

  constructor(config: Config) {
    super();
    const width = config.size("dim");
    const settings: BlockSettings = {
      width,
      heads: config.divisor("n_heads", width),
      inner: config.size("hidden_dim"),
      activation: activationIn(config, "activation"),
      norm: () => normOf(config),
      normFirst: false,
      dropouts: { weights: config.share("attention_dropout"), feedForward: config.share("dropout") },
    };
    this["embeddings.word_embeddings"] = tokenTable(config, width);
    this["embeddings.position_embeddings"] = new Embedding(config.size("max_position_embeddings"), width);
    this["embeddings.LayerNorm"] = normOf(config);
    this.dropout = new Dropout(config.share("dropout"));
    this["transformer.layer"] = repeated(config.depth("n_layers"), () => new Block(NAMES, settings));
  }

  forward(inputs: Tensors, { firstTokenOnly }: Purpose = {}): Tensors {
    const table = this["embeddings.position_embeddings"];
    const positions = table.forward(absolutePositions(inputs, table.weight.shape[0]));
    const sum = this["embeddings.word_embeddings"].forward(inputs.input_ids).add(positions);
    const first = this.dropout.forward(this["embeddings.LayerNorm"].forward(sum));
    const keyIsPadding = paddingOf(inputs.attention_mask);
    return {
      last_hidden_state: throughBlocks(this["transformer.layer"], first, { keyIsPadding, firstTokenOnly }),
    };
  }
}

export const DISTILBERT: Architecture<DistilBert> = {
  name: "DistilBert",
  prefix: "distilbert",
  defaults: {
    vocab_size: 30522,
    max_position_embeddings: 512,
    n_layers: 6,
    n_heads: 12,
    dim: 768,
    hidden_dim: 3072,
    dropout: 0.1,
    attention_dropout: 0.1,
    seq_classif_dropout: 0.2,
    activation: "gelu",
    pad_token_id: 0,
    tie_word_embeddings: true,
  },
  aliases: { hidden_size: "dim", num_attention_heads: "n_heads", num_hidden_layers: "n_layers" },
  otherInputs: ["position_ids"],
  ignored: /\.position_ids$/,
  base: (config) => new DistilBert(config),
  heads: {
    "fill-mask": (config, base) =>
      maskedHead(["vocab_transform", "vocab_layer_norm", "vocab_projector"], {
        activation: activationIn(config, "activation"),
        norm: normOf(config),
        decoder: vocabularyLayer(config, base["embeddings.word_embeddings"], true),
      }),
    "text-classification": (config, _, labels) => {
      const width = config.size("dim");
      const { layers } = linearHead(width, labels, config.share("seq_classif_dropout"));
      return {
        layers: { pre_classifier: new Linear(width, width), activation: new ReLU(), ...layers },
        ...OF_FIRST_TOKEN,
      };
    },
    "token-classification": (config, _, labels) => linearHead(config.size("dim"), labels, config.share("dropout")),
  },
};
