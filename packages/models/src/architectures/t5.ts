import { Dropout, Embedding, Linear, Module, RMSNorm } from "@nodegrad/layers";
import type { Tensor } from "@nodegrad/tensor";
import { activationIn, Elementwise } from "../blocks/activations.js";
import { Block, type BlockInputs, type BlockNames, repeated, throughBlocks } from "../blocks/block.js";
import { lastWhere, linearHead, tanhHead, vocabularyLayer } from "../blocks/heads.js";
import { RelativeBias } from "../blocks/relative-bias.js";
import { paddingOf, shiftedRight } from "../blocks/tokens.js";
import type { Architecture, Purpose, Tensors } from "../definition/architecture.js";
import type { Config } from "../definition/config.js";
import { TEXT_PORTS, tokenPort } from "../definition/inputs.js";
import { BASE } from "../definition/tasks.js";

const MOST_DISTANCE = 2 ** 16;

function namesOf(isDecoder: boolean, isGated: boolean): BlockNames {
  const branch = (index: number, kind: string, inputs: readonly string[], output: string): BlockNames["attention"] => ({
    inputs: inputs.map((name) => `layer.${index}.${kind}.${name}`),
    output: `layer.${index}.${kind}.${output}`,
    norm: `layer.${index}.layer_norm`,
  });
  return {
    attention: branch(0, "SelfAttention", ["q", "k", "v"], "o"),
    cross: isDecoder ? branch(1, "EncDecAttention", ["q", "k", "v"], "o") : undefined,
    feedForward: branch(isDecoder ? 2 : 1, "DenseReluDense", isGated ? ["wi_0", "wi_1"] : ["wi"], "wo"),
  };
}

class Stack extends Module {
  embed_tokens: Embedding;
  block: Block[];
  "block.0.layer.0.SelfAttention.relative_attention_bias": RelativeBias;
  final_layer_norm: RMSNorm;
  dropout: Dropout;

  constructor(config: Config, table: Embedding, isDecoder: boolean) {
    super();
    const [width, heads, rate] = [config.size("d_model"), config.size("num_heads"), config.share("dropout_rate")];
    const projection = String(config.get("feed_forward_proj"));
    const isGated = config.flag("is_gated_act", projection.startsWith("gated-"));
    const named = projection === "gated-gelu" ? "gelu_new" : projection.replace(/^gated-/, "");
    const norm = (): RMSNorm => new RMSNorm(width, { epsilon: config.number("layer_norm_epsilon") });
    const [buckets, furthest] = [
      config.size("relative_attention_num_buckets"),
      config.size("relative_attention_max_distance"),
    ];
    if (furthest > MOST_DISTANCE || furthest <= buckets >> (isDecoder ? 1 : 2) || buckets < 4)
      throw config.refusal(buckets < 4 ? "relative_attention_num_buckets" : "relative_attention_max_distance");
    const depth = config.depth("num_layers");
    this.embed_tokens = table;
    this.block = repeated(
      isDecoder ? config.depth("num_decoder_layers", depth) : depth,
      () =>
        new Block(namesOf(isDecoder, isGated), {
          width,
          heads,
          headSize: config.size("d_kv"),
          inner: config.size("d_ff"),
          activation: activationIn(config, "dense_act_fn", named),
          isGated,
          scale: 1,
          masks: { causal: isDecoder },
          norm,
          normFirst: true,
          linear: (inputs, outputs) => new Linear(inputs, outputs, { bias: false }),
          dropouts: { weights: rate, attention: rate, inner: rate, feedForward: rate },
        }),
    );
    const bucketing = { buckets, furthest, isBidirectional: !isDecoder };
    this["block.0.layer.0.SelfAttention.relative_attention_bias"] = new RelativeBias(buckets, heads, bucketing);
    this.final_layer_norm = norm();
    this.dropout = new Dropout(rate);
  }

  forward(ids: Tensor, inputs: BlockInputs): Tensor {
    const shared = {
      ...inputs,
      scoreBias: this["block.0.layer.0.SelfAttention.relative_attention_bias"].between(ids, inputs.cache?.offsets),
    };
    const first = this.dropout.forward(this.embed_tokens.forward(ids));
    return this.dropout.forward(this.final_layer_norm.forward(throughBlocks(this.block, first, shared)));
  }
}

