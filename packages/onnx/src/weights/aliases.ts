import type { NodeProto } from "onnx-buf";
import { nodesWithin, noteOf, typeOf } from "../file/protos.js";
import type { Network } from "../network.js";
import { isGenerated } from "./judge.js";

/** For each name that `Identity` nodes give to a constant, the constant's own. */
export function identitiesOf(network: Network): Map<string, string> {
  const roots = new Map<string, string>();
  for (const node of network.graph.node.filter((one) => typeOf(one) === "Identity")) {
    const root = roots.get(node.input[0]) ?? node.input[0];
    if (network.constants.has(root) && node.output[0]) roots.set(node.output[0], root);
  }
  return roots;
}

/**
 * Exporters rename the weights that they transpose or fold, to "onnx::MatMul_1234" or "val_67", where no pattern
 * would find them. This gives each a path from the node that reads it: "encoder.layer.0.output.dense.MatMul".
 */
export function readablePaths(network: Network, isWeight: (name: string) => boolean): Map<string, string> {
  const paths = new Map<string, string>();
  const counts = new Map<string, number>();
  for (const node of nodesWithin(network.graph.node)) {
    const unnamed = node.input.filter((name) => isWeight(name) && isGenerated(name));
    const scope = unnamed.length > 0 ? scopeOf(node) : "";
    for (const name of scope ? unnamed : []) {
      const path = `${scope}.${node.opType}`;
      const count = counts.get(path) ?? 0;
      counts.set(path, count + 1);
      paths.set(count === 0 ? path : `${path}_${count}`, name);
    }
  }
  return paths;
}

/** The path of the PyTorch module that a node came from, as either exporter notes it. */
export function scopeOf(node: NodeProto): string {
  const scopes = noteOf(node, "pkg.torch.onnx.name_scopes");
  if (scopes) return Array.from(scopes.matchAll(/'([^']*)'/g), ([, scope]) => scope).at(-2) ?? "";
  const parts = node.name.split("/").slice(0, -1).filter(Boolean);
  // An entry of a Sequential repeats its holder: "/layer1/layer1.0/conv1".
  return parts.filter((part, index) => !parts[index + 1]?.startsWith(`${part}.`)).join(".");
}
