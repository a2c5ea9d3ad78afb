import { NodegradError } from "@nodegrad/base/internal";
import { defineOp, type Value } from "../../ir/value.js";
import type { Emitter } from "../../onnx/emitter.js";
import { DTYPES } from "../../types/dtypes.js";
import { isConcrete, type TensorType } from "../../types/shape.js";
import { stopGradientOp } from "./markers.js";

/** Nodes of someone else's model, of which nothing is known but how to write them. */
export interface Fragment {
  /** Equal for fragments that do the same. */
  readonly key: string;
  /** For messages: `"/nms" (NonMaxSuppression)`. */
  readonly label: string;
  /** Its integer results stand for real numbers, so a gradient would have to cross them. */
  readonly quantizes: boolean;
  /** Gives the names of its outputs. */
  readonly emit: (onnx: Emitter, inputs: readonly string[]) => readonly string[];
}

/** One output of a fragment. */
export const opaqueOp = defineOp<{ readonly fragment: Fragment; readonly index: number; readonly type: TensorType }>({
  name: "opaque",
  infer: (_, { type }) => type,
  lower: (onnx, { inputs, shape, attributes: { fragment, index } }) => {
    const name = onnx.fragment(fragment, inputs)[index];
    // The shape was learned from one run. If another gives more or fewer elements, that run fails here.
    return isConcrete(shape) ? onnx.reshape(name, shape) : name;
  },
});

const MOST_LISTED = 40;

/** The labels of the opaque nodes between the variables and the results. `order` has all that the results need. */
export function opaqueNodesBetween(
  order: readonly Value[],
  variables: readonly Value[],
  results: readonly Value[],
): string[] {
  if (!order.some(opaqueOp.matches)) return [];
  const varying = new Set(variables);
  const isQuantized = (value: Value): boolean => varying.has(value) && DTYPES[value.dtype].kind === "integer";
  const carries = (node: Value): boolean => {
    if (!DTYPES[node.dtype].range) return !stopGradientOp.matches(node);
    if (node.dtype === "bool" || node.dtype === "int64") return false;
    return opaqueOp.attributesOf(node)?.fragment.quantizes || node.inputs.some(isQuantized);
  };
  for (const node of order) if (node.inputs.some((input) => varying.has(input)) && carries(node)) varying.add(node);

  const crossed = new Set(results.filter((result) => varying.has(result)));
  for (const node of order.toReversed()) {
    if (crossed.has(node)) for (const input of node.inputs) if (varying.has(input)) crossed.add(input);
  }
  return [
    ...new Set(order.flatMap((node) => (crossed.has(node) && opaqueOp.attributesOf(node)?.fragment.label) || [])),
  ];
}

/** Names every opaque node between the variables and the loss, which is the last in `order`. */
export function refuseOpaqueNodes(order: readonly Value[], variables: readonly Value[]): void {
  const labels = opaqueNodesBetween(order, variables, order.slice(-1));
  if (labels.length === 0) return;
  const more = labels.length > MOST_LISTED ? ` and ${labels.length - MOST_LISTED} more` : "";
  const [nodes, them] = labels.length === 1 ? ["1 node", "it"] : [`${labels.length} nodes`, "them"];
  const problem = `cannot train through ${nodes}: ${labels.slice(0, MOST_LISTED).join(", ")}${more}.`;
  throw new NodegradError("NOT_DIFFERENTIABLE", "loadOnnx", `${problem} Freeze the parameters before ${them}.`);
}
