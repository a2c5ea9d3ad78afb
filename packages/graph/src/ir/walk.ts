import { withOrigin } from "./origin.js";
import type { Value } from "./value.js";

/**
 * The roots and what they reach, each after its inputs, in an order that depends on structure alone.
 * The inputs of a value that `enter` declines are not visited. There is no recursion, as graphs can be deep.
 */
export function topologicalOrder(roots: readonly Value[], enter?: (value: Value) => boolean): Value[] {
  const order: Value[] = [];
  const seen = new Set<Value>();
  const stack: { readonly value: Value; next: number }[] = [];
  const visit = (value: Value): void => {
    if (seen.has(value)) return;
    seen.add(value);
    stack.push({ value, next: enter === undefined || enter(value) ? 0 : value.inputs.length });
  };
  for (const root of roots) {
    visit(root);
    while (stack.length > 0) {
      const top = stack[stack.length - 1];
      if (top.next < top.value.inputs.length) {
        visit(top.value.inputs[top.next++]);
      } else {
        order.push(top.value);
        stack.pop();
      }
    }
  }
  return order;
}

/** How often each value is read, by a node or as a root. */
export function useCounts(roots: readonly Value[]): Map<Value, number> {
  const uses = new Map<Value, number>();
  for (const value of [...roots, ...topologicalOrder(roots).flatMap(({ inputs }) => inputs)]) {
    uses.set(value, (uses.get(value) ?? 0) + 1);
  }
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
  for (const node of topologicalOrder(roots, enter)) {
    replaced.set(
      node,
      withOrigin(node.origin, () => rule(node.withInputs(node.inputs.map(current)), node)),
    );
  }
  return roots.map(current);
}
