import { dataKey } from "../../ir/fingerprint.js";
import { resultOp, type Value } from "../../ir/value.js";
import { rewrite } from "../../ir/walk.js";
import { inputOp } from "../../ops/core/leaves.js";
import { opaqueOp } from "../../ops/core/opaque.js";
import { scatterAddOp } from "../../ops/movement/indexing.js";
import { broadcastTo, full } from "../../ops/movement/reshape.js";
import { productOp } from "../../ops/reductions/matmul.js";
import { forEachOp, type Pass, patterns } from "./patterns.js";

export const dropMarkers: Pass = patterns(
  forEachOp(["variable", "stopGradient", "withGradient", "count", "check"], ({ inputs: [x] }) => x),
);

export function isEmpty(value: Value): boolean {
  return value.shape.includes(0);
}

/** The runtime refuses some empty operands, such as [0, 2] × [2]. A result made from one is a sum of no terms. */
export function answerEmpties(roots: readonly Value[]): Value[] {
  return rewrite(roots, (node) => {
    const [source] = resultOp.matches(node) ? node.inputs : [node];
    if (!source.inputs.some(isEmpty) || opaqueOp.matches(node) || node.results) return node;
    if (scatterAddOp.matches(node)) return node.inputs[0];
    const bias = productOp.matches(node) ? node.inputs.at(2) : undefined;
    return bias ? broadcastTo(bias, node.shape) : full(node.shape, 0, node.dtype);
  });
}

/** Computes equal nodes once. This is how a gradient comes to reuse what the forward pass unfolded or compared. */
export function shareCommonNodes(roots: readonly Value[]): Value[] {
  const seen = new Map<string, Value>();
  return rewrite(roots, (node) => {
    if (inputOp.matches(node)) return node;
    const key = `${node.op.name}(${node.inputs.map(({ id }) => id)})${dataKey(node.attributes)}`;
    const first = seen.get(key) ?? node;
    seen.set(key, first);
    return first;
  });
}
