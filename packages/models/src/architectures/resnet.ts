import { BatchNorm2d, Conv2d, Linear, Module } from "@nodegrad/layers";
import { maxPool2d, type Tensor } from "@nodegrad/tensor";
import { ACTIVATIONS, type Activation, activationIn } from "../blocks/activations.js";
import { repeated } from "../blocks/block.js";
import { pooled } from "../blocks/heads.js";
import type { Architecture, Tensors } from "../definition/architecture.js";
import type { Config } from "../definition/config.js";
import { imagePort } from "../definition/inputs.js";

class NormedConvolution extends Module {
  convolution: Conv2d;
  normalization: BatchNorm2d;

  constructor(inputs: number, outputs: number, size: number, stride = 1) {
    super();
    this.convolution = new Conv2d(inputs, outputs, size, { stride, padding: size >> 1, bias: false });
    this.normalization = new BatchNorm2d(outputs);
  }

  forward(x: Tensor): Tensor {
    return this.normalization.forward(this.convolution.forward(x));
  }
}

/** `hidden_act` follows the sum. Inside the branch, transformers always has ReLU. */
class Residual extends Module {
  shortcut: NormedConvolution | undefined;
  layer: NormedConvolution[];
  private readonly activation: Activation;

  constructor(config: Config, inputs: number, outputs: number, stride: number) {
    super();
    const [narrow, strides] = [outputs >> 2, config.flag("downsample_in_bottleneck") ? [stride, 1] : [1, stride]];
    this.shortcut = inputs !== outputs || stride !== 1 ? new NormedConvolution(inputs, outputs, 1, stride) : undefined;
    this.layer =
      config.choice("layer_type", ["basic", "bottleneck"]) === "basic"
        ? [new NormedConvolution(inputs, outputs, 3, stride), new NormedConvolution(outputs, outputs, 3)]
        : [
            new NormedConvolution(inputs, narrow, 1, strides[0]),
            new NormedConvolution(narrow, narrow, 3, strides[1]),
            new NormedConvolution(narrow, outputs, 1),
          ];
    this.activation = activationIn(config, "hidden_act");
  }

  forward(x: Tensor): Tensor {
    const branch = this.layer.reduce((y, layer, at) => layer.forward(at > 0 ? ACTIVATIONS.relu(y) : y), x);
    return this.activation(branch.add(this.shortcut?.forward(x) ?? x));
  }
}

const MOST_DEPTH = 200;

/** The channels and the number of layers of each stage. */
export function stagesIn(config: Config): [widths: number[], depths: number[]] {
  const [widths, depths] = [config.sizes("hidden_sizes"), config.sizes("depths", MOST_DEPTH)];
  if (depths.length !== widths.length) throw config.invalid("depths", "as long as its hidden_sizes");
  return [widths, depths];
}

class ResNet extends Module {
  "embedder.embedder": NormedConvolution;
  "encoder.stages": { layers: Residual[] }[];
  private readonly activation: Activation;

  constructor(config: Config) {
    super();
    const [[widths, depths], first] = [stagesIn(config), config.size("embedding_size")];
    this["embedder.embedder"] = new NormedConvolution(config.size("num_channels"), first, 7, 2);
    this["encoder.stages"] = widths.map((width, stage) => {
      const stride = stage > 0 || config.flag("downsample_in_first_stage") ? 2 : 1;
      const layerAt = (at: number): Residual =>
        at > 0
          ? new Residual(config, width, width, 1)
          : new Residual(config, widths[stage - 1] ?? first, width, stride);
      return { layers: repeated(depths[stage], layerAt) };
    });
    this.activation = activationIn(config, "hidden_act");
  }

  forward({ pixel_values }: Tensors): Tensors {
    const stem = this["embedder.embedder"];
    const first = this.activation(stem.forward(pixel_values.cast(stem.convolution.weight.dtype)));
    const last_hidden_state = this["encoder.stages"]
      .flatMap(({ layers }) => layers)
      .reduce((x, layer) => layer.forward(x), maxPool2d(first, 3, { stride: 2, padding: 1 }));
    return { last_hidden_state, pooler_output: last_hidden_state.mean([2, 3], { keepDims: true }) };
  }
}

export const RESNET: Architecture<ResNet> = {
  name: "ResNet",
  prefix: "resnet",
  defaults: {
    num_channels: 3,
    embedding_size: 64,
    hidden_sizes: [256, 512, 1024, 2048],
    depths: [3, 4, 6, 3],
    layer_type: "bottleneck",
    hidden_act: "relu",
  },
  inputs: (config) => [imagePort(config.size("num_channels"), ["height", "width"])],
  base: (config) => new ResNet(config),
  imageFeatures: pooled,
  heads: {
    "image-classification": (config, _, labels) => ({
      layers: { "classifier.1": new Linear(config.sizes("hidden_sizes").at(-1) as number, labels) },
      features: pooled,
    }),
  },
};
