import { Dropout, Embedding, LayerNorm, Module } from "@nodegrad/layers";
import { adaptable, adapterOf, LORA, type LoraHost, uniformParameter } from "@nodegrad/layers/internal";
import type { Tensor } from "@nodegrad/tensor";
import { activationIn } from "../blocks/activations.js";
import { Block, type BlockNames, repeated, throughBlocks } from "../blocks/block.js";
import { lastTokenHead, linearHead, tokenDropout, vocabularyLayer } from "../blocks/heads.js";
import { checkLength, decoderInputs } from "../blocks/tokens.js";
import type { Architecture, Purpose, Tensors } from "../definition/architecture.js";
import type { Config } from "../definition/config.js";

const NAMES: BlockNames = {
  attention: { inputs: ["attn.c_attn"], output: "attn.c_proj", norm: "ln_1" },
  feedForward: { inputs: ["mlp.c_fc"], output: "mlp.c_proj", norm: "ln_2" },
};

/** A linear layer whose weight is [in, out], which transformers calls `Conv1D`. */
class TransposedLinear extends Module {
  weight: Tensor;
  bias: Tensor;

  constructor(inputs: number, outputs: number) {
    super();
    this.weight = uniformParameter([inputs, outputs], inputs);
    this.bias = uniformParameter([outputs], inputs);
  }

  forward(x: Tensor): Tensor {
    const [y, adapter] = [x.matmul(this.weight).add(this.bias), adapterOf(this)];
    return adapter ? y.add(adapter.forward(x)) : y;
  }

  [LORA](): LoraHost {
    return adaptable(this, { weight: "transposed" });
  }
}

class GPT2 extends Module {
  wte: Embedding;
  wpe: Embedding;
  dropout: Dropout;
  h: Block[];
  ln_f: LayerNorm;

  constructor(config: Config) {
    super();
    const [width, dropout] = [config.size("n_embd"), config.share("resid_pdrop")];
    const heads = config.divisor("n_head", width);
    const norm = (): LayerNorm => new LayerNorm(width, { epsilon: config.number("layer_norm_epsilon") });
    const scale = config.flag("scale_attn_weights", true) ? (width / heads) ** -0.5 : 1;
    this.wte = new Embedding(config.size("vocab_size"), width);
    this.wpe = new Embedding(config.size("n_positions"), width);
    this.dropout = new Dropout(config.share("embd_pdrop"));
    this.h = repeated(
      config.depth("n_layer"),
      (layer) =>
        new Block(NAMES, {
          width,
          heads,
          inner: config.size("n_inner", 4 * width),
          activation: activationIn(config, "activation_function"),
          scale: config.flag("scale_attn_by_inverse_layer_idx") ? scale / (layer + 1) : scale,
          masks: { causal: true },
          norm,
          normFirst: true,
          linear: (inputs, outputs) => new TransposedLinear(inputs, outputs),
          dropouts: { weights: config.share("attn_pdrop"), attention: dropout, feedForward: dropout },
        }),
    );
    this.ln_f = norm();
  }

  forward(inputs: Tensors, { cache }: Purpose = {}): Tensors {
    const { input_ids, token_type_ids, position_ids } = inputs;
    if (!position_ids) checkLength(input_ids, this.wpe.weight.shape[0]);
    const { positions, ...masks } = decoderInputs(inputs);
    const sum = this.wte.forward(input_ids).add(this.wpe.forward(positions));
    const first = this.dropout.forward(token_type_ids ? sum.add(this.wte.forward(token_type_ids)) : sum);
    return { last_hidden_state: this.ln_f.forward(throughBlocks(this.h, first, { ...masks, cache })) };
  }
}

export const GPT_2: Architecture<GPT2> = {
  name: "GPT2",
  className: (task) => (task === "text-generation" ? "GPT2LMHeadModel" : undefined),
  prefix: "transformer",
  defaults: {
    vocab_size: 50257,
    n_positions: 1024,
    n_embd: 768,
    n_layer: 12,
    n_head: 12,
    activation_function: "gelu_new",
    resid_pdrop: 0.1,
    embd_pdrop: 0.1,
    attn_pdrop: 0.1,
    layer_norm_epsilon: 1e-5,
    tie_word_embeddings: true,
  },
  aliases: {
    hidden_size: "n_embd",
    max_position_embeddings: "n_positions",
    num_attention_heads: "n_head",
    num_hidden_layers: "n_layer",
  },
  otherInputs: ["position_ids"],
  ignored: /\.attn\.(masked_)?bias$/,
  base: (config) => new GPT2(config),
  heads: {
    "text-generation": (config, { wte }) => ({ layers: { lm_head: vocabularyLayer(config, wte) } }),
    "text-classification": (config, _, labels) => lastTokenHead(config, config.size("n_embd"), labels),
    "token-classification": (config, _, labels) => linearHead(config.size("n_embd"), labels, tokenDropout(config)),
  },
};
