import { NodegradError } from "@nodegrad/base/internal";
import { DTYPES } from "./dtypes.js";
import { scalar } from "./ops/leaves.js";
import { stopGradientOp } from "./ops/markers.js";
import { refuseOpaqueNodes } from "./ops/opaque.js";
import { sumTo } from "./ops/reduce.js";
import { withOrigin } from "./origin.js";
import { broadcastsTo, formatType } from "./shape.js";
import { addShares, joinRows } from "./shares.js";
import { type Rows, type Share, Value } from "./value.js";
import { topologicalOrder } from "./walk.js";

/**
 * Reverse-mode differentiation of a scalar. The gradients are ordinary values, so they can be differentiated
 * in turn. A variable that the loss does not depend on gets zeros.
 */
export function gradients(loss: Value, variables: readonly Value[]): Value[] {
  const found = walkBack(loss, variables);
  return variables.map((variable) => addShares(variable, found.get(variable) ?? []));
}

/** The same, but an unused variable gets nothing. With `sparse`, one that is only looked up sparsely gets its rows. */
export function usedGradients(loss: Value, variables: readonly Value[], sparse: boolean): (Value | Rows | undefined)[] {
  const found = walkBack(loss, variables);
  return variables.map((variable) => {
    const shares = found.get(variable);
    if (shares === undefined) return undefined;
    return sparse && shares.every((share) => "rows" in share) ? joinRows(shares) : addShares(variable, shares);
  });
}

function walkBack(loss: Value, variables: readonly Value[]): Map<Value, Share[]> {
  const oldest = variables.reduce((id, variable) => Math.min(id, variable.id), Number.POSITIVE_INFINITY);
  const order = topologicalOrder([loss], (value) => value.id > oldest);
  refuseOpaqueNodes(order, variables);

  const varying = new Set(variables);
  for (const node of order) {
    if (DTYPES[node.dtype].range || stopGradientOp.matches(node)) continue;
    if (node.inputs.some((input) => varying.has(input))) varying.add(node);
  }

  const found = new Map<Value, Share[]>([[loss, [scalar(1, loss.dtype)]]]);
  for (const node of order.reverse()) {
    const shares = found.get(node);
    if (shares === undefined || !varying.has(node) || !node.inputs.some((input) => varying.has(input))) continue;
    withOrigin({ ...node.origin, isBackward: true }, () => {
      const upstream = addShares(node, shares);
      found.set(node, [upstream]);
      for (const [index, input] of node.inputs.entries()) {
        const share = varying.has(input) ? gradientOfInput(node, index, upstream) : undefined;
        if (share !== undefined && !found.get(input)?.push(share)) found.set(input, [share]);
      }
    });
  }
  return found;
}

/** Applies the op's rule, checks what it gave, and undoes broadcasting. */
function gradientOfInput(node: Value, index: number, upstream: Value): Share | undefined {
  const { op, inputs, attributes } = node;
  if (!op.gradient) throw new NodegradError("NOT_DIFFERENTIABLE", "grad", `${op.name} has no gradient rule.`);
  const gradient = op.gradient({ upstream, output: node, inputs, attributes, index });
  if (!(gradient instanceof Value)) return gradient;
  const input = inputs[index];
  if (gradient.dtype !== input.dtype || !broadcastsTo(input.shape, gradient.shape)) {
    const problem = `the rule of ${op.name} gave ${formatType(gradient)} for input ${index}, which is ${formatType(input)}.`;
    throw new NodegradError("NOT_DIFFERENTIABLE", "grad", problem);
  }
  return sumTo(gradient, input.shape);
}
