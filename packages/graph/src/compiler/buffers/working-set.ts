import type { Value } from "../../ir/value.js";
import { exampleBytes } from "../../types/shape.js";

/** A graph with less than this in all is not worth the walks. */
const NEGLIGIBLE_BYTES = 2 ** 25;
const MOMENTS = 16;

/**
 * Bytes that are alive at one time in whatever order the runtime takes the nodes, found at some moments along the
 * longest chain. `order` is topological. The `outside` values are in the caller's memory, and a reshape needs none.
 */
export function workingBytes(order: readonly Value[], outside: ReadonlySet<Value>): number {
  const owners = new Map<Value, Value>();
  for (const node of order) {
    if (node.op.name === "reshape") owners.set(node, owners.get(node.inputs[0]) ?? node.inputs[0]);
  }
  const total = (values: Iterable<Value>): number =>
    [...values].reduce((sum, value) => (outside.has(value) || owners.has(value) ? sum : sum + exampleBytes(value)), 0);
  if (total(order) < NEGLIGIBLE_BYTES) return 0;

  /** The node itself, and what must be computed before it and is read after it. */
  const aliveAt = (moment: Value): Set<Value> => {
    const before = new Set([moment]);
    for (const node of order.toReversed()) if (before.has(node)) for (const input of node.inputs) before.add(input);
    const after = new Set([moment]);
    const alive = new Set([moment]);
    for (const node of order) {
      if (!node.inputs.some((input) => after.has(input))) continue;
      after.add(node);
      for (const input of node.inputs) {
        const owner = owners.get(input) ?? input;
        if (before.has(owner)) alive.add(owner);
      }
    }
    return alive;
  };
  const chain = longestChain(order);
  const moments = chain.filter((_, index) => index % Math.ceil(chain.length / MOMENTS) === 0);
  const largest = order.reduce((a, b) => (total([b]) > total([a]) ? b : a));
  return Math.max(...[largest, ...moments].map((moment) => total(aliveAt(moment))));
}

function longestChain(order: readonly Value[]): Value[] {
  const depths = new Map<Value | undefined, number>();
  const depthOf = (value: Value | undefined): number => depths.get(value) ?? 0;
  const deepest = (values: readonly Value[]): Value | undefined =>
    values.reduce<Value | undefined>((best, value) => (depthOf(value) > depthOf(best) ? value : best), undefined);
  for (const node of order) depths.set(node, depthOf(deepest(node.inputs)) + 1);
  const chain: Value[] = [];
  for (let node = deepest(order); node; node = deepest(node.inputs)) chain.push(node);
  return chain;
}
