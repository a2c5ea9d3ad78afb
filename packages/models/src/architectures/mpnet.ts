import { Dropout, Embedding, type LayerNorm, Linear, Module } from "@nodegrad/layers";
import { Block, type BlockNames, repeated, throughBlocks } from "../blocks/block.js";
import { linearHead, tanhHead } from "../blocks/heads.js";
import { RelativeBias } from "../blocks/relative-bias.js";
import { paddingOf, positionsAfter, tokenTable } from "../blocks/tokens.js";
import type { Architecture, Tensors } from "../definition/architecture.js";
import type { Config } from "../definition/config.js";
import { BASE } from "../definition/tasks.js";
import { BERT, BERT_DEFAULTS, BERT_NAMES, bertNorm, bertSettings, robertaMaskedHead, withPooled } from "./bert.js";

const NAMES: BlockNames = {
  attention: {
    inputs: ["attention.attn.q", "attention.attn.k", "attention.attn.v"],
    output: "attention.attn.o",
    norm: "attention.LayerNorm",
  },
  feedForward: BERT_NAMES.feedForward,
};

/** transformers has these, whatever the config says. */
const PADDING = 1;
const BUCKETING = { buckets: 32, furthest: 128, isBidirectional: true };

class MPNet extends Module {
  "embeddings.word_embeddings": Embedding;
  "embeddings.position_embeddings": Embedding;
  "embeddings.LayerNorm": LayerNorm;
  dropout: Dropout;
  "encoder.layer": Block[];
  "encoder.relative_attention_bias": RelativeBias;
  "pooler.dense": Linear | undefined;

  constructor(config: Config, hasPooler: boolean) {
    super();
    const [settings, buckets] = [bertSettings(config), config.size("relative_attention_num_buckets")];
    if (buckets < BUCKETING.buckets) throw config.refusal("relative_attention_num_buckets");
    const { width, heads } = settings;
    this["embeddings.word_embeddings"] = tokenTable(config, width, PADDING);
    this["embeddings.position_embeddings"] = new Embedding(config.size("max_position_embeddings"), width, {
      paddingIndex: PADDING,
    });
    this["embeddings.LayerNorm"] = bertNorm(config);
    this.dropout = new Dropout(config.share("hidden_dropout_prob"));
    this["encoder.layer"] = repeated(config.depth("num_hidden_layers"), () => new Block(NAMES, settings));
    this["encoder.relative_attention_bias"] = new RelativeBias(buckets, heads, BUCKETING);
    this["pooler.dense"] = hasPooler ? new Linear(width, width) : undefined;
  }

  forward(inputs: Tensors): Tensors {
    const { input_ids, attention_mask } = inputs;
    const table = this["embeddings.position_embeddings"];
    const positions = table.forward(positionsAfter(PADDING, inputs, table.weight.shape[0]));
    const sum = this["embeddings.word_embeddings"].forward(input_ids).add(positions);
    const first = this.dropout.forward(this["embeddings.LayerNorm"].forward(sum));
    const masks = {
      keyIsPadding: paddingOf(attention_mask),
      scoreBias: this["encoder.relative_attention_bias"].between(input_ids),
    };
    return withPooled(throughBlocks(this["encoder.layer"], first, masks), this["pooler.dense"]);
  }
}

export const MPNET: Architecture<MPNet> = {
  name: "MPNet",
  prefix: "mpnet",
  defaults: { ...BERT_DEFAULTS, vocab_size: 30527, relative_attention_num_buckets: 32, pad_token_id: PADDING },
  otherInputs: ["position_ids"],
  ignored: BERT.ignored,
  base: (config, { task, has }) => new MPNet(config, task === BASE && has("pooler")),
  heads: {
    "fill-mask": (config, base) => robertaMaskedHead(config, base["embeddings.word_embeddings"]),
    "text-classification": (config, _, labels) =>
      tanhHead(config.size("hidden_size"), labels, config.share("hidden_dropout_prob")),
    "token-classification": (config, _, labels) =>
      linearHead(config.size("hidden_size"), labels, config.share("hidden_dropout_prob")),
  },
};
