// BERT, and RoBERTa and XLM-RoBERTa, which count positions otherwise and have other heads.
import { Dropout, Embedding, LayerNorm, Linear, Module } from "@nodegrad/layers";
import { type Tensor, zeros } from "@nodegrad/tensor";
import { ACTIVATIONS, activationIn } from "../blocks/activations.js";
import { Block, type BlockNames, type BlockSettings, repeated, throughBlocks } from "../blocks/block.js";
import { firstToken, linearHead, maskedHead, pooled, tanhHead, vocabularyLayer } from "../blocks/heads.js";
import { absolutePositions, paddingOf, positionsAfter, tokenTable } from "../blocks/tokens.js";
import type { Architecture, Head, Purpose, Tensors } from "../definition/architecture.js";
import type { Config, Json } from "../definition/config.js";
import { TEXT_PORTS, tokenPort } from "../definition/inputs.js";
import { BASE } from "../definition/tasks.js";

export const BERT_DEFAULTS: Json = {
  vocab_size: 30522,
  hidden_size: 768,
  num_hidden_layers: 12,
  num_attention_heads: 12,
  intermediate_size: 3072,
  hidden_act: "gelu",
  hidden_dropout_prob: 0.1,
  attention_probs_dropout_prob: 0.1,
  max_position_embeddings: 512,
  type_vocab_size: 2,
  layer_norm_eps: 1e-12,
  pad_token_id: 0,
  tie_word_embeddings: true,
};

export const BERT_NAMES: BlockNames = {
  attention: {
    inputs: ["attention.self.query", "attention.self.key", "attention.self.value"],
    output: "attention.output.dense",
    norm: "attention.output.LayerNorm",
  },
  feedForward: { inputs: ["intermediate.dense"], output: "output.dense", norm: "output.LayerNorm" },
};

export function bertNorm(config: Config): LayerNorm {
  return new LayerNorm(config.size("hidden_size"), { epsilon: config.number("layer_norm_eps") });
}

/** From the fields that most configs have taken over from BERT's. */
export function bertSettings(config: Config, inner = config.size("intermediate_size")): BlockSettings {
  const [width, hidden] = [config.size("hidden_size"), config.share("hidden_dropout_prob")];
  return {
    width,
    heads: config.divisor("num_attention_heads", width),
    inner,
    activation: activationIn(config, "hidden_act"),
    norm: () => bertNorm(config),
    normFirst: false,
    dropouts: { weights: config.share("attention_probs_dropout_prob"), attention: hidden, feedForward: hidden },
  };
}

class Bert extends Module {
  "embeddings.word_embeddings": Embedding;
  "embeddings.position_embeddings": Embedding;
  "embeddings.token_type_embeddings": Embedding;
  "embeddings.LayerNorm": LayerNorm;
  dropout: Dropout;
  "encoder.layer": Block[];
  "pooler.dense": Linear | undefined;

  /** With a `padding`, positions start after that id. */
  constructor(config: Config, hasPooler: boolean, padding?: number) {
    super();
    config.require({ position_embedding_type: "absolute" });
    const settings = { ...bertSettings(config), masks: { causal: config.flag("is_decoder") } };
    const [{ width }, positions] = [settings, config.size("max_position_embeddings")];
    this["embeddings.word_embeddings"] = tokenTable(config, width);
    this["embeddings.position_embeddings"] = new Embedding(positions, width, { paddingIndex: padding });
    this["embeddings.token_type_embeddings"] = new Embedding(config.size("type_vocab_size"), width);
    this["embeddings.LayerNorm"] = bertNorm(config);
    this.dropout = new Dropout(config.share("hidden_dropout_prob"));
    this["encoder.layer"] = repeated(config.depth("num_hidden_layers"), () => new Block(BERT_NAMES, settings));
    this["pooler.dense"] = hasPooler ? new Linear(width, width) : undefined;
  }

