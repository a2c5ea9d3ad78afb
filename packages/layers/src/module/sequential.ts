import { invalidArgument } from "@nodegrad/base/internal";
import type { Tensor } from "@nodegrad/tensor";
import { Module } from "./module.js";

/** A module from one tensor to another. */
export type Layer = Module & { forward(x: Tensor): Tensor };

/**
 * Layers applied in turn. They are its numbered fields, so paths read "0.weight" as in PyTorch.
 *
 * @example new Sequential(new Linear(784, 128), new ReLU(), new Linear(128, 10))
 */
export class Sequential extends Module {
  [index: number]: Layer;
  readonly length: number;

  constructor(...layers: Layer[]) {
    super();
    Object.assign(this, checkLayers("Sequential", "argument", layers));
    this.length = layers.length;
  }

  forward(x: Tensor): Tensor {
    let result = x;
    for (let index = 0; index < this.length; index++) result = this[index].forward(result);
    return result;
  }
}

export function checkLayers(where: string, noun: string, layers: readonly Layer[]): readonly Layer[] {
  for (const [index, layer] of layers.entries()) {
    if (layer instanceof Module && typeof layer.forward === "function") continue;
    throw invalidArgument(where, `${noun} ${index}`, "a Module with a forward method", layer);
  }
  return layers;
}
