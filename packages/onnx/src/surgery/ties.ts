import { checkOptions, flag, NodegradError } from "@nodegrad/base/internal";
import { formatType, sameShape } from "@nodegrad/graph/internal";
import { parameter, type Tensor } from "@nodegrad/tensor";
import { isFrozen, setFrozen } from "@nodegrad/tensor/internal";
import type { NodeProto, TensorProto } from "onnx-buf";
import { sorted } from "../file/order.js";
import { attributeOf, changed, makeNode, typeOf } from "../file/protos.js";
import { type Parts, weightAt } from "../parts.js";
import { identitiesOf } from "../weights/aliases.js";
import { Copies } from "../weights/copies.js";
import { withVerdict } from "../weights/declared.js";
import { readsOnlyShape } from "../weights/flow.js";
import type { Head } from "../weights/heads.js";

export interface TieOptions {
  /** Whether the second is the first transposed. Default: as their shapes show, or for a square their values. */
  readonly transpose?: boolean;
}

/** The second weight's uses read the first from now on. */
export function tied(parts: Parts, keptPath: string, replacedPath: string, options: TieOptions): Parts {
  const where = "tie";
  checkOptions(where, options, ["transpose"]);
  const [kept, replaced] = [keptPath, replacedPath].map((path) => weightAt(where, parts, path));
  const merged = parts.merged.filter((name) => name !== replaced.root);
  if (kept.root === replaced.root) return { ...parts, merged };
  for (const { root } of [kept, replaced]) refuseAdapted(where, parts, root);

  const [a, b] = [kept.tensor, replaced.tensor];
  const transpose = flag(where, "transpose", options.transpose ?? looksTransposed(a, b));
  if (a.dtype !== b.dtype || !sameShape(transpose ? a.shape.toReversed() : a.shape, b.shape)) {
    const problem = `"${keptPath}" is ${formatType(a)} and "${replacedPath}" is ${formatType(b)}.`;
    throw new NodegradError("SHAPE_MISMATCH", where, `${problem} They must be equal, or one the other's transpose.`);
  }
  const { graph } = parts.network;
  const others = ({ name }: { readonly name: string }): boolean => name !== replaced.name;
  const link = transpose
    ? makeNode("Transpose", [kept.root], [replaced.name], { perm: [...a.shape.keys()].reverse() })
    : makeNode("Identity", [kept.root], [replaced.name]);
  const node = [link, ...graph.node.filter(({ output }) => output[0] !== replaced.name)];
  const [initializer, input] = [graph.initializer.filter(others), graph.input.filter(others)];
  return {
    ...parts,
    network: parts.network.with(sorted(changed(graph, { node, initializer, input }))),
    tensors: new Map([...parts.tensors].filter(([name]) => name !== replaced.name)),
    merged,
  };
}

function looksTransposed(a: Tensor, b: Tensor): boolean {
  if (a.shape.length !== 2 || !sameShape(a.shape.toReversed(), b.shape)) return false;
  if (a.shape[0] !== a.shape[1]) return true;
  const differences = [a, a.transpose(0, 1)].map((x) => x.notEqual(b).any().item());
  return differences[0] > differences[1];
}

function refuseAdapted(where: string, { adapters }: Parts, name: string): void {
  if (!adapters.has(name)) return;
  throw new NodegradError(
    "INVALID_ARGUMENT",
    where,
    `"${name}" has an adapter. Call ${where} before addLora, or after mergeLora.`,
  );
}

/** What a path stands for gets a weight of its own: a second name or a transpose, or else each use of the weight. */
export function untied(parts: Parts, path: string): Parts {
  const where = "untie";
  const identities = identitiesOf(parts.network);
  const link = parts.network.graph.node.find((node) => node.output[0] === path && typeOf(node) === "Transpose");
  const { name, root, tensor } = weightAt(where, parts, link?.input[0] ?? path);
  refuseAdapted(where, parts, root);
  const splitter = new Splitter(parts);
  if (link) {
    const order = attributeOf(link, "perm")?.ints.map(Number) ?? [...tensor.shape.keys()].reverse();
    splitter.define(path, root, tensor.permute(order));
  } else if (name !== root) {
    splitter.define(name, root, tensor);
  } else if (!splitter.splitAll([root], identities)) {
    // Loading may have set it apart already.
    if ([...parts.fallbacks].some(([copy, from]) => Array.isArray(from) && [copy, ...from].includes(root)))
      return parts;
    throw new NodegradError("INVALID_ARGUMENT", where, `"${path}" has one use, and is tied to nothing.`);
  }
  return splitter.applied(name === root && !link ? [root] : []);
}

