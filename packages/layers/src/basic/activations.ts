import { checkOptions, invalidArgument } from "@nodegrad/base/internal";
import type { Tensor } from "@nodegrad/tensor";
import { apply, viewOf } from "@nodegrad/tensor/internal";
import { finiteNumber, positiveNumber } from "../arguments.js";
import { Module } from "../module/module.js";

export interface GeluOptions {
  /** "tanh" is the approximation that GPT-2 uses. Default "none". */
  readonly approximate?: "none" | "tanh";
}

function approximationOf(where: string, options: GeluOptions): "none" | "tanh" {
  checkOptions(where, options, ["approximate"]);
  const { approximate = "none" } = options;
  if (approximate === "none" || approximate === "tanh") return approximate;
  throw invalidArgument(where, "approximate", '"none" or "tanh"', approximate);
}

/**
 * x Φ(x), where Φ is the standard normal distribution function.
 *
 * @example gelu(x, { approximate: "tanh" })
 */
export function gelu(x: Tensor, options: GeluOptions = {}): Tensor {
  viewOf(x, "gelu");
  return apply(approximationOf("gelu", options) === "tanh" ? "tanhGelu" : "gelu", [x]);
}

/** x σ(x), also called swish. */
export function silu(x: Tensor): Tensor {
  return apply("silu", [x]);
}

/** x above 0, and negativeSlope × x elsewhere. */
export function leakyRelu(x: Tensor, negativeSlope = 0.01): Tensor {
  return apply("leakyRelu", [x], finiteNumber("leakyRelu", "the negative slope", negativeSlope));
}

/** x above 0, and α (eˣ - 1) elsewhere. */
export function elu(x: Tensor, alpha = 1): Tensor {
  return apply("elu", [x], finiteNumber("elu", "alpha", alpha));
}

/** log(1 + exp(βx)) / β. It cannot overflow, so it has no `threshold` as PyTorch's does. */
export function softplus(x: Tensor, beta = 1): Tensor {
  return apply("softplus", [x], positiveNumber("softplus", "beta", beta));
}

/** log σ(x) */
export function logSigmoid(x: Tensor): Tensor {
  return apply("logSigmoid", [x]);
}

/** min(max(x, 0), 6) */
export function relu6(x: Tensor): Tensor {
  return apply("relu6", [x]);
}

/** relu6(x + 3) / 6 */
export function hardSigmoid(x: Tensor): Tensor {
  return apply("hardSigmoid", [x]);
}

/** x hardSigmoid(x) */
export function hardSwish(x: Tensor): Tensor {
  return apply("hardSwish", [x]);
}

/** x tanh(softplus(x)) */
export function mish(x: Tensor): Tensor {
  return apply("mish", [x]);
}

/** max(x, 0) */
export class ReLU extends Module {
  forward(x: Tensor): Tensor {
    return apply("relu", [x]);
  }
}

/** `gelu` as a layer. */
export class GELU extends Module {
  readonly approximate: "none" | "tanh";

  constructor(options: GeluOptions = {}) {
    super();
    this.approximate = approximationOf("GELU", options);
  }

  forward(x: Tensor): Tensor {
    return gelu(x, { approximate: this.approximate });
  }
}

/** `leakyRelu` as a layer. */
export class LeakyReLU extends Module {
  readonly negativeSlope: number;

  constructor(negativeSlope = 0.01) {
    super();
    this.negativeSlope = finiteNumber("LeakyReLU", "the negative slope", negativeSlope);
  }

  forward(x: Tensor): Tensor {
    return leakyRelu(x, this.negativeSlope);
  }
}

/** `elu` as a layer. */
export class ELU extends Module {
  readonly alpha: number;

  constructor(alpha = 1) {
    super();
    this.alpha = finiteNumber("ELU", "alpha", alpha);
  }

  forward(x: Tensor): Tensor {
    return elu(x, this.alpha);
  }
}

/** `softplus` as a layer. */
export class Softplus extends Module {
  readonly beta: number;

  constructor(beta = 1) {
    super();
    this.beta = positiveNumber("Softplus", "beta", beta);
  }

  forward(x: Tensor): Tensor {
    return softplus(x, this.beta);
  }
}

/** `silu` as a layer. */
export class SiLU extends Module {
  forward(x: Tensor): Tensor {
    return silu(x);
  }
}

/** `logSigmoid` as a layer. */
export class LogSigmoid extends Module {
  forward(x: Tensor): Tensor {
    return logSigmoid(x);
  }
}

/** `relu6` as a layer. */
export class ReLU6 extends Module {
  forward(x: Tensor): Tensor {
    return relu6(x);
  }
}

/** `hardSigmoid` as a layer. */
export class HardSigmoid extends Module {
  forward(x: Tensor): Tensor {
    return hardSigmoid(x);
  }
}

/** `hardSwish` as a layer. */
export class HardSwish extends Module {
  forward(x: Tensor): Tensor {
    return hardSwish(x);
  }
}

/** `mish` as a layer. */
export class Mish extends Module {
  forward(x: Tensor): Tensor {
    return mish(x);
  }
}

/** `tanh` as a layer. */
export class Tanh extends Module {
  forward(x: Tensor): Tensor {
    return apply("tanh", [x]);
  }
}

/** `sigmoid` as a layer. */
export class Sigmoid extends Module {
  forward(x: Tensor): Tensor {
    return apply("sigmoid", [x]);
  }
}

/** `softmax` along an axis, by default the last. */
export class Softmax extends Module {
  readonly axis: number;

  constructor(axis = -1) {
    super();
    if (!Number.isInteger(axis)) throw invalidArgument("Softmax", "the axis", "a whole number", axis);
    this.axis = axis;
  }

  forward(x: Tensor): Tensor {
    return apply("softmax", [x], this.axis);
  }
}

/** Gives its input back. It takes the place of a layer that is not wanted, such as a classifier's head. */
export class Identity extends Module {
  forward(x: Tensor): Tensor {
    return x;
  }
}
