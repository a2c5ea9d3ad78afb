import { resultOp, type Value } from "../../ir/value.js";
import { depthsOf, topologicalOrder } from "../../ir/walk.js";
import { opaqueOp } from "../../ops/core/opaque.js";
import { reshapeOp } from "../../ops/movement/reshape.js";
import { isEmpty } from "../passes/simplify.js";

const CHEAP_NODES = 8;

/**
 * Divides a long graph into segments that run one after another, since the time that the runtime takes to load a graph
 * grows with the square of its nodes. For each segment it gives the roots that it computes, and the values that it
 * leaves for later ones.
 */
export function segmentsOf(roots: readonly Value[], mostNodes: number): { roots: Set<Value>; left: Value[] }[] {
  const all = topologicalOrder(roots);
  if (all.length <= mostNodes || all.some(opaqueOp.matches)) return [{ roots: new Set(roots), left: [] }];

  // Shallow roots first, so that a backward pass finishes each layer before it goes on to the next.
  const depths = depthsOf(all);
  const order = topologicalOrder(roots.toSorted((a, b) => (depths.get(a) ?? 0) - (depths.get(b) ?? 0)));
  // Short ones repeat more often.
  const ends = endsOf(order, Math.ceil(mostNodes / 3));
  const places = new Map<Value, number>();
  const placeOf = (value: Value): number => places.get(value) ?? 0;
  for (const [place, end] of ends.entries()) {
    for (const node of order.slice(ends[place - 1] ?? 0, end))
      places.set(node, resultOp.matches(node) ? placeOf(node.inputs[0]) : place);
  }

  const left = new Set<Value>();
  const need = (value: Value, place: number): void => {
    if (placeOf(value) === place) return;
    // What costs nothing to make again is not stored.
    if (value.inputs.length === 0 || reshapeOp.matches(value) || isEmpty(value))
      for (const input of value.inputs) need(input, place);
    else left.add(value);
  };
  for (const node of order) for (const input of node.inputs) need(input, placeOf(node));
  for (const node of order) if (left.has(node) && isCheap(node, left)) left.delete(node);
  const segments = ends.map(() => ({ roots: new Set<Value>(), left: [] as Value[] }));
  for (const root of roots) segments[placeOf(root)].roots.add(root);
  for (const value of left) segments[placeOf(value)].left.push(value);
  return segments;
}

/** A few elementwise ops on two values that are stored anyway, as a gated activation is on its two inputs. */
function isCheap(node: Value, stored: ReadonlySet<Value>): boolean {
  const [pending, read] = [new Set([node]), new Set<Value>()];
  for (const value of pending) {
    if (value !== node && (stored.has(value) || value.inputs.length === 0)) {
      if (value.rank > 0) read.add(value);
    } else if (value.op.elementwise || reshapeOp.matches(value)) for (const input of value.inputs) pending.add(input);
    else return false;
    if (pending.size > CHEAP_NODES || read.size > 2) return false;
  }
  return true;
}

/**
 * Where each segment ends. An end is chosen by a hash of the 32 nodes before it, and so falls at the same point of every
 * repeated block. Segments over equal blocks are then equal graphs, which share a session.
 */
function endsOf(order: readonly Value[], mostNodes: number): number[] {
  const kinds = new Map<string, number>();
  let hash = 0;
  const hashes = order.map(({ op, shape }) => {
    const kind = `${op.name}${shape}`;
    if (!kinds.has(kind)) kinds.set(kind, kinds.size + 1);
    hash = ((hash << 1) + Math.imul(kinds.get(kind) as number, 0x9e3779b1)) | 0;
    return hash;
  });
  const ends: number[] = [];
  for (let start = 0; start + mostNodes < order.length; start = ends[ends.length - 1]) {
    let last = start + (mostNodes >> 1);
    for (let at = last; at < start + mostNodes; at++) if (hashes[at] <= hashes[last]) last = at;
    ends.push(last + 1);
  }
  return [...ends, order.length];
}
