import type { NodeProto } from "onnx-buf";
import { typeOf } from "../file/protos.js";
import type { Network } from "../network.js";
import { identitiesOf, scopeOf } from "./aliases.js";

/** A product that reads another layer's weight, as the output layer of a language model reads the embedding. */
export interface Head {
  readonly root: string;
  readonly product: NodeProto;
  /** The node that turns the weight for it, if one does. */
  readonly link: NodeProto | undefined;
}

/** The weights that rows are looked up in, each with the first node that does so. */
export function tablesOf(network: Network, isWeight: (name: string) => boolean): Map<string, NodeProto> {
  const identities = identitiesOf(network);
  const lookups = network.graph.node.filter((node) => typeOf(node) === "Gather").reverse();
  const entries = lookups.map((node) => [identities.get(node.input[0]) ?? node.input[0], node] as const);
  return new Map(entries.filter(([root]) => isWeight(root)));
}

/** Each matrix product, with the constant that is its second operand, as it stands or transposed. */
export function productsOf(network: Network): Head[] {
  const identities = identitiesOf(network);
  const { node: nodes } = network.graph;
  const links = new Map(nodes.filter((node) => typeOf(node) === "Transpose").map((node) => [node.output[0], node]));
  const seconds = new Map(
    nodes.filter((node) => typeOf(node) === "Identity").map(({ input, output }) => [output[0], input[0]]),
  );
  return nodes.flatMap((product) => {
    if (!/MatMul$|Gemm$/.test(product.opType)) return [];
    const link = links.get(seconds.get(product.input[1]) ?? product.input[1]);
    const read = link?.input[0] ?? product.input[1];
    const root = identities.get(read) ?? read;
    return network.constants.get(root)?.dims.length === 2 ? { root, product, link } : [];
  });
}

/** The products that read a table, or a transpose that `tie` made, which unlike an exporter's has no name. */
export function headsOf(network: Network, isWeight: (name: string) => boolean): Head[] {
  const tables = tablesOf(network, isWeight);
  return productsOf(network).filter(({ root, link }) => tables.has(root) || (isWeight(root) && link?.name === ""));
}

/** The paths of a node's weight in the module that it came from, whatever the file calls it. */
export function pathsAt(node: NodeProto): string[] {
  const scope = scopeOf(node) || node.name.replace(/^\//, "");
  return scope ? [`${scope}.${node.opType}`, `${scope}.weight`] : [];
}

/** The paths that mean the product's side of a tie. */
export function headPaths({ root, product, link }: Head): string[] {
  return [...pathsAt(product), product.input[1], ...(link?.output ?? [])].filter((path) => path !== root);
}

/** PyTorch's dynamo exporter calls a tied table "lm_head.weight". This gives the product that it is named after. */
export function namesakeOf(table: string, lookup: NodeProto, products: readonly Head[]): Head | undefined {
  if (pathsAt(lookup).includes(table)) return undefined;
  const named = products.find(({ product }) => pathsAt(product).includes(table));
  return named ?? (scopeOf(lookup) === "" && /head\.weight$/.test(table) ? products.at(-1) : undefined);
}
