import { GradientSums } from "./gradient-sums.js";
import { engineOf, type Optimizer } from "./optimizer.js";
import type { OptimizerValues } from "./state/saved-state.js";

export type { GradientSums };

/** `update` takes gradients in the dtype of these sums. */
export function gradientSumsFor(optimizer: Optimizer): GradientSums {
  return new GradientSums(engineOf(optimizer));
}

/** `state().values.options`, without copying the state. */
export function optionsOf(optimizer: Optimizer): OptimizerValues["options"] {
  return engineOf(optimizer).settings.toJSON();
}
