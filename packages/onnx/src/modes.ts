import type { GraphProto, NodeProto } from "onnx-buf";
import { attributeOf, changed, mapSubgraphs, nodesWithin, readsOf, typeOf } from "./file/protos.js";
import type { Network } from "./network.js";
import { identitiesOf } from "./weights/aliases.js";

// A file that was exported in training mode says so in its nodes. Here the module's mode decides instead.

interface Modes {
  /** With no dropout, and with stored statistics. */
  readonly evaluation: Network;
  /** The outputs of the batch norms that update their statistics in training. */
  readonly trainedNorms: ReadonlySet<string>;
}

const known = new WeakMap<Network, Modes>();

export function modesOf(network: Network): Modes {
  const modes = known.get(network) ?? findModes(network);
  known.set(network, modes);
  return modes;
}

function findModes(network: Network): Modes {
  const { graph, constants } = network;
  const identities = identitiesOf(network);
  const isStored = (name: string): boolean => constants.has(identities.get(name) ?? name);
  const read = new Set([...graph.node.flatMap(readsOf), ...graph.output.map(({ name }) => name)]);
  const norms = new Set(
    graph.node.filter(
      (node) =>
        typeOf(node) === "BatchNormalization" &&
        attributeOf(node, "training_mode")?.i &&
        node.input.slice(3).every(isStored) &&
        !node.output.slice(1).some((name) => read.has(name)),
    ),
  );
  // A flag that is an input of the model stays the caller's to set.
  const drops = (node: NodeProto): boolean => typeOf(node) === "Dropout" && isStored(node.input[2]);
  const trainedNorms = new Set(Array.from(norms, ({ output }) => output[0]));
  if (norms.size === 0 && ![...nodesWithin(graph.node)].some(drops)) return { evaluation: network, trainedNorms };

  const settled = (node: NodeProto): NodeProto => {
    if (drops(node)) return changed(node, { input: node.input.slice(0, node.input[1] ? 2 : 1) });
    if (!norms.has(node)) return mapSubgraphs(node, within);
    const attribute = node.attribute.filter(({ name }) => name !== "training_mode");
    return changed(node, { attribute, output: node.output.slice(0, 1) });
  };
  const within = (inner: GraphProto): GraphProto => changed(inner, { node: inner.node.map(settled) });
  return { evaluation: network.with(within(graph)), trainedNorms };
}
