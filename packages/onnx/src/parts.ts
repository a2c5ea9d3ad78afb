import { invalidArgument } from "@nodegrad/base/internal";
import type { Tensor } from "@nodegrad/tensor";
import { isParameter } from "@nodegrad/tensor/internal";
import type { Network } from "./network.js";
import { identitiesOf, readablePaths } from "./weights/aliases.js";
import type { Fallback } from "./weights/find.js";
import { headPaths, headsOf, namesakeOf, pathsAt, productsOf, tablesOf } from "./weights/heads.js";

/** A low-rank change to a weight. Its two matrices are among the tensors. */
export interface Adapter {
  readonly scale: number;
  readonly dropout?: number;
  /** The weight is [in, out], and not [out, in…]. */
  readonly isTransposed: boolean;
  /** The two weights that were one until the adapter came. It belongs to one of them. */
  readonly tie?: { readonly table: string; readonly head: string; readonly isTransposed: boolean };
}

/** What an imported model consists of. Surgery takes one and gives another. */
export interface Parts {
  readonly network: Network;
  /** The constants that are weights or buffers, and the matrices of adapters, each under its own name alone. */
  readonly tensors: ReadonlyMap<string, Tensor>;
  /** By the name of the weight. */
  readonly adapters: ReadonlyMap<string, Adapter>;
  /** The weights that an exporter may have merged. */
  readonly merged: readonly string[];
  /** For the tensors that an earlier checkpoint may lack. */
  readonly fallbacks: ReadonlyMap<string, Fallback>;
}

/** Tells whether a constant's own name is that of a weight. */
export function isWeightIn({ tensors }: Pick<Parts, "tensors">): (name: string) => boolean {
  return (name) => tensors.has(name) && isParameter(tensors.get(name) as Tensor);
}

export function adapterNames(weight: string): [a: string, b: string] {
  return [`${weight}.loraA`, `${weight}.loraB`];
}

/** For every path of a tensor, the name in the graph that it stands for. Their own names come first. */
export function pathsOf({ network, tensors, adapters }: Parts): Map<string, string> {
  const identities = identitiesOf(network);
  const paths = new Map(Array.from(tensors.keys(), (name) => [name, name]));
  for (const [alias, root] of identities) if (tensors.has(root)) paths.set(alias, alias);
  const isWeight = isWeightIn({ tensors });
  const add = (path: string, name: string): unknown => paths.has(path) || paths.set(path, name);
  for (const [path, name] of readablePaths(network, (one) => isWeight(identities.get(one) ?? one))) add(path, name);
  // A tied weight has one name, and is found by both of its layers.
  const [heads, products] = [headsOf(network, isWeight), productsOf(network)];
  for (const head of heads) for (const path of headPaths(head)) add(path, head.root);
  for (const [table, lookup] of tablesOf(network, isWeight)) {
    const isShared = heads.some(({ root }) => root === table) || namesakeOf(table, lookup, products);
    for (const path of isShared ? pathsAt(lookup) : []) add(path, table);
  }
  for (const [path, name] of [...paths]) {
    const root = identities.get(name) ?? name;
    if (!adapters.has(root)) continue;
    for (const [index, alias] of adapterNames(path).entries()) paths.set(alias, adapterNames(root)[index]);
  }
  return paths;
}

/** Every tensor by every path. */
export function tensorsByPath(parts: Parts): Map<string, Tensor> {
  const identities = identitiesOf(parts.network);
  return new Map(
    Array.from(pathsOf(parts), ([path, name]) => [path, parts.tensors.get(identities.get(name) ?? name) as Tensor]),
  );
}

/** The weight of the file that a path leads to: the name that it is read by there, and its own. */
export function weightAt(where: string, parts: Parts, path: string): { name: string; root: string; tensor: Tensor } {
  const name = pathsOf(parts).get(path) ?? path;
  const root = identitiesOf(parts.network).get(name) ?? name;
  const tensor = parts.tensors.get(root);
  if (tensor && isParameter(tensor) && parts.network.constants.has(root)) return { name, root, tensor };
  throw invalidArgument(where, "the path", "that of a weight, as parameters() lists them", path);
}
