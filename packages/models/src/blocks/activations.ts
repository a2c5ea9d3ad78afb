import { gelu, hardSwish, leakyRelu, Module, mish, relu6, silu } from "@nodegrad/layers";
import type { Tensor } from "@nodegrad/tensor";
import type { Config } from "../definition/config.js";

export type Activation = (x: Tensor) => Tensor;

const exactGelu: Activation = (x) => gelu(x);
const tanhGelu: Activation = (x) => gelu(x, { approximate: "tanh" });

/** By transformers' names. */
export const ACTIVATIONS: Readonly<Record<string, Activation>> = {
  gelu: exactGelu,
  gelu_python: exactGelu,
  gelu_10: (x) => gelu(x).clamp(-10, 10),
  gelu_new: tanhGelu,
  gelu_fast: tanhGelu,
  gelu_accurate: tanhGelu,
  gelu_pytorch_tanh: tanhGelu,
  gelu_python_tanh: tanhGelu,
  quick_gelu: (x) => x.mul(x.mul(1.702).sigmoid()),
  hardswish: hardSwish,
  leaky_relu: (x) => leakyRelu(x),
  linear: (x) => x,
  mish,
  relu: (x) => x.relu(),
  relu2: (x) => x.relu().square(),
  relu6,
  sigmoid: (x) => x.sigmoid(),
  silu,
  swish: silu,
  tanh: (x) => x.tanh(),
};

export function activationIn(config: Config, field: string, otherwise?: string): Activation {
  return ACTIVATIONS[config.choice(field, Object.keys(ACTIVATIONS), otherwise)];
}

/** A function without parameters, as a layer. */
export class Elementwise extends Module {
  readonly apply: Activation;

  constructor(apply: Activation) {
    super();
    this.apply = apply;
  }

  forward(x: Tensor): Tensor {
    return this.apply(x);
  }
}
