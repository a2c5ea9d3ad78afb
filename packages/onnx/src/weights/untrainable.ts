import { opaqueNodesBetween, topologicalOrder, type Value } from "@nodegrad/graph/internal";
import type { Tensor } from "@nodegrad/tensor";
import { composeAll, isFrozen, isParameter } from "@nodegrad/tensor/internal";
import type { NodeProto } from "onnx-buf";
import { evaluate } from "../evaluate.js";
import { labelOf, nodesWithin } from "../file/protos.js";
import type { Parts } from "../parts.js";

/** The opaque nodes that a gradient would have to cross. The graph is built, but not run. */
export function untrainableIn(parts: Parts, inputs: readonly Tensor[]): NodeProto[] {
  const tensors = [...parts.tensors.values()];
  let labels = new Set<string>();
  composeAll(
    "untrainableNodes",
    [...inputs, ...tensors],
    (values): Value[] => {
      const { outputs } = evaluate(parts, values);
      const trained = values
        .slice(inputs.length)
        .filter((_, index) => isParameter(tensors[index]) && !isFrozen(tensors[index]));
      labels = new Set(opaqueNodesBetween(topologicalOrder(outputs), trained, outputs));
      return [];
    },
    { exact: true },
  );
  return [...nodesWithin(parts.network.schedule)].filter((node) => labels.has(labelOf(node)));
}
