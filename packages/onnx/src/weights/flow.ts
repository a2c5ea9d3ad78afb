import type { NodeProto } from "onnx-buf";
import { attributeOf, subgraphsOf } from "../file/protos.js";
import type { Network } from "../network.js";
import { portOf } from "../signature.js";

// What flows through a graph from its inputs, which tells its constants' uses apart.

export interface Flow {
  /** The names that carry data, as opposed to ids, masks and positions. */
  readonly activations: ReadonlySet<string>;
  /** The nodes that turn ids into data. */
  readonly lookups: ReadonlySet<NodeProto>;
  /** The nodes that shift or scale an input by a constant, before any layer has read it. */
  readonly preparations: ReadonlySet<NodeProto>;
  /** Those among them that subtract or divide, or that multiply what was just centred. */
  readonly standardizations: ReadonlySet<NodeProto>;
}

/** They hand the elements of their first input on. */
export const MOVES: ReadonlySet<string> = new Set(
  "Cast CastLike Concat DequantizeLinear Expand Flatten Gather Identity Pad QuantizeLinear Reshape Resize SequenceAt SequenceConstruct Slice Split SplitToSequence Squeeze Tile Transpose Unsqueeze".split(
    " ",
  ),
);
const ARITHMETIC = new Set(["Add", "Div", "Mul", "Sub"]);

export function readsOnlyShape({ node, index }: { readonly node: NodeProto; readonly index: number }): boolean {
  return node.opType === "Shape" || node.opType === "Size" || (node.opType === "CastLike" && index === 1);
}

/** What an input of a `Loop` or a `Scan` is called in its body. */
export interface Passage {
  readonly name: string;
  /** False for a state that the body changes, of which the input is only the first value. */
  readonly lasts: boolean;
  /** The body's output that only hands it on to the next round. */
  readonly echo?: string;
}

/** By the index of the node's input. */
export function passagesOf(node: NodeProto): Map<number, Passage> {
  const body = node.opType === "Loop" || node.opType === "Scan" ? attributeOf(node, "body")?.g : undefined;
  if (body === undefined) return new Map();
  const sources = new Map<string, string>();
  for (const { opType, input, output } of body.node) {
    if (opType === "Identity") sources.set(output[0], sources.get(input[0]) ?? input[0]);
  }
  // A Loop's body also takes the round's number, and both take a condition.
  const [first, shift] = node.opType === "Loop" ? [2, 1] : [0, 0];
  const states = body.input.length - Number(attributeOf(node, "num_scan_inputs")?.i ?? 0);
  const passages = body.input.map(({ name }, index): [number, Passage] => {
    if (index >= states) return [index, { name, lasts: true }];
    const next = body.output[index - shift]?.name;
    return [index, (sources.get(next) ?? next) === name ? { name, lasts: true, echo: next } : { name, lasts: false }];
  });
  return new Map(passages.slice(first));
}

/** `nodes` are in order, with those of a subgraph after the node that holds it. */
export function flowOf(network: Network, nodes: readonly NodeProto[]): Flow {
  const isData = ({ dtype }: { readonly dtype?: string }): boolean => !["int32", "int64", "bool"].includes(dtype ?? "");
  const ports = [...network.inputs, ...nodes.flatMap(subgraphsOf).flatMap(({ input }) => input)].map(portOf);
  const activations = new Set(ports.filter(isData).map(({ name }) => name));
  const varying = new Set(ports.map(({ name }) => name));
  const lookups = new Set<NodeProto>();
  for (const node of nodes) {
    for (const [index, { name, lasts }] of passagesOf(node)) {
      if (lasts && !varying.has(node.input[index])) for (const names of [varying, activations]) names.delete(name);
    }
    const read = node.input.filter((name, index) => name !== "" && !readsOnlyShape({ node, index }));
    const hasSubgraphs = subgraphsOf(node).length > 0;
    if (!hasSubgraphs && !read.some((name) => varying.has(name))) continue;
    if (node.opType === "Gather" && !varying.has(node.input[0])) lookups.add(node);
    const isActivation =
      hasSubgraphs ||
      lookups.has(node) ||
      node.opType === "EmbedLayerNormalization" ||
      read.some((name) => activations.has(name));
    for (const name of node.output) {
      varying.add(name);
      if (isActivation) activations.add(name);
    }
  }
  const raw = network.inputs.map(({ name }) => name).filter((name) => activations.has(name));
  return { activations, lookups, ...preparationsOf(network, new Set(raw), varying) };
}

function preparationsOf(
  { graph }: Network,
  raw: Set<string>,
  varying: ReadonlySet<string>,
): Pick<Flow, "preparations" | "standardizations"> {
  const [preparations, standardizations] = [new Set<NodeProto>(), new Set<NodeProto>()];
  const centred = new Set<string>();
  for (const node of graph.node) {
    const { opType, input, output } = node;
    const read = input.filter((name) => varying.has(name));
    const handsOn = MOVES.has(opType) || opType === "Clip" || opType === "Log";
    if (handsOn && raw.has(input[0]) && (opType !== "Concat" || read.every((name) => raw.has(name)))) {
      for (const name of output) raw.add(name);
    }
    // TensorFlow folds a batch norm, which is trained, into a scale and a shift.
    if (!ARITHMETIC.has(opType) || read.length !== 1 || !raw.has(read[0]) || /batch_?norm/i.test(node.name)) continue;
    raw.add(output[0]);
    preparations.add(node);
    if (opType === "Sub") centred.add(output[0]);
    if (opType === "Sub" || opType === "Div" || (opType === "Mul" && centred.has(read[0]))) standardizations.add(node);
  }
  return { preparations, standardizations };
}
