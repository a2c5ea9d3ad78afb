import { contentsOf } from "./fields.js";

/** The own objects of the modules that stay in evaluation mode. */
export const keptInEval = new WeakSet<object>();

/** During an evaluation: the modules whose mode the evaluated code has set itself, as Monte Carlo dropout does. */
let exempt: Set<object> | undefined;

/** An evaluation also covers the modules that its model does not list, which are only met as they run. */
export function isForcedToEvaluate(module: object): boolean {
  return exempt !== undefined && !exempt.has(module);
}

/** Sets the mode of every module inside `model` that may have it, and gives those that changed. */
export function setMode(model: object, training: boolean): Record<string, unknown>[] {
  const { modules } = contentsOf(model);
  const changed = modules.filter((module) => module.training !== training && !(training && keptInEval.has(module)));
  for (const module of changed) module.training = training;
  if (exempt) for (const module of modules) exempt.add(module);
  return changed;
}

/** Runs `body` in one mode, then gives each module inside `model` the mode that it had. */
export function inMode<T>(model: object, training: boolean, body: () => T): T {
  const [changed, outer] = [setMode(model, training), exempt];
  exempt = training ? undefined : new Set();
  try {
    return body();
  } finally {
    exempt = outer;
    for (const module of changed) module.training = !training;
  }
}
