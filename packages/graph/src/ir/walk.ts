import { withOrigin } from "./origin.js";
import type { Value } from "./value.js";

let walks = 0;

/**
 * The roots and what they reach, each after its inputs, in an order that depends on structure alone.
 * The inputs of a value that `enter` declines are not visited. There is no recursion, as graphs can be deep.
 */
export function topologicalOrder(roots: readonly Value[], enter?: (value: Value) => boolean): Value[] {
  const walk = ++walks;
  const [order, stack, nexts]: [Value[], Value[], number[]] = [[], [], []];
  const visit = (value: Value): void => {
    if (value.lastWalk === walk) return;
    value.lastWalk = walk;
    stack.push(value);
    nexts.push(enter === undefined || enter(value) ? 0 : value.inputs.length);
  };
  for (const root of roots) {
    visit(root);
    for (let top = stack.length - 1; top >= 0; top = stack.length - 1) {
      const value = stack[top];
      if (nexts[top] < value.inputs.length) {
        visit(value.inputs[nexts[top]++]);
      } else {
        order.push(value);
        stack.pop();
        nexts.pop();
      }
    }
  }
  if (walks !== walk) throw new Error("A graph was walked from inside another walk.");
  return order;
}

/** How often each value is read, by a node or as a root. */
export function useCounts(roots: readonly Value[]): Map<Value, number> {
  const uses = new Map<Value, number>();
  const count = (value: Value): unknown => uses.set(value, (uses.get(value) ?? 0) + 1);
  roots.forEach(count);
  for (const { inputs } of topologicalOrder(roots)) inputs.forEach(count);
  return uses;
}

/** Rebuilds a graph from the leaves up. `rule` sees each node with its inputs already rewritten. */
export function rewrite(
  roots: readonly Value[],
  rule: (node: Value, original: Value) => Value,
  enter?: (value: Value) => boolean,
): Value[] {
  const replaced = new Map<Value, Value>();
  const current = (value: Value): Value => replaced.get(value) ?? value;
  const isReplaced = (value: Value): boolean => replaced.has(value);
  for (const node of topologicalOrder(roots, enter)) {
    const result = withOrigin(node.origin, () =>
      rule(node.inputs.some(isReplaced) ? node.withInputs(node.inputs.map(current)) : node, node),
    );
    if (result !== node) replaced.set(node, result);
  }
  return roots.map(current);
}

/** The longest path from a leaf to each value of a topological order. */
export function depthsOf(order: readonly Value[]): Map<Value, number> {
  const depths = new Map<Value, number>();
  for (const node of order)
    depths.set(node, 1 + node.inputs.reduce((most, input) => Math.max(most, depths.get(input) ?? 0), 0));
  return depths;
}

/**
 * Puts other values in the place of some. Unlike in `rewrite`, a replacement may read any value of the old graph that
 * does not depend on it, and those are replaced in turn.
 */
export function substitute(roots: readonly Value[], replacements: ReadonlyMap<Value, Value>): Value[] {
  if (replacements.size === 0) return [...roots];
  const [made, open, stack] = [new Map<Value, Value>(), new Set<Value>(), [...roots]];
  const madeOf = (value: Value): Value => made.get(value) as Value;
  for (let node = stack.at(-1); node; node = stack.at(-1)) {
    const [value, replacement] = [node, replacements.get(node)];
    const missing = made.has(value)
      ? []
      : (replacement ? [replacement] : value.inputs).filter((input) => !made.has(input));
    if (missing.length > 0) {
      if (open.has(value)) throw new Error("A value was replaced by one that depends on it.");
      open.add(value);
      for (const input of missing) stack.push(input);
      continue;
    }
    stack.pop();
    if (made.has(value)) continue;
    made.set(
      value,
      replacement ? madeOf(replacement) : withOrigin(value.origin, () => value.withInputs(value.inputs.map(madeOf))),
    );
  }
  return roots.map(madeOf);
}
