import { full, type Tensor } from "@nodegrad/tensor";
import { asParameter, blank, randWithin, untraced, wrap } from "@nodegrad/tensor/internal";

let isBlank = false;

/** The layers that `build` makes get parameters on the CPU with no values, for one who is about to load them all. */
export function withBlankParameters<T>(build: () => T): T {
  const outer = isBlank;
  isBlank = true;
  try {
    return build();
  } finally {
    isBlank = outer;
  }
}

export function newParameter(shape: readonly number[], initial: () => Tensor): Tensor {
  return untraced(() => asParameter(isBlank ? wrap(blank(shape)) : initial()));
}

/** PyTorch's default for both weights and biases: uniform within ±1/√fanIn. */
export function uniformParameter(shape: readonly number[], fanIn: number): Tensor {
  return newParameter(shape, () => randWithin(shape, 1 / Math.sqrt(fanIn)));
}

export function constantParameter(shape: readonly number[], value: number): Tensor {
  return newParameter(shape, () => full(shape, value));
}
