import { invalidArgument } from "@nodegrad/base/internal";

/** A hyperparameter that never changes. Make one with `constant`. */
export class Constant {
  readonly value: number;

  constructor(value: number) {
    this.value = value;
    Object.freeze(this);
  }
}

/**
 * Marks a hyperparameter as folded into the graph. The optimizer then refuses to change it.
 *
 * @example new SGD({ learningRate: 0.1, momentum: constant(0.9) })
 */
export function constant(value: number): Constant {
  if (typeof value !== "number") throw invalidArgument("constant", "the value", "a number", value);
  return new Constant(value);
}
