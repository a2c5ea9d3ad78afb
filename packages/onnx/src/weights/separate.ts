import type { TensorProto } from "onnx-buf";
import { typeOf } from "../file/protos.js";
import { declaredBytes } from "../file/tensors.js";
import type { Network } from "../network.js";
import { identitiesOf } from "./aliases.js";
import { Copies } from "./copies.js";
import { signatureOf, withVerdict } from "./declared.js";
import type { Findings } from "./find.js";
import { readsOnlyShape } from "./flow.js";
import { LITERAL, type Owner, ownersIn, type Shared } from "./owners.js";
import { type Use, usesOf } from "./roles.js";
import { valuesOf } from "./values.js";

/** A small file can stand for any number of copies. Past this, weights stay merged. */
const MOST_BYTES = 2 ** 30;

/** Gives each parameter that the exporter merged with an equal one a weight of its own. `file` is the network as read. */
export function separated(findings: Findings, file: Network): Findings {
  const { network } = findings;
  const all = sharedWeights(findings, file);
  const ownersOf = ownersIn(network, all);
  const parameters = new Set(Array.from(signatureOf(network).values(), ({ name }) => name));
  const copies = new Copies(network);
  const [weights, buffers, merged] = [findings.weights, findings.buffers, findings.merged].map((one) => new Set(one));
  const fallbacks = new Map(findings.fallbacks);
  let bytesLeft = MOST_BYTES;

  for (const shared of all) {
    const { root, uses } = shared;
    const owners = ownersOf(shared);
    if (owners === undefined) continue;
    const groups = new Map<Owner, Use[]>();
    for (const [index, owner] of owners.entries())
      if (!groups.get(owner)?.push(uses[index])) groups.set(owner, [uses[index]]);
    groups.delete(groups.has(undefined) ? undefined : (owners.find((owner) => owner !== LITERAL) ?? LITERAL));
    const proto = network.constants.get(root) as TensorProto;
    if (groups.size * declaredBytes(proto) > bytesLeft) {
      merged.add(root);
      continue;
    }
    bytesLeft -= groups.size * declaredBytes(proto);
    merged.delete(root);

    for (const [owner, group] of groups) {
      const aliases = group.map(({ node, index }) => node.input[index]).filter((name) => name !== root);
      // As `untie` would name it.
      const numbered = aliases[0] ?? copies.freshName(root);
      const isKnown = aliases.length === 0 && parameters.has(root) && parameters.has(owner as string);
      const name = isKnown ? copies.freshName(owner as string) : numbered;
      copies.define(name, withVerdict(proto, owner !== LITERAL));
      for (const use of group) {
        const read = use.node.input[use.index];
        if (read === root) copies.redirect(use, name);
        else if (read !== name) copies.link(read, name);
      }
      // A bound or a count has to be known while tracing, and is no part of the state.
      if (owner === LITERAL && group.some(({ role }) => role === 0)) continue;
      (owner === LITERAL ? buffers : weights).add(name);
      fallbacks.set(name, [numbered, root]);
    }
  }
  return { network: copies.applied(), weights, buffers, merged: [...merged], fallbacks };
}

function sharedWeights({ network, weights }: Findings, file: Network): Shared[] {
  const [uses, identities] = [usesOf(network), identitiesOf(network)];
  const names = new Map(Array.from(weights, (root) => [root, [root]]));
  for (const [alias, root] of identities) names.get(root)?.push(alias);
  // Exporters name their nodes, and `tie` does not.
  const tied = new Set(
    file.graph.node.flatMap((node) => (typeOf(node) === "Identity" && !node.name ? node.output : [])),
  );
  return [...names].flatMap(([root, family]) => {
    const list = family
      .flatMap((name) => uses.get(name) ?? [])
      .filter((use) => !identities.has(use.node.output[0]) && !readsOnlyShape(use));
    if (list.length < 2 || family.some((name) => tied.has(name))) return [];
    const isTable = list.some(({ node, index }) => node.opType === "Gather" && index === 0);
    return { root, values: valuesOf(network.constants.get(root) as TensorProto), uses: list, isTable };
  });
}
