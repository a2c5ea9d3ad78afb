import { full, type Tensor } from "@nodegrad/tensor";
import { asParameter, randWithin, untraced } from "@nodegrad/tensor/internal";

/** PyTorch's default for both weights and biases: uniform within ±1/√fanIn. */
export function uniformParameter(shape: readonly number[], fanIn: number): Tensor {
  return untraced(() => asParameter(randWithin(shape, 1 / Math.sqrt(fanIn))));
}

export function constantParameter(shape: readonly number[], value: number): Tensor {
  return untraced(() => asParameter(full(shape, value)));
}
