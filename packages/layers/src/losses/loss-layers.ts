import { invalidArgument, isRecord } from "@nodegrad/base/internal";
import type { Tensor } from "@nodegrad/tensor";
import { Module } from "../module/module.js";
import {
  type BinaryCrossEntropyOptions,
  binaryCrossEntropyWithLogits,
  type ContrastiveOptions,
  type CrossEntropyOptions,
  contrastiveLoss,
  crossEntropy,
  type HuberOptions,
  huberLoss,
  type LossOptions,
  l1Loss,
  mseLoss,
} from "./losses.js";

/**
 * A loss that keeps its options, which `forward` checks. Tensors among them are the module's, so class weights move
 * with `to`, and a temperature made with `parameter` is trained.
 */
export abstract class Loss<Options extends LossOptions> extends Module {
  readonly options: Options;

  constructor(options: Options = {} as Options) {
    super();
    if (!isRecord(options)) throw invalidArgument(new.target.name, "the options", "an object", options);
    this.options = { ...options };
  }
}

/** `crossEntropy` as a module. */
export class CrossEntropyLoss extends Loss<CrossEntropyOptions> {
  forward(logits: Tensor, targets: Tensor): Tensor {
    return crossEntropy(logits, targets, this.options);
  }
}

/** `binaryCrossEntropyWithLogits` as a module. */
export class BCEWithLogitsLoss extends Loss<BinaryCrossEntropyOptions> {
  forward(logits: Tensor, target: Tensor): Tensor {
    return binaryCrossEntropyWithLogits(logits, target, this.options);
  }
}

/** `mseLoss` as a module. */
export class MSELoss extends Loss<LossOptions> {
  forward(prediction: Tensor, target: Tensor): Tensor {
    return mseLoss(prediction, target, this.options);
  }
}

/** `l1Loss` as a module. */
export class L1Loss extends Loss<LossOptions> {
  forward(prediction: Tensor, target: Tensor): Tensor {
    return l1Loss(prediction, target, this.options);
  }
}

/** `huberLoss` as a module. */
export class HuberLoss extends Loss<HuberOptions> {
  forward(prediction: Tensor, target: Tensor): Tensor {
    return huberLoss(prediction, target, this.options);
  }
}

/** `contrastiveLoss` as a module. */
export class ContrastiveLoss extends Loss<ContrastiveOptions> {
  forward(queries: Tensor, keys: Tensor): Tensor {
    return contrastiveLoss(queries, keys, this.options);
  }
}
