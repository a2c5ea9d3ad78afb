import { byteLengthOf } from "../shape.js";
import type { Value } from "../value.js";

/**
 * The most bytes alive at once when nodes run in this order, without the `outside` values, which are in the caller's
 * memory. It errs low: a node's result is taken to reuse its inputs' memory once nothing else reads them, and a
 * reshape to need none.
 */
export function workingBytes(order: readonly Value[], outside: ReadonlySet<Value>): number {
  const owners = new Map<Value, Value>();
  const ownerOf = (value: Value): Value => owners.get(value) ?? value;
  const lastReaders = new Map<Value, Value>();
  for (const node of order) {
    if (node.op.name === "reshape") owners.set(node, ownerOf(node.inputs[0]));
    for (const input of node.inputs) lastReaders.set(ownerOf(input), node);
  }
  const alive = new Set<Value>();
  let bytes = 0;
  let most = 0;
  for (const node of order) {
    if (owners.has(node)) continue;
    for (const input of node.inputs.map(ownerOf)) {
      if (lastReaders.get(input) === node && alive.delete(input)) bytes -= byteLengthOf(input);
    }
    if (outside.has(node)) continue;
    alive.add(node);
    bytes += byteLengthOf(node);
    most = Math.max(most, bytes);
  }
  return most;
}
