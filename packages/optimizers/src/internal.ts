import { GradientSums } from "./gradient-sums.js";
import { type Optimizer, updaterOf } from "./optimizer.js";
import { liveState, type OptimizerState, type OptimizerValues } from "./state/saved-state.js";

export type { GradientSums };

/** `update` takes gradients in the dtype of these sums. */
export function gradientSumsFor(optimizer: Optimizer): GradientSums {
  return new GradientSums(updaterOf(optimizer));
}

/** `state().values.options`, without copying the state. */
export function optionsOf(optimizer: Optimizer): OptimizerValues["options"] {
  return updaterOf(optimizer).settings.toJSON();
}

/** `state()`, without copying its tensors. */
export function liveStateOf(optimizer: Optimizer): OptimizerState {
  return liveState(updaterOf(optimizer));
}
