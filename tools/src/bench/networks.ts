// Networks as plain data, which ../../python/peer_networks.py builds in PyTorch too.
import {
  AdaptiveAvgPool2d,
  AvgPool2d,
  BatchNorm2d,
  Conv2d,
  ConvTranspose2d,
  concat,
  Dropout,
  Embedding,
  Flatten,
  GELU,
  GRU,
  GroupNorm,
  HardSwish,
  type Layer,
  LayerNorm,
  Linear,
  LSTM,
  MaxPool2d,
  Module,
  ReLU,
  ReLU6,
  Sequential,
  SiLU,
  type Tensor,
  TransformerBlock,
} from "nodegrad";

export type Activation = "relu" | "relu6" | "gelu" | "silu" | "hardSwish";

export type Part =
  | readonly [kind: Activation | "globalPool" | "flatten"]
  | readonly [kind: "linear" | "embedding" | "upsample", inputs: number, outputs: number]
  | readonly [
      kind: "conv",
      inputs: number,
      outputs: number,
      kernel: number,
      stride: number,
      groups: number,
      bias: boolean,
    ]
  | readonly [kind: "batchNorm" | "layerNorm", features: number]
  | readonly [kind: "groupNorm", groups: number, channels: number]
  | readonly [kind: "maxPool" | "avgPool", kernel: number, stride: number, padding: number]
  | readonly [kind: "dropout", probability: number]
  | readonly [kind: "lstm" | "gru", inputs: number, size: number, layers: number]
  | readonly [kind: "block", width: number, heads: number, dropout: number, causal: boolean]
  | readonly [kind: "add" | "join", left: readonly Part[], right: readonly Part[]];

/** Adds the results of two branches, or joins their channels. */
class Branches extends Module {
  kind: "add" | "join";
  left: Layer;
  right: Layer;

  constructor(kind: "add" | "join", left: readonly Part[], right: readonly Part[]) {
    super();
    this.kind = kind;
    this.left = networkOf(left);
    this.right = networkOf(right);
  }

  forward(x: Tensor): Tensor {
    const [left, right] = [this.left.forward(x), this.right.forward(x)];
    return this.kind === "add" ? left.add(right) : concat([left, right], 1);
  }
}

class Recurrent extends Module {
  stack: LSTM | GRU;

  constructor(stack: LSTM | GRU) {
    super();
    this.stack = stack;
  }

  forward(x: Tensor): Tensor {
    return this.stack.forward(x).output;
  }
}

const ACTIVATIONS = { relu: ReLU, relu6: ReLU6, gelu: GELU, silu: SiLU, hardSwish: HardSwish };

function layerOf(part: Part): Layer {
  switch (part[0]) {
    case "globalPool":
      return new AdaptiveAvgPool2d(1);
    case "flatten":
      return new Flatten();
    case "linear":
      return new Linear(part[1], part[2]);
    case "embedding":
      return new Embedding(part[1], part[2]);
    case "upsample":
      return new ConvTranspose2d(part[1], part[2], 2, { stride: 2 });
    case "conv": {
      const [, inputs, outputs, kernel, stride, groups, bias] = part;
      return new Conv2d(inputs, outputs, kernel, { stride, padding: kernel >> 1, groups, bias });
    }
    case "batchNorm":
      return new BatchNorm2d(part[1]);
    case "layerNorm":
      return new LayerNorm(part[1]);
    case "groupNorm":
      return new GroupNorm(part[1], part[2]);
    case "maxPool":
    case "avgPool":
      return new (part[0] === "maxPool" ? MaxPool2d : AvgPool2d)(part[1], { stride: part[2], padding: part[3] });
    case "dropout":
      return new Dropout(part[1]);
    case "lstm":
    case "gru":
      return new Recurrent(new (part[0] === "lstm" ? LSTM : GRU)(part[1], part[2], { layers: part[3] }));
    case "block": {
      const [, width, heads, dropout, causal] = part;
      return new TransformerBlock(width, heads, {
        feedForward: 4 * width,
        dropout,
        causal,
        activation: "gelu",
        normFirst: true,
      });
    }
    case "add":
    case "join":
      return new Branches(...part);
    default:
      return new ACTIVATIONS[part[0]]();
  }
}

export function networkOf(parts: readonly Part[]): Sequential {
  return new Sequential(...parts.map(layerOf));
}