class T5 extends Module {
  shared: Embedding;
  encoder: Stack;
  decoder: Stack | undefined;
  readonly config: Config;
  /** The input that the decoder is to predict, where it is given no ids of its own. */
  private readonly target: string;

  constructor(config: Config, hasDecoder: boolean, target: string) {
    super();
    this.shared = new Embedding(config.size("vocab_size"), config.size("d_model"));
    this.encoder = new Stack(config, this.shared, false);
    this.decoder = hasDecoder ? new Stack(config, this.shared, true) : undefined;
    [this.config, this.target] = [config, target];
  }

  forward(inputs: Tensors, { cache }: Purpose = {}): Tensors {
    const memoryIsPadding = paddingOf(inputs.attention_mask);
    const memory = inputs.encoder_outputs ?? this.encoder.forward(inputs.input_ids, { keyIsPadding: memoryIsPadding });
    if (!this.decoder) return { last_hidden_state: memory };
    const ids = inputs.decoder_input_ids ?? shiftedRight(inputs[this.target], this.config);
    const keyIsPadding = paddingOf(inputs.decoder_attention_mask);
    return {
      last_hidden_state: this.decoder.forward(ids, { keyIsPadding, memory, memoryIsPadding, cache }),
      encoder_last_hidden_state: memory,
    };
  }
}

/** The first T5 scales what its tied output layer reads. Flan-T5 has a layer of its own, and does not. */
function outputScale(config: Config): number {
  return config.flag("scale_decoder_outputs", config.flag("tie_word_embeddings")) ? config.size("d_model") ** -0.5 : 1;
}

export const T_5: Architecture<T5> = {
  name: "T5",
  className: (task, { decoder }) => (task === BASE && !decoder ? "T5EncoderModel" : undefined),
  prefix: "transformer",
  defaults: {
    vocab_size: 32128,
    d_model: 512,
    d_kv: 64,
    d_ff: 2048,
    num_layers: 6,
    num_heads: 8,
    relative_attention_num_buckets: 32,
    relative_attention_max_distance: 128,
    dropout_rate: 0.1,
    layer_norm_epsilon: 1e-6,
    feed_forward_proj: "relu",
    pad_token_id: 0,
    eos_token_id: 1,
    classifier_dropout: 0,
    tie_word_embeddings: true,
  },
  aliases: {
    hidden_size: "d_model",
    num_attention_heads: "num_heads",
    num_hidden_layers: "num_layers",
    head_dim: "d_kv",
  },
  inputs: (_, { decoder }, task) =>
    decoder && task !== "text-classification" ? [...TEXT_PORTS, tokenPort("decoder_input_ids")] : TEXT_PORTS,
  otherInputs: ["decoder_input_ids", "decoder_attention_mask"],
  // There, the encoder and the decoder each have a layer of their own around this table.
  reshaped: /(^|\.)shared\./,
  ignored: /EncDecAttention\.relative_attention_bias/,
  base: (config, { task, has }) =>
    new T5(
      config,
      task === BASE ? has("decoder") : task !== "token-classification",
      task === "text-classification" ? "input_ids" : "labels",
    ),
  heads: {
    "text2text-generation": (config, { shared }) => {
      const scale = outputScale(config);
      return {
        prefix: "",
        layers: { scale: new Elementwise((x) => x.mul(scale)), lm_head: vocabularyLayer(config, shared) },
      };
    },
    "text-classification": (config, _, labels) => ({
      ...tanhHead(config.size("d_model"), labels, config.share("classifier_dropout"), "classification_head"),
      firstTokenOnly: false,
      features: ({ last_hidden_state }, { input_ids }) =>
        lastWhere(last_hidden_state, input_ids.equal(config.token("eos_token_id") ?? 1)),
    }),
    "token-classification": (config, _, labels) =>
      linearHead(config.size("d_model"), labels, config.share("classifier_dropout")),
  },
  // To most readers an untied output layer is an unscaled one, so the scale goes into its weight.
  saving(fields, tensors, { config }) {
    const [weight, scale] = [tensors.get("lm_head.weight"), outputScale(config)];
    if (weight && scale !== 1) tensors.set("lm_head.weight", weight.mul(scale));
    if (weight) fields.scale_decoder_outputs = false;
  },
};
