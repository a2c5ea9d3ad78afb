import type { Tensor } from "@nodegrad/tensor";
import { activeTrace } from "@nodegrad/tensor/internal";
import { contentsOf } from "./fields.js";

/**
 * The key of a method for a module whose tensors depend on the state that it loads. It gets its own entries, which it
 * may change, and returns a function that undoes what it did to itself.
 */
export const FIT_STATE: unique symbol = Symbol("fitState");

interface Fitting {
  readonly [FIT_STATE]?: (state: Map<string, Tensor>) => () => void;
}

/** Lets such modules take the form of a state before `load` gets it. If that throws, they are as they were. */
export function whileFitted(
  model: object,
  given: ReadonlyMap<string, Tensor>,
  load: (state: ReadonlyMap<string, Tensor>) => void,
): void {
  const { modules, modulePaths } = contentsOf(model);
  const [state, undoings] = [new Map(given), [] as (() => void)[]];
  try {
    for (const [index, module] of (activeTrace() ? [] : (modules as readonly Fitting[])).entries()) {
      const fit = module[FIT_STATE];
      if (fit === undefined) continue;
      const prefix = modulePaths[index] && `${modulePaths[index]}.`;
      const entries = [...state].filter(([path]) => path.startsWith(prefix));
      const own = new Map(entries.map(([path, tensor]) => [path.slice(prefix.length), tensor]));
      undoings.push(fit.call(module, own));
      for (const [path] of entries) state.delete(path);
      for (const [path, tensor] of own) state.set(prefix + path, tensor);
    }
    load(state);
  } catch (error) {
    for (const undo of undoings) undo();
    throw error;
  }
}
