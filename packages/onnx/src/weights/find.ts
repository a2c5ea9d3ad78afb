import { NodegradError } from "@nodegrad/base/internal";
import { countOf, isFloat, MOST_KNOWN_ELEMENTS, type TypedArray } from "@nodegrad/graph/internal";
import type { NodeProto, TensorProto } from "onnx-buf";
import { changed, FreshNames, makeNode, typeOf, WHERE } from "../file/protos.js";
import { declaredBytes, elementsOf, tensorTypeOf } from "../file/tensors.js";
import type { Network } from "../network.js";
import { identitiesOf } from "./aliases.js";
import { declaredWeights, namesOnlyState } from "./declared.js";
import { type Candidate, isTracedLiteral, isUniform, isWeight } from "./judge.js";
import { Role, readsOnlyShape, type Use, usesOf } from "./roles.js";

export interface Findings {
  /** The same function, but no constant is a weight in one place and something else in another. */
  readonly network: Network;
  readonly weights: ReadonlySet<string>;
  /** Running statistics, and other constants that are too large to be part of a graph. */
  readonly buffers: ReadonlySet<string>;
  /** The weights that may be several which happened to be equal. */
  readonly merged: readonly string[];
}

/** The user's word on a name, if there is one. */
export type Verdict = (name: string) => boolean | undefined;

/** What setting merged constants apart may add, beyond the model's own size. */
const SPARE_BYTES = 2 ** 26;

export function findWeights(network: Network, verdict: Verdict): Findings {
  const uses = usesOf(network);
  const identities = identitiesOf(network);
  const families = new Map<string, string[]>();
  for (const [name, proto] of network.constants) {
    const type = tensorTypeOf(proto);
    if (type && isFloat(type.dtype)) families.set(name, [name]);
  }
  for (const [alias, root] of identities) families.get(root)?.push(alias);
  const ownUses = (name: string): Use[] =>
    (uses.get(name) ?? []).filter((use) => !identities.has(use.node.output[0]) && !readsOnlyShape(use));
  const rolesOf = (name: string): number => ownUses(name).reduce((all, { role }) => all | role, 0);

  const initializers = new Set(network.graph.initializer.map(({ name }) => name));
  const hasInitializerWeights = [...families].some(
    ([root, names]) => initializers.has(root) && names.some((name) => rolesOf(name) & Role.weight),
  );
  const [declared, isState] = [declaredWeights(network), namesOnlyState(network)];
  const copies = new Copies(network);
  const [weights, buffers, merged] = [new Set<string>(), new Set<string>(), [] as string[]];

  for (const [root, names] of families) {
    const proto = network.constants.get(root) as TensorProto;
    const type = tensorTypeOf(proto) as Pick<Candidate, "shape" | "dtype">;
    let array: TypedArray | undefined;
    const values = { ...type, elements: (): TypedArray => (array ??= elementsOf(proto, type.dtype)) };
    const used = names.filter((name) => ownUses(name).length > 0);
    // A constant that is read only under other names speaks for them.
    const judged = (name: string, as: string): boolean =>
      isWeight({
        ...values,
        name: as,
        roles: rolesOf(name),
        declared: declared.get(as),
        isState,
        isLiteral: hasInitializerWeights && (!initializers.has(root) || isTracedLiteral(root)),
        isQuantization: root.endsWith("_scale") && network.constants.has(root.replace(/_scale$/, "_quantized")),
      });
    const trained = used.filter((name) => {
      const as = used.includes(root) ? name : root;
      return verdict(name) ?? verdict(as) ?? (judged(name, name) || judged(name, as));
    });
    const statistics = new Map(used.map((name) => [name, ownUses(name).filter(({ role }) => role === Role.statistic)]));
    const [isTrained, hasStatistics] = [new Set(trained), [...statistics.values()].some(({ length }) => length > 0)];
    if (trained.length === 0 && !hasStatistics) continue;

    // Equal values are all that an exporter looks at, so a bias of zeros may be merged with a running mean.
    const owner = used[0] === root ? trained[0] : root;
    for (const name of used) {
      if (name === root) continue;
      if (!isTrained.has(name) || name === owner) copies.define(name, proto);
      else if (owner !== root || used.length > trained.length) copies.link(name, owner);
    }
    if (trained.length > 0) weights.add(owner);
    for (const [name, list] of statistics) {
      const isOnlyThat = !isTrained.has(name) && list.length > 0 && list.length === ownUses(name).length;
      if (isOnlyThat) buffers.add(name);
      for (const use of list.slice(isOnlyThat ? 1 : 0)) buffers.add(copies.redirect(use, proto));
    }
    const readers = new Set(
      trained.flatMap(ownUses).flatMap(({ node, role }) => (role === Role.statistic ? [] : node)),
    );
    if (trained.length > 1 || (readers.size > 1 && countOf(type.shape) > 1 && isUniform(values))) merged.push(owner);
  }

  const result = copies.applied();
  for (const [name, proto] of result.constants) {
    const type = tensorTypeOf(proto);
    if (type && countOf(type.shape) > MOST_KNOWN_ELEMENTS && !weights.has(name)) buffers.add(name);
  }
  return { network: result, weights, buffers, merged };
}

/** Gives some names and uses of a constant a copy of their own. */
class Copies {
  readonly #network: Network;
  readonly #initializers: TensorProto[] = [];
  readonly #sources = new Map<string, string | undefined>();
  readonly #inputs = new Map<NodeProto, string[]>();
  #outermost: ReadonlySet<NodeProto> | undefined;
  #names: FreshNames | undefined;
  #bytesLeft: number;

  constructor(network: Network) {
    this.#network = network;
    this.#bytesLeft = [...network.constants.values()].reduce((sum, one) => sum + declaredBytes(one), SPARE_BYTES);
  }

  /** An initializer takes the place of the `Identity` that gave this name. */
  define(name: string, proto: TensorProto): void {
    this.#bytesLeft -= declaredBytes(proto);
    if (this.#bytesLeft < 0) {
      const problem = `${JSON.stringify(proto.name)} stands for so many tensors that copies would more than double the model.`;
      throw new NodegradError("TOO_LARGE", WHERE, problem);
    }
    this.#initializers.push(changed(proto, { name }));
    this.#sources.set(name, undefined);
  }

  link(name: string, source: string): void {
    this.#sources.set(name, source);
  }

  /** Returns the name that the use reads from now on. One in a subgraph stays as it is. */
  redirect({ node, index }: Use, proto: TensorProto): string {
    this.#outermost ??= new Set(this.#network.graph.node);
    if (!this.#outermost.has(node)) return proto.name;
    this.#names ??= new FreshNames(this.#network.graph);
    const name = this.#names.like(node.input[index]);
    this.define(name, proto);
    this.#inputs.set(node, (this.#inputs.get(node) ?? node.input).with(index, name));
    return name;
  }

  applied(): Network {
    if (this.#sources.size === 0) return this.#network;
    const { node: nodes, initializer } = this.#network.graph;
    const node = nodes.flatMap((one) => {
      if (typeOf(one) !== "Identity" || !this.#sources.has(one.output[0])) {
        return this.#inputs.has(one) ? changed(one, { input: this.#inputs.get(one) }) : one;
      }
      const source = this.#sources.get(one.output[0]);
      return source === undefined ? [] : makeNode("Identity", [source], one.output);
    });
    return this.#network.with({ node, initializer: initializer.concat(this.#initializers) });
  }
}
