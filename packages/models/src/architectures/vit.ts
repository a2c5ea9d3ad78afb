// ViT, and DINOv2, which scales each branch and may gate its feed-forward layers.
import { DropPath, type LayerNorm, Linear, Module } from "@nodegrad/layers";
import { constantParameter } from "@nodegrad/layers/internal";
import { concat, type Tensor } from "@nodegrad/tensor";
import { ACTIVATIONS, type Activation, activationIn } from "../blocks/activations.js";
import { Block, type BlockNames, type BlockSettings, repeated, throughBlocks } from "../blocks/block.js";
import { firstToken, OF_FIRST_TOKEN } from "../blocks/heads.js";
import { PatchEmbeddings } from "../blocks/patches.js";
import type { Architecture, Purpose, Tensors } from "../definition/architecture.js";
import type { Config, Json } from "../definition/config.js";
import { imagePort } from "../definition/inputs.js";
import { BASE } from "../definition/tasks.js";
import { bertNorm, bertSettings, withPooled } from "./bert.js";

const DEFAULTS: Json = {
  hidden_size: 768,
  num_hidden_layers: 12,
  num_attention_heads: 12,
  hidden_act: "gelu",
  hidden_dropout_prob: 0,
  attention_probs_dropout_prob: 0,
  image_size: 224,
  num_channels: 3,
  qkv_bias: true,
};

const PROJECTIONS = ["query", "key", "value"].map((name) => `attention.attention.${name}`);
const ATTENTION = { inputs: PROJECTIONS, output: "attention.output.dense" };
const RENAMINGS = [...PROJECTIONS, ATTENTION.output].map((name, at) => [name, `attention.${"qkvo"[at]}_proj`] as const);

function settingsOf(config: Config, inner: number): BlockSettings {
  const settings = bertSettings(config, inner);
  return {
    ...settings,
    headSize: config.size("head_dim", settings.width / settings.heads),
    normFirst: true,
    linear: (inputs, outputs, name) =>
      new Linear(inputs, outputs, { bias: config.flag("qkv_bias") || !PROJECTIONS.includes(name) }),
  };
}

class VisionTransformer extends Module {
  embeddings: PatchEmbeddings;
  "encoder.layer": Block[];
  layernorm: LayerNorm;

  constructor(config: Config, names: BlockNames, settings: BlockSettings, hasMaskToken: boolean) {
    super();
    this.embeddings = new PatchEmbeddings(config, hasMaskToken);
    this["encoder.layer"] = repeated(config.depth("num_hidden_layers"), () => new Block(names, settings));
    this.layernorm = bertNorm(config);
  }

  protected statesOf({ pixel_values }: Tensors, firstTokenOnly = false): Tensor {
    return this.layernorm.forward(
      throughBlocks(this["encoder.layer"], this.embeddings.forward(pixel_values), { firstTokenOnly }),
    );
  }
}

class ViT extends VisionTransformer {
  "pooler.dense": Linear | undefined;
  private readonly poolerActivation: Activation;

  constructor(config: Config, hasPooler: boolean) {
    const names = {
      attention: { ...ATTENTION, norm: "layernorm_before" },
      feedForward: { inputs: ["intermediate.dense"], output: "output.dense", norm: "layernorm_after" },
    };
    super(config, names, settingsOf(config, config.size("intermediate_size")), false);
    const width = config.size("hidden_size");
    this["pooler.dense"] = hasPooler ? new Linear(width, config.size("pooler_output_size", width)) : undefined;
    this.poolerActivation = activationIn(config, "pooler_act", "tanh");
  }

  forward(inputs: Tensors, { firstTokenOnly }: Purpose = {}): Tensors {
    return withPooled(this.statesOf(inputs, firstTokenOnly), this["pooler.dense"], this.poolerActivation);
  }
}

class LayerScale extends Module {
  lambda1: Tensor;
  dropPath: DropPath;

  constructor(config: Config) {
    super();
    this.lambda1 = constantParameter([config.size("hidden_size")], 1);
    this.dropPath = new DropPath(config.share("drop_path_rate", 0));
  }

  forward(x: Tensor): Tensor {
    return this.dropPath.forward(x.mul(this.lambda1));
  }
}

class Dinov2 extends VisionTransformer {
  constructor(config: Config) {
    const [isGated, plain] = [
      config.flag("use_swiglu_ffn"),
      Math.floor(config.size("hidden_size") * config.number("mlp_ratio")),
    ];
    const [input, output] = isGated ? ["mlp.weights_in", "mlp.weights_out"] : ["mlp.fc1", "mlp.fc2"];
    const names = {
      attention: { ...ATTENTION, norm: "norm1", after: "layer_scale1" },
      feedForward: { inputs: [input], output, norm: "norm2", after: "layer_scale2" },
    };
    const usual = settingsOf(config, isGated ? 8 * Math.ceil(Math.floor((plain * 2) / 3) / 8) : plain);
    const settings = {
      ...usual,
      isGated,
      activation: isGated ? ACTIVATIONS.silu : usual.activation,
      after: () => new LayerScale(config),
      dropouts: { weights: usual.dropouts.weights },
    };
    super(config, names, settings, config.flag("use_mask_token", true));
  }

  forward(inputs: Tensors): Tensors {
    const outputs = { last_hidden_state: this.statesOf(inputs) };
    return { ...outputs, pooler_output: firstToken(outputs) };
  }
}

export const VIT: Architecture<ViT> = {
  name: "ViT",
  prefix: "vit",
  defaults: { ...DEFAULTS, intermediate_size: 3072, layer_norm_eps: 1e-12, patch_size: 16 },
  inputs: (config) => [imagePort(config.size("num_channels"), config.sides("image_size"))],
  ignored: /^pooler\.|\.mask_token$/,
  renamings: [
    ["encoder.layer", "layers"],
    ...RENAMINGS,
    ["intermediate.dense", "mlp.fc1"],
    ["output.dense", "mlp.fc2"],
  ],
  base: (config, { task, has }) => new ViT(config, task === BASE && has("pooler")),
  imageFeatures: firstToken,
  heads: {
    "image-classification": (config, _, labels) => ({
      layers: { classifier: new Linear(config.size("hidden_size"), labels) },
      ...OF_FIRST_TOKEN,
    }),
  },
};

function firstAndMean({ last_hidden_state, pooler_output }: Tensors): Tensor {
  return concat([pooler_output, last_hidden_state.range(1, { start: 1 }).mean(1)], 1);
}

/** The checkpoints are for 518 pixels, and their processors give 224. */
const USUAL_SIDE = 224;

export const DINOV_2: Architecture<Dinov2> = {
  name: "Dinov2",
  prefix: "dinov2",
  defaults: { ...DEFAULTS, mlp_ratio: 4, layer_norm_eps: 1e-6, patch_size: 14 },
  inputs: (config) => [
    imagePort(
      config.size("num_channels"),
      config.sides("image_size").map((side) => Math.min(side, USUAL_SIDE)),
    ),
  ],
  renamings: [...RENAMINGS, ["mlp.weights_out", "mlp.down_proj"]],
  reshaped: /\.weights_in\./,
  base: (config) => new Dinov2(config),
  imageFeatures: firstAndMean,
  heads: {
    "image-classification": (config, _, labels) => ({
      layers: { classifier: new Linear(2 * config.size("hidden_size"), labels) },
      features: firstAndMean,
    }),
  },
};
