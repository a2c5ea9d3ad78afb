import { Conv2d, DropPath, type Layer, LayerNorm, Linear, Module } from "@nodegrad/layers";
import { constantParameter } from "@nodegrad/layers/internal";
import type { Tensor } from "@nodegrad/tensor";
import { type Activation, activationIn } from "../blocks/activations.js";
import { repeated } from "../blocks/block.js";
import { pooled } from "../blocks/heads.js";
import type { Architecture, Tensors } from "../definition/architecture.js";
import type { Config } from "../definition/config.js";
import { imagePort } from "../definition/inputs.js";
import { stagesIn } from "./resnet.js";

const [CHANNELS_LAST, CHANNELS_FIRST] = [
  [0, 2, 3, 1],
  [0, 3, 1, 2],
];
/** `layer_norm_eps` is for the last norm alone. */
const INNER_NORM = { epsilon: 1e-6 };

/** Over the channels of each pixel. */
class ChannelNorm extends LayerNorm {
  override forward(x: Tensor): Tensor {
    return super.forward(x.permute(CHANNELS_LAST)).permute(CHANNELS_FIRST);
  }
}

class Residual extends Module {
  layer_scale_parameter: Tensor | undefined;
  dwconv: Conv2d;
  layernorm: LayerNorm;
  pwconv1: Linear;
  pwconv2: Linear;
  dropPath: DropPath;
  private readonly activation: Activation;

  constructor(config: Config, width: number, dropRate: number) {
    super();
    this.layer_scale_parameter =
      config.number("layer_scale_init_value") > 0 ? constantParameter([width], 1) : undefined;
    this.dwconv = new Conv2d(width, width, 7, { padding: 3, groups: width });
    this.layernorm = new LayerNorm(width, INNER_NORM);
    this.pwconv1 = new Linear(width, 4 * width);
    this.pwconv2 = new Linear(4 * width, width);
    this.dropPath = new DropPath(dropRate);
    this.activation = activationIn(config, "hidden_act");
  }

  forward(x: Tensor): Tensor {
    const normed = this.layernorm.forward(this.dwconv.forward(x).permute(CHANNELS_LAST));
    const [branch, scale] = [
      this.pwconv2.forward(this.activation(this.pwconv1.forward(normed))),
      this.layer_scale_parameter,
    ];
    return x.add(this.dropPath.forward(scale ? branch.mul(scale) : branch).permute(CHANNELS_FIRST));
  }
}

class ConvNext extends Module {
  "embeddings.patch_embeddings": Conv2d;
  "embeddings.layernorm": ChannelNorm;
  "encoder.stages": { downsampling_layer: Layer[]; layers: Layer[] }[];
  layernorm: LayerNorm;

  constructor(config: Config) {
    super();
    const [[widths, depths], patch] = [stagesIn(config), config.sides("patch_size")];
    if (config.size("num_stages") !== widths.length)
      throw config.invalid("num_stages", "the length of its hidden_sizes");
    // The rate rises evenly from the first layer to the last.
    const rise = config.share("drop_path_rate") / Math.max(depths.reduce((a, b) => a + b) - 1, 1);
    let layer = 0;
    this["embeddings.patch_embeddings"] = new Conv2d(config.size("num_channels"), widths[0], patch, { stride: patch });
    this["embeddings.layernorm"] = new ChannelNorm(widths[0], INNER_NORM);
    this["encoder.stages"] = widths.map((width, stage) => ({
      downsampling_layer:
        stage === 0
          ? []
          : [new ChannelNorm(widths[stage - 1], INNER_NORM), new Conv2d(widths[stage - 1], width, 2, { stride: 2 })],
      layers: repeated(depths[stage], () => new Residual(config, width, Math.min(rise * layer++, 1))),
    }));
    this.layernorm = new LayerNorm(widths[widths.length - 1], { epsilon: config.number("layer_norm_eps") });
  }

  forward({ pixel_values }: Tensors): Tensors {
    const stem = this["embeddings.patch_embeddings"];
    const first = this["embeddings.layernorm"].forward(stem.forward(pixel_values.cast(stem.weight.dtype)));
    const last_hidden_state = this["encoder.stages"]
      .flatMap(({ downsampling_layer, layers }) => [...downsampling_layer, ...layers])
      .reduce((x, layer) => layer.forward(x), first);
    return { last_hidden_state, pooler_output: this.layernorm.forward(last_hidden_state.mean([2, 3])) };
  }
}

export const CONVNEXT: Architecture<ConvNext> = {
  name: "ConvNext",
  prefix: "convnext",
  defaults: {
    num_channels: 3,
    patch_size: 4,
    num_stages: 4,
    hidden_sizes: [96, 192, 384, 768],
    depths: [3, 3, 9, 3],
    hidden_act: "gelu",
    layer_norm_eps: 1e-12,
    layer_scale_init_value: 1e-6,
    drop_path_rate: 0,
  },
  inputs: (config) => [imagePort(config.size("num_channels"), ["height", "width"])],
  base: (config) => new ConvNext(config),
  imageFeatures: pooled,
  heads: {
    "image-classification": (config, _, labels) => ({
      layers: { classifier: new Linear(config.sizes("hidden_sizes").at(-1) as number, labels) },
      features: pooled,
    }),
  },
};
