// Gradient checkpointing. The forward pass is cut into segments where little is alive. The backward pass reads only what
// crosses a cut, and computes the rest of each segment again once the gradient has reached it.
import { withOrigin } from "../ir/origin.js";
import type { Value } from "../ir/value.js";
import { topologicalOrder } from "../ir/walk.js";
import { cast } from "../ops/elementwise/cast.js";
import { greater, where } from "../ops/elementwise/compare.js";
import { reshape } from "../ops/movement/reshape.js";
import { narrow } from "../ops/movement/slice.js";
import { hintedCount, sizeOf } from "../types/shape.js";

const VIEWS = new Set(["variable", "stopGradient", "withGradient", "check", "reshape", "permute", "broadcastTo"]);

interface Segment {
  readonly nodes: readonly Value[];
  /** The first gradient that reaches it. */
  readonly gate: Value;
  copies?: Map<Value, Value>;
}

/** The nodes that depend on a trained parameter and take memory of their own, as a parameter's transpose does not. */
function activationsIn(order: readonly Value[], varying: ReadonlySet<Value>): Value[] {
  const stored = new Set<Value>();
  for (const node of order)
    if (node.inputs.length === 0 || (VIEWS.has(node.op.name) && stored.has(node.inputs[0]))) stored.add(node);
  return order.filter((node) => varying.has(node) && !stored.has(node));
}

/** With T elements in all and c at a cut, segments of √(T c) keep the least. Gives the place after each but the last. */
function cutsIn(nodes: readonly Value[], lastReads: ReadonlyMap<Value, number>): number[] {
  const changes = new Float64Array(nodes.length + 1);
  const totals: number[] = [];
  for (const [at, node] of nodes.entries()) {
    const count = (node.results ?? [node]).reduce((sum, { shape }) => sum + hintedCount(shape), 0);
    changes[at] += count;
    changes[lastReads.get(node) ?? at] -= count;
    totals.push((totals.at(-1) ?? 0) + (VIEWS.has(node.op.name) || node.results ? 0 : count));
  }
  for (let at = 1; at < changes.length; at++) changes[at] += changes[at - 1];
  const alive = changes.subarray(0, nodes.length);
  const total = totals.at(-1) ?? 0;
  const length = Math.sqrt(total * Math.max(alive.toSorted()[nodes.length >> 3] ?? 1, 1));

  const cuts: number[] = [];
  for (let start = 0, at = 0; total - start > 1.5 * length; start = totals[at++]) {
    while (totals[at] - start < 0.5 * length) at++;
    for (let other = at; totals[other] - start <= 1.5 * length; other++) if (alive[other] < alive[at]) at = other;
    cuts.push(at + 1);
  }
  return cuts;
}

/** x, but not before the gate is known. No optimizer, ours or the runtime's, takes it for x and shares its uses. */
function after(x: Value, gate: Value): Value {
  const first = reshape(narrow(reshape(gate, [sizeOf(gate.shape)]), 0, 0, 1), []);
  return x.results ? x : where(greater(cast(first, "float32"), 0), x, x);
}

/**
 * The same gradients. `order` is the forward pass, `varying` what in it depends on the variables, and `upstreamOf` gives
 * a node's whole gradient.
 */
export function recomputing(
  gradients: readonly Value[],
  order: readonly Value[],
  varying: ReadonlySet<Value>,
  upstreamOf: (node: Value) => Value | undefined,
): Value[] {
  const nodes = activationsIn(order, varying);
  const [isActivation, lastReads] = [new Set(nodes), new Map<Value, number>()];
  for (const [at, { inputs }] of nodes.entries()) for (const input of inputs) lastReads.set(input, at);

  const homes = new Map<Value, Segment>();
  const cuts = cutsIn(nodes, lastReads);
  for (const [index, end] of cuts.entries()) {
    const own = nodes.slice(cuts[index - 1] ?? 0, end);
    const gate = own.map(upstreamOf).findLast((gradient) => gradient && !gradient.shape.includes(0));
    const segment = gate && { gate, nodes: own.filter((node) => node.results || (lastReads.get(node) ?? 0) < end) };
    for (const node of segment?.nodes ?? []) homes.set(node, segment as Segment);
  }

  const made = new Map<Value, Value>();
  const copiesOf = ({ nodes, gate }: Segment): Map<Value, Value> => {
    const copies = new Map<Value, Value>();
    const copyOf = (input: Value): Value => {
      if (!copies.has(input) && isActivation.has(input)) copies.set(input, after(input, made.get(gate) ?? gate));
      return copies.get(input) ?? input;
    };
    for (const node of nodes) withOrigin(node.origin, () => copies.set(node, node.withInputs(node.inputs.map(copyOf))));
    return copies;
  };
  const newest = order.reduce((id, node) => Math.max(id, node.id), 0);
  const gates = Array.from(new Set(homes.values()), ({ gate }) => gate);
  const backward = topologicalOrder([...gradients, ...gates], ({ id }) => id > newest).filter(({ id }) => id > newest);
  for (const node of backward.sort((a, b) => a.id - b.id)) {
    const inputs = node.inputs.map((input) => {
      const segment = homes.get(input);
      // What is older than the gate may lead to it.
      if (!segment || node.id <= segment.gate.id) return made.get(input) ?? input;
      segment.copies ??= copiesOf(segment);
      return segment.copies.get(input) as Value;
    });
    withOrigin(node.origin, () => made.set(node, node.withInputs(inputs)));
  }
  return gradients.map((gradient) => made.get(gradient) ?? gradient);
}