/** Gives a product a weight of its own, under the name that is returned. */
export function withOwnWeight(parts: Parts, { root, product, link }: Head): [Parts, string] {
  const [splitter, tensor] = [new Splitter(parts), parts.tensors.get(root) as Tensor];
  const read = link?.output[0] ?? product.input[1];
  const name = read === root ? splitter.copies.freshName(`onnx::${product.opType}`) : read;
  splitter.define(name, root, link ? tensor.transpose(0, 1) : tensor);
  if (read === root) splitter.copies.redirect({ node: product, index: 1 }, name);
  return [splitter.applied([]), name];
}

/** Undoes all that an exporter may have merged. */
export function unmerged(parts: Parts): Parts {
  for (const name of parts.merged) refuseAdapted("untie", parts, name);
  const splitter = new Splitter(parts);
  splitter.splitAll(parts.merged, identitiesOf(parts.network));
  return splitter.applied(parts.merged);
}

/** For each merged weight that is still shared, its own name and the others that it is read by. */
export function mergedGroups({ network, merged }: Parts): string[][] {
  const identities = identitiesOf(network);
  const groups = new Map(merged.map((root) => [root, [root]]));
  for (const [alias, root] of identities) groups.get(root)?.push(alias);
  const readers = new Map(merged.map((root) => [root, 0]));
  for (const name of network.graph.node.flatMap(({ input }) => input)) {
    if (readers.has(name)) readers.set(name, (readers.get(name) ?? 0) + 1);
  }
  return [...groups.values()].filter((names) => names.length > 1 || (readers.get(names[0]) ?? 0) > 1);
}

class Splitter {
  readonly #parts: Parts;
  readonly #tensors: Map<string, Tensor>;
  readonly copies: Copies;

  constructor(parts: Parts) {
    this.#parts = parts;
    this.#tensors = new Map(parts.tensors);
    this.copies = new Copies(parts.network);
  }

  /** A new weight, in the place of the node that gave this name if there is one. */
  define(name: string, root: string, value: Tensor): void {
    const copy = parameter(value);
    setFrozen(copy, isFrozen(this.#tensors.get(root) as Tensor));
    this.#tensors.set(name, copy);
    const proto = withVerdict(this.#parts.network.constants.get(root) as TensorProto, true);
    this.copies.define(name, changed(proto, { dims: value.shape.map(BigInt) }));
  }

  /** One copy for each further name of a weight, or if it has none, for each further use. False if there is neither. */
  splitAll(roots: readonly string[], identities: ReadonlyMap<string, string>): boolean {
    const { graph } = this.#parts.network;
    const uses = new Map(roots.map((root) => [root, [] as { node: NodeProto; index: number }[]]));
    for (const node of graph.node.filter(({ output }) => !identities.has(output[0]))) {
      for (const [index, name] of node.input.entries()) {
        if (!readsOnlyShape({ node, index })) uses.get(identities.get(name) ?? name)?.push({ node, index });
      }
    }
    for (const [root, list] of uses) {
      const tensor = this.#tensors.get(root) as Tensor;
      const names = new Set(list.map(({ node, index }) => node.input[index]));
      if (names.size > 1) {
        names.delete(names.has(root) ? root : [...names][0]);
        for (const name of names) this.define(name, root, tensor);
        continue;
      }
      for (const { node, index } of list.slice(1)) {
        const name = this.copies.freshName(root);
        this.define(name, root, tensor);
        this.copies.redirect({ node, index }, name);
      }
    }
    return this.#tensors.size > this.#parts.tensors.size;
  }

  /** `settled` are no longer in doubt. */
  applied(settled: readonly string[]): Parts {
    const gone = new Set(settled);
    const merged = this.#parts.merged.filter((name) => !gone.has(name));
    return { ...this.#parts, network: this.copies.applied(), tensors: this.#tensors, merged };
  }
}
