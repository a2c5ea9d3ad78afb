import { NodegradError } from "@nodegrad/base/internal";
import { countOf, isFloat, MOST_KNOWN_ELEMENTS } from "@nodegrad/graph/internal";
import type { TensorProto } from "onnx-buf";
import { WHERE } from "../file/protos.js";
import { declaredBytes, elementsOf, tensorTypeOf, withData } from "../file/tensors.js";
import type { Network } from "../network.js";
import { identitiesOf } from "./aliases.js";
import { Copies } from "./copies.js";
import { declaredWeights, namesOnlyState } from "./declared.js";
import { readsOnlyShape } from "./flow.js";
import { isTracedLiteral, isWeight, namesPositions } from "./judge.js";
import { Role, type Use, usesOf } from "./roles.js";
import { isFromTensorFlow, variablesIn } from "./tensorflow.js";
import { isUniform, valuesOf } from "./values.js";

/** What a tensor is if a state lacks it: the first of some other entries that the state has, or the file's values. */
export type Fallback = string[] | TensorProto;

export interface Findings {
  /** The same function, but no constant is a weight in one place and something else in another. */
  readonly network: Network;
  readonly weights: ReadonlySet<string>;
  /** Running statistics, and other constants that are too large to be part of a graph. */
  readonly buffers: ReadonlySet<string>;
  /** The weights that may be several which happened to be equal. */
  readonly merged: readonly string[];
  /** For the tensors that checkpoints of version 1 may lack. */
  readonly fallbacks: ReadonlyMap<string, Fallback>;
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
  const isVariable = variablesIn(network);
  const [copies, outermost, fallbacks] = [
    new Copies(network),
    new Set(network.graph.node),
    new Map<string, Fallback>(),
  ];
  let bytesLeft = [...network.constants.values()].reduce((sum, one) => sum + declaredBytes(one), SPARE_BYTES);
  const define = (name: string, proto: TensorProto): void => {
    bytesLeft -= declaredBytes(proto);
    if (bytesLeft < 0) {
      const problem = `${JSON.stringify(proto.name)} stands for so many tensors that copies would more than double the model.`;
      throw new NodegradError("TOO_LARGE", WHERE, problem);
    }
    copies.define(name, proto);
  };
  const [weights, buffers, merged] = [new Set<string>(), new Set<string>(), [] as string[]];

  for (const [root, names] of families) {
    const proto = network.constants.get(root) as TensorProto;
    const values = valuesOf(proto);
    const used = names.filter((name) => ownUses(name).length > 0);
    // A constant that is read only under other names speaks for them.
    const judged = (name: string, as: string): boolean =>
      isWeight({
        ...values,
        name: as,
        roles: rolesOf(name),
        declared: declared.get(as) ?? isVariable(as, rolesOf(name), values),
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
      if (!isTrained.has(name) || name === owner) define(name, proto);
      else if (owner !== root || used.length > trained.length) copies.link(name, owner);
    }
    if (trained.length > 0) weights.add(owner);
    for (const [name, list] of statistics) {
      const isOnlyThat = !isTrained.has(name) && list.length > 0 && list.length === ownUses(name).length;
      if (isOnlyThat) buffers.add(name);
      for (const use of list.slice(isOnlyThat ? 1 : 0)) {
        // One in a subgraph is never updated, and stays as it is.
        const own = outermost.has(use.node) ? copies.freshName(name) : root;
        buffers.add(own);
        if (own === root) continue;
        define(own, proto);
        copies.redirect(use, own);
      }
    }
    const wasConstant =
      rolesOf(root) & Role.carried || namesPositions(root) || (isFromTensorFlow(network) && values.count === 1);
    if (trained.length > 0 && wasConstant && values.count <= MOST_KNOWN_ELEMENTS) {
      fallbacks.set(owner, withData(proto, elementsOf(proto, values.dtype).slice()));
    }
    const readers = new Set(
      trained.flatMap(ownUses).flatMap(({ node, role }) => (role === Role.statistic ? [] : node)),
    );
    if (trained.length > 1 || (readers.size > 1 && values.count > 1 && isUniform(values))) merged.push(owner);
  }

  const result = copies.applied();
  for (const [name, proto] of result.constants) {
    const type = tensorTypeOf(proto);
    if (type && countOf(type.shape) > MOST_KNOWN_ELEMENTS && !weights.has(name)) buffers.add(name);
  }
  return { network: result, weights, buffers, merged, fallbacks };
}
