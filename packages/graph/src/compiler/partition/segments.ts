import { resultOp, type Value } from "../../ir/value.js";
import { topologicalOrder } from "../../ir/walk.js";
import { opaqueOp } from "../../ops/core/opaque.js";
import { reshapeOp } from "../../ops/movement/reshape.js";
import { isEmpty } from "../passes/simplify.js";

/**
 * Divides a long graph into segments that run one after another, since the time that the runtime takes to load a graph
 * grows with the square of its nodes. For each segment it gives the roots that it computes, and the values that it
 * leaves for later ones.
 */
export function segmentsOf(roots: readonly Value[], mostNodes: number): { roots: Set<Value>; left: Value[] }[] {
  const all = topologicalOrder(roots);
  if (all.length <= mostNodes || all.some(opaqueOp.matches)) return [{ roots: new Set(roots), left: [] }];

  // Shallow roots first, so that a backward pass finishes each layer before it goes on to the next.
  const depths = new Map<Value, number>();
  for (const node of all)
    depths.set(node, 1 + node.inputs.reduce((most, input) => Math.max(most, depths.get(input) ?? 0), 0));
  const order = topologicalOrder(roots.toSorted((a, b) => (depths.get(a) ?? 0) - (depths.get(b) ?? 0)));
  const count = Math.ceil(order.length / mostNodes);
  const places = new Map<Value, number>();
  const placeOf = (value: Value): number => places.get(value) ?? 0;
  for (const [index, node] of order.entries())
    places.set(node, resultOp.matches(node) ? placeOf(node.inputs[0]) : Math.floor((index * count) / order.length));

  const left = new Set<Value>();
  const need = (value: Value, place: number): void => {
    if (placeOf(value) === place) return;
    // What costs nothing to make again is not stored.
    if (value.inputs.length === 0 || reshapeOp.matches(value) || isEmpty(value))
      for (const input of value.inputs) need(input, place);
    else left.add(value);
  };
  for (const node of order) for (const input of node.inputs) need(input, placeOf(node));
  return Array.from({ length: count }, (_, place) => ({
    roots: new Set(roots.filter((root) => placeOf(root) === place)),
    left: [...left].filter((value) => placeOf(value) === place),
  }));
}