  forward(inputs: Tensors, { firstTokenOnly }: Purpose = {}): Tensors {
    const { input_ids, attention_mask, token_type_ids } = inputs;
    const table = this["embeddings.position_embeddings"];
    const [{ paddingIndex }, [rows]] = [table.options, table.weight.shape];
    const positions =
      paddingIndex === undefined ? absolutePositions(inputs, rows) : positionsAfter(paddingIndex, inputs, rows);
    const types = token_type_ids ?? zeros([1, 1], { dtype: "int32", device: input_ids.device });
    const sum = this["embeddings.word_embeddings"]
      .forward(input_ids)
      .add(this["embeddings.token_type_embeddings"].forward(types))
      .add(table.forward(positions));
    const [first, keyIsPadding] = [
      this.dropout.forward(this["embeddings.LayerNorm"].forward(sum)),
      paddingOf(attention_mask),
    ];
    const last_hidden_state = throughBlocks(this["encoder.layer"], first, { keyIsPadding, firstTokenOnly });
    return withPooled(last_hidden_state, this["pooler.dense"]);
  }
}

export function withPooled(
  last_hidden_state: Tensor,
  pooler: Linear | undefined,
  activation = ACTIVATIONS.tanh,
): Tensors {
  const outputs = { last_hidden_state };
  return pooler ? { ...outputs, pooler_output: activation(pooler.forward(firstToken(outputs))) } : outputs;
}

function classifierDropout(config: Config): number {
  return config.share("classifier_dropout", config.share("hidden_dropout_prob"));
}

function tokenHead(config: Config, _: Bert, labels: number): Head {
  return linearHead(config.size("hidden_size"), labels, classifierDropout(config));
}

export function robertaMaskedHead(config: Config, table: Embedding): Head {
  return maskedHead(["lm_head.dense", "lm_head.layer_norm", "lm_head.decoder", "lm_head.bias"], {
    activation: ACTIVATIONS.gelu,
    norm: bertNorm(config),
    decoder: vocabularyLayer(config, table, true),
  });
}

export const BERT: Architecture<Bert> = {
  name: "Bert",
  prefix: "bert",
  defaults: BERT_DEFAULTS,
  inputs: () => [...TEXT_PORTS, tokenPort("token_type_ids")],
  otherInputs: ["position_ids"],
  ignored: /^pooler\.|\.(position|token_type)_ids$/,
  base: (config, { task, has }) => new Bert(config, task === "text-classification" || (task === BASE && has("pooler"))),
  heads: {
    "fill-mask": (config, base) =>
      maskedHead(
        ["transform.dense", "transform.LayerNorm", "decoder", "bias"].map((name) => `cls.predictions.${name}`),
        {
          activation: activationIn(config, "hidden_act"),
          norm: bertNorm(config),
          decoder: vocabularyLayer(config, base["embeddings.word_embeddings"], true),
        },
      ),
    "text-classification": (...given) => ({ ...tokenHead(...given), features: pooled, firstTokenOnly: true }),
    "token-classification": tokenHead,
  },
};

export const ROBERTA: Architecture<Bert> = {
  name: "Roberta",
  prefix: "roberta",
  defaults: { ...BERT_DEFAULTS, vocab_size: 50265, pad_token_id: 1 },
  otherInputs: ["position_ids"],
  ignored: BERT.ignored,
  base: (config, { task, has }) => new Bert(config, task === BASE && has("pooler"), config.token("pad_token_id") ?? 1),
  heads: {
    "fill-mask": (config, base) => robertaMaskedHead(config, base["embeddings.word_embeddings"]),
    "text-classification": (config, _, labels) =>
      tanhHead(config.size("hidden_size"), labels, classifierDropout(config)),
    "token-classification": tokenHead,
  },
};

export const XLM_ROBERTA: Architecture<Bert> = {
  ...ROBERTA,
  name: "XLMRoberta",
  defaults: { ...BERT_DEFAULTS, pad_token_id: 1 },
};
