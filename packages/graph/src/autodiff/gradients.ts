import { NodegradError } from "@nodegrad/base/internal";
import { withOrigin } from "../ir/origin.js";
import { type Contribution, type Rows, resultOp, Value } from "../ir/value.js";
import { topologicalOrder } from "../ir/walk.js";
import { scalar } from "../ops/core/leaves.js";
import { stopGradientOp } from "../ops/core/markers.js";
import { refuseOpaqueNodes } from "../ops/core/opaque.js";
import { sumTo } from "../ops/reductions/reduce.js";
import { DTYPES } from "../types/dtypes.js";
import { broadcastsTo, formatType } from "../types/shape.js";
import { addContributions, joinRows } from "./contributions.js";
import { recomputing } from "./recompute.js";

/**
 * Reverse-mode differentiation of a scalar. The gradients are ordinary values, so they can be differentiated
 * in turn. A variable that the loss does not depend on gets zeros.
 */
export function gradients(loss: Value, variables: readonly Value[]): Value[] {
  const { found } = walkBack(seedOf(loss, variables), variables);
  return variables.map((variable) => addContributions(variable, found.get(variable) ?? []));
}

export interface GradientOptions {
  /** A variable that is only looked up sparsely gets its rows. */
  readonly sparse: boolean;
  /** The backward pass computes most of the forward pass again, so that it need not be kept. */
  readonly gradientCheckpointing: boolean;
}

/** The same, but an unused variable gets nothing. */
export function usedGradients(
  loss: Value,
  variables: readonly Value[],
  { sparse, gradientCheckpointing }: GradientOptions,
): (Value | Rows | undefined)[] {
  const seed = seedOf(loss, variables);
  const { found, varying } = walkBack(seed, variables);
  const all = variables.map((variable) => {
    const contributions = found.get(variable);
    if (contributions === undefined) return undefined;
    return sparse && contributions.every((contribution) => "rows" in contribution)
      ? joinRows(contributions)
      : addContributions(variable, contributions);
  });
  if (!gradientCheckpointing) return all;
  const roots = all.flatMap((gradient) => (gradient instanceof Value ? gradient : (gradient?.values ?? [])));
  const upstreamOf = (node: Value): Value | undefined => found.get(node)?.find((part) => part instanceof Value);
  const lean = recomputing(roots, seed.order, varying, upstreamOf).values();
  return all.map((gradient) => {
    const values = gradient && (lean.next().value as Value);
    return gradient && values && (gradient instanceof Value ? values : { rows: gradient.rows, values });
  });
}

/** The gradients of Σ result · upstream, over some results. */
export function pullBack(results: readonly Value[], upstreams: readonly Value[], variables: readonly Value[]): Value[] {
  const found = new Map<Value, Contribution[]>();
  for (const [index, result] of results.entries()) contribute(found, result, upstreams[index]);
  walkBack({ order: orderFrom(results, variables), found }, variables);
  return variables.map((variable) => addContributions(variable, found.get(variable) ?? []));
}

interface Seed {
  readonly order: Value[];
  readonly found: Map<Value, Contribution[]>;
}

function orderFrom(roots: readonly Value[], variables: readonly Value[]): Value[] {
  const oldest = variables.reduce((id, variable) => Math.min(id, variable.id), Number.POSITIVE_INFINITY);
  return topologicalOrder(roots, (value) => value.id > oldest);
}

function seedOf(loss: Value, variables: readonly Value[]): Seed {
  const order = orderFrom([loss], variables);
  refuseOpaqueNodes(order, variables);
  return { order, found: new Map([[loss, [scalar(1, loss.dtype)]]]) };
}

function contribute<Key>(found: Map<Key, Contribution[]>, to: Key, contribution: Contribution | undefined): void {
  if (contribution !== undefined && !found.get(to)?.push(contribution)) found.set(to, [contribution]);
}

function walkBack({ order, found }: Seed, variables: readonly Value[]): Pick<Seed, "found"> & { varying: Set<Value> } {
  const varying = new Set(variables);
  for (const node of order) {
    if (DTYPES[node.dtype].range || stopGradientOp.matches(node)) continue;
    if (node.inputs.some((input) => varying.has(input))) varying.add(node);
  }

  /** For a node with several results, by the result. */
  const byResult = new Map<Value, Map<number, Contribution[]>>();
  for (const node of order.toReversed()) {
    const [own, ofResults] = [found.get(node), byResult.get(node)];
    const wanted = node.inputs.map((input) => varying.has(input));
    if (!(own ?? ofResults) || !varying.has(node) || !wanted.includes(true)) continue;
    withOrigin({ ...node.origin, isBackward: true }, () => {
      const [first] = node.inputs;
      if (ofResults) {
        const upstreams = (node.results ?? []).map(
          (type, at) => ofResults.get(at) && addContributions(type, ofResults.get(at) ?? []),
        );
        const given = node.op.backward?.(node, upstreams, wanted) ?? refuse(node);
        for (const [index, input] of node.inputs.entries()) contribute(found, input, given[index]);
        return;
      }
      const upstream = addContributions(node, own ?? []);
      found.set(node, [upstream]);
      if (resultOp.matches(node)) {
        const all = byResult.get(first) ?? new Map<number, Contribution[]>();
        byResult.set(first, all);
        contribute(all, node.attributes, upstream);
        return;
      }
      for (const [index, input] of node.inputs.entries())
        if (wanted[index]) contribute(found, input, gradientOfInput(node, index, upstream));
    });
  }
  return { found, varying };
}

function refuse({ op }: Value): never {
  throw new NodegradError("NOT_DIFFERENTIABLE", "grad", `${op.name} has no gradient rule.`);
}

/** Applies the op's rule, checks what it gave, and undoes broadcasting. */
function gradientOfInput(node: Value, index: number, upstream: Value): Contribution | undefined {
  const { op, inputs, attributes } = node;
  if (!op.gradient) return refuse(node);
  const gradient = op.gradient({ upstream, output: node, inputs, attributes, index });
  if (!(gradient instanceof Value)) return gradient;
  const input = inputs[index];
  if (gradient.dtype !== input.dtype || !broadcastsTo(input.shape, gradient.shape)) {
    const problem = `the rule of ${op.name} gave ${formatType(gradient)} for input ${index}, which is ${formatType(input)}.`;
    throw new NodegradError("NOT_DIFFERENTIABLE", "grad", problem);
  }
  return sumTo(gradient, input.shape);
}
