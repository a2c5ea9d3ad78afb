import type { Value } from "../../ir/value.js";
import { rewrite, useCounts } from "../../ir/walk.js";

/** From the roots of a graph to those of an equivalent one. */
export type Pass = (roots: readonly Value[]) => Value[];

/**
 * Sees a node whose inputs are rewritten already, and gives what replaces it, if anything. `isUsedOnce(1, 0)` asks about
 * input 0 of its input 1.
 */
export type Pattern = (node: Value, isUsedOnce: (...inputs: number[]) => boolean) => Value | undefined;

/** A pass from a table of patterns, by the name of the op at a pattern's root. */
export function patterns(table: Readonly<Record<string, Pattern>>): Pass {
  return (roots) => {
    let uses: Map<Value, number> | undefined;
    return rewrite(roots, (node, original) => {
      const isUsedOnce = (...inputs: number[]): boolean => {
        uses ??= useCounts(roots);
        return uses.get(inputs.reduce((value, input) => value?.inputs[input], original)) === 1;
      };
      return table[node.op.name]?.(node, isUsedOnce) ?? node;
    });
  };
}

export function forEachOp(names: readonly string[], pattern: Pattern): Record<string, Pattern> {
  return Object.fromEntries(names.map((name) => [name, pattern]));
}

export function runPasses(roots: readonly Value[], passes: readonly Pass[]): Value[] {
  return passes.reduce((values, pass) => pass(values), [...roots]);
}
