// The decoder that Llama, Qwen and Gemma have in common.
import {
  Dropout,
  type Embedding,
  GatedFeedForward,
  GroupedQueryAttention,
  type GroupedQueryAttentionInputs,
  type GroupedQueryAttentionOptions,
  type Layer,
  Linear,
  Module,
} from "@nodegrad/layers";
import type { Tensor } from "@nodegrad/tensor";
import type { Architecture, Purpose, Tensors } from "../definition/architecture.js";
import type { Config } from "../definition/config.js";
import type { Activation } from "./activations.js";
import { lastTokenHead, tokenDropout, vocabularyLayer } from "./heads.js";
import type { LayerType } from "./rotary.js";
import { decoderInputs, tokenTable } from "./tokens.js";

export interface DecoderSettings {
  readonly types: readonly LayerType[];
  readonly activation: Activation;
  readonly hasFeedForwardBias?: boolean;
  /** Whether each branch's result is normalized too, as Gemma's are. */
  readonly normsResults?: boolean;
  /** Multiplies the tokens' vectors. */
  readonly embeddingScale?: number;
  norm(features: number): Layer;
  attention(type: LayerType, headSize: number): GroupedQueryAttentionOptions;
}

class DecoderLayer extends Module {
  input_layernorm: Layer;
  self_attn: GroupedQueryAttention;
  post_attention_layernorm: Layer;
  pre_feedforward_layernorm: Layer | undefined;
  mlp: GatedFeedForward;
  post_feedforward_layernorm: Layer | undefined;

  constructor(config: Config, type: LayerType, settings: DecoderSettings) {
    super();
    const { activation, hasFeedForwardBias: bias, normsResults, norm, attention } = settings;
    const [width, heads] = [config.size("hidden_size"), config.size("num_attention_heads")];
    const headSize = config.size("head_dim", Math.floor(width / heads));
    this.input_layernorm = norm(width);
    this.self_attn = new GroupedQueryAttention(width, heads, {
      groups: config.divisor("num_key_value_heads", heads, heads),
      headSize,
      dropout: config.share("attention_dropout", 0),
      causal: true,
      ...attention(type, headSize),
    });
    this.post_attention_layernorm = norm(width);
    this.pre_feedforward_layernorm = normsResults ? norm(width) : undefined;
    this.mlp = new GatedFeedForward(width, config.size("intermediate_size"), { activation, bias });
    this.post_feedforward_layernorm = normsResults ? norm(width) : undefined;
  }

  forward(x: Tensor, inputs: GroupedQueryAttentionInputs): Tensor {
    const {
      post_attention_layernorm: middle,
      pre_feedforward_layernorm: before,
      post_feedforward_layernorm: after,
    } = this;
    const attended = this.self_attn.forward(this.input_layernorm.forward(x), inputs);
    const sum = x.add(after ? middle.forward(attended) : attended);
    const result = this.mlp.forward((before ?? middle).forward(sum));
    return sum.add(after?.forward(result) ?? result);
  }
}

export class Decoder extends Module {
  embed_tokens: Embedding;
  layers: DecoderLayer[];
  norm: Layer;
  readonly embeddingScale: number;

  constructor(config: Config, settings: DecoderSettings) {
    super();
    const width = config.size("hidden_size");
    this.embed_tokens = tokenTable(config, width);
    this.layers = settings.types.map((type) => new DecoderLayer(config, type, settings));
    this.norm = settings.norm(width);
    this.embeddingScale = settings.embeddingScale ?? 1;
  }

  forward(inputs: Tensors, { cache }: Purpose = {}): Tensors {
    const [vectors, shared] = [this.embed_tokens.forward(inputs.input_ids), { ...decoderInputs(inputs), cache }];
    const first = this.embeddingScale === 1 ? vectors : vectors.mul(this.embeddingScale);
    return { last_hidden_state: this.norm.forward(this.layers.reduce((x, layer) => layer.forward(x, shared), first)) };
  }
}

export const DECODER: Omit<Architecture<Decoder>, "name" | "base"> = {
  prefix: "model",
  otherInputs: ["position_ids"],
  ignored: /\.inv_freq$/,
  heads: {
    "text-generation": (config, { embed_tokens }) => ({ layers: { lm_head: vocabularyLayer(config, embed_tokens) } }),
    "text-classification": (config, _, labels) => lastTokenHead(config, config.size("hidden_size"), labels),
    "token-classification": (config, _, labels) => {
      const score = new Linear(config.size("hidden_size"), labels, {
        bias: config.flag("token_classification_bias", true),
      });
      return { layers: { dropout: new Dropout(tokenDropout(config)), score } };
    },
  },
};
