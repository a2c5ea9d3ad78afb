import type { Network } from "../network.js";
import { scopeOf } from "./aliases.js";
import { callOf, foldedSources, namesOnlyState, signatureOf } from "./declared.js";
import { isGenerated, lastPartOf } from "./judge.js";
import type { Use } from "./roles.js";
import { isFromTensorFlow, layerOf } from "./tensorflow.js";
import { isUniform, isZerosAndOnes, type Values } from "./values.js";

// Exporters keep one of several constants that are equal, such as the scales of norms that were never trained. What
// else the file holds often tells whose each use was.

/** A weight with more than one use. */
export interface Shared {
  readonly root: string;
  readonly values: Values;
  readonly uses: readonly Use[];
  /** Whether one of the uses looks rows up in it. */
  readonly isTable: boolean;
}

/** The use read a number in the model's code. */
export const LITERAL: unique symbol = Symbol("literal");

/** Uses with one owner read one parameter. Undefined stands for the one that the weight is named after. */
export type Owner = string | typeof LITERAL | undefined;

/** Gives the owner of each use, or nothing if the file does not tell. */
export type Owners = (shared: Shared) => readonly Owner[] | undefined;

export function ownersIn(network: Network, all: readonly Shared[]): Owners {
  const byExporter = ((): Owners => {
    if (signatureOf(network).size > 0) return dynamoOwners(network);
    if (namesOnlyState(network)) return torchScriptOwners(all);
    return isFromTensorFlow(network) ? tensorFlowOwners : () => undefined;
  })();
  return (shared) => {
    const { root, values, uses, isTable } = shared;
    // No two tables are drawn equal, and layers that are copied hold none.
    if (isTable && !isUniform(values)) return uses.map(() => undefined);
    const owners = byExporter(shared);
    const mayBeLiteral = isRound(values) && (isGenerated(root) || isFromTensorFlow(network));
    const isBound = ({ role }: Use): boolean => role === 0 && mayBeLiteral;
    return uses.some(isBound) ? uses.map((use, index) => (isBound(use) ? LITERAL : owners?.[index])) : owners;
  };
}

/** A single number such as code has: 0, 1, 0.5. */
function isRound({ count, at }: Values): boolean {
  return count === 1 && Number.isInteger(2 * at(0));
}

/** Each node notes the parameters that its call took, and those that were merged away are still in the signature. */
function dynamoOwners(network: Network): Owners {
  const signature = signatureOf(network);
  const parameters = new Map(
    [...signature].flatMap(([id, { kind, name }]) => (kind === "PARAMETER" ? [[id, name]] : [])),
  );
  const [names, folded] = [new Set(parameters.values()), foldedSources(network)];
  const present = new Set([...network.constants.keys(), ...[...folded.values()].flat()]);
  const missing = new Map<string, string[]>();
  for (const name of [...names].filter((one) => !present.has(one))) {
    const module = name.split(".").slice(0, -1).join(".");
    if (!missing.get(module)?.push(name)) missing.set(module, [name]);
  }
  return ({ root, values, uses }) => {
    const calls = uses.map(({ node }) => callOf(node));
    if (calls.includes(undefined)) return undefined;
    const sources = (folded.get(root) ?? [root]).filter((name) => names.has(name));
    const taken = calls.map((call) => call?.args.flatMap((argument) => parameters.get(argument.slice(1)) ?? []) ?? []);
    const isFresh = isUniform(values);
    const isNamed = taken.some((list) => list.includes(root));
    return uses.map(({ node }, index): Owner => {
      // A group norm is an instance norm with a scale of ones, and its own scale after that.
      if (node.opType === "InstanceNormalization" && /group_norm/.test(calls[index]?.target ?? "")) return LITERAL;
      if (taken[index].some((name) => sources.includes(name))) return undefined;
      const own = taken[index].filter((name) => !present.has(name));
      const candidates = own.length > 0 || !isFresh ? own : (missing.get(scopeOf(node)) ?? []);
      const kind = lastPartOf(sources[0] ?? root);
      return (
        candidates.find((name) => lastPartOf(name) === kind) ??
        candidates[0] ??
        (isFresh && isNamed ? LITERAL : undefined)
      );
    });
  };
}

/** A parameter is listed once however often it is read, so a second name is a second parameter. Not so its transposes. */
function torchScriptOwners(all: readonly Shared[]): Owners {
  const nameOf = ({ node, index }: Use): string => node.input[index];
  const hasCopiedLayers = all.some(
    ({ root, values, uses, isTable }) =>
      !isTable && uses.some((use) => nameOf(use) !== root && !isGenerated(nameOf(use))) && !isUniform(values),
  );
  return ({ root, values, uses }) => {
    const scopes = new Set(uses.map(({ node }) => scopeOf(node)));
    // The second call of a module is "linear_1".
    const moduleOf = ({ node }: Use): string =>
      [scopeOf(node).replace(/_\d+(?=\.|$)/g, ""), scopeOf(node).replace(/_\d+$/, "")].find((one) => scopes.has(one)) ??
      scopeOf(node);
    const home = moduleOf(uses.find((use) => nameOf(use) === root) ?? uses[0]);
    const mayBeEqual = hasCopiedLayers || isUniform(values);
    return uses.map((use) => {
      if (nameOf(use) === root) return undefined;
      if (!isGenerated(nameOf(use))) return nameOf(use);
      return mayBeEqual && moduleOf(use) !== home ? moduleOf(use) : undefined;
    });
  };
}

/** Keras draws each layer's kernel anew, so only what starts uniform is equal by chance. */
function tensorFlowOwners({ root, values, uses }: Shared): Owner[] {
  const layers = uses.map(({ node }) => layerOf(node.name));
  const isFresh = values.count === 1 ? isRound(values) : isUniform(values) || isZerosAndOnes(values);
  if (!isFresh) return uses.map(() => undefined);
  const home = layers.includes(layerOf(root)) ? layerOf(root) : layers[0];
  return uses.map(({ node }, index) => {
    // A Loop is named after its layer, and the weights after the layer's cell.
    if (layers[index] === home || (node.opType === "Loop" && home.startsWith(`${layers[index]}/`))) return undefined;
    return values.shape.length === 0 ? LITERAL : layers[index];
  });
}
