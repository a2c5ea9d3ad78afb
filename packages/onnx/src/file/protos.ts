import { create, type Message } from "@bufbuild/protobuf";
import { NodegradError } from "@nodegrad/base/internal";
import {
  type AttributeProto,
  AttributeProtoSchema,
  AttributeProto_AttributeType as AttributeType,
  type GraphProto,
  type NodeProto,
  NodeProtoSchema,
  type StringStringEntryProto,
  StringStringEntryProtoSchema,
  type TensorProto,
} from "onnx-buf";

export const WHERE = "loadOnnx";

export function badFile(problem: string, options?: ErrorOptions): NodegradError {
  return new NodegradError("BAD_FILE", WHERE, problem, options);
}

/** A shallow copy with some fields replaced. The defaults of absent fields are on the prototype. */
export function changed<M extends Message>(message: M, changes: Partial<M>): M {
  return Object.assign(Object.create(Object.getPrototypeOf(message)), message, changes);
}

type Noted = Message & { metadataProps: StringStringEntryProto[] };

export function noteOf(holder: Noted, key: string): string | undefined {
  return holder.metadataProps.find((entry) => entry.key === key)?.value;
}

export function withNote<M extends Noted>(holder: M, key: string, value: string): M {
  const others = holder.metadataProps.filter((entry) => entry.key !== key);
  return changed(holder, {
    metadataProps: [...others, create(StringStringEntryProtoSchema, { key, value })],
  } as Partial<M>);
}

/** The standard domain has two names. */
export function domainOf({ domain }: { readonly domain: string }): string {
  return domain === "ai.onnx" ? "" : domain;
}

/** "Conv", or "com.microsoft.Attention". */
export function typeOf(node: NodeProto): string {
  return domainOf(node) === "" ? node.opType : `${node.domain}.${node.opType}`;
}

export function isConstant(node: NodeProto): boolean {
  return typeOf(node) === "Constant";
}

/** For messages: `"/nms" (NonMaxSuppression)`. A node without a name goes by its first output. */
export function labelOf(node: NodeProto): string {
  return `${JSON.stringify(node.name || (node.output.find(Boolean) ?? ""))} (${node.opType})`;
}

export function attributeOf(node: NodeProto, name: string): AttributeProto | undefined {
  return node.attribute.find((attribute) => attribute.name === name);
}

type AttributeValue =
  number | string | readonly number[] | { readonly float: number } | { readonly tensor: TensorProto };

export function makeAttribute(name: string, value: AttributeValue): AttributeProto {
  const make = (fields: Partial<AttributeProto>): AttributeProto =>
    changed(create(AttributeProtoSchema, { name }), fields);
  if (typeof value === "number") return make({ type: AttributeType.INT, i: BigInt(value) });
  if (typeof value === "string") return make({ type: AttributeType.STRING, s: new TextEncoder().encode(value) });
  if ("float" in value) return make({ type: AttributeType.FLOAT, f: value.float });
  if ("tensor" in value) return make({ type: AttributeType.TENSOR, t: value.tensor });
  return make({ type: AttributeType.INTS, ints: value.map(BigInt) });
}

export function makeNode(
  opType: string,
  input: string[],
  output: string[],
  attributes: Readonly<Record<string, AttributeValue>> = {},
): NodeProto {
  const attribute = Object.entries(attributes).map(([name, value]) => makeAttribute(name, value));
  return create(NodeProtoSchema, { opType, input, output, attribute });
}

export function subgraphsOf(node: NodeProto): GraphProto[] {
  return node.attribute.flatMap(({ g, graphs }) => (g ? [g, ...graphs] : graphs));
}

export function mapSubgraphs(node: NodeProto, map: (graph: GraphProto) => GraphProto): NodeProto {
  if (subgraphsOf(node).length === 0) return node;
  const attribute = node.attribute.map((one) => changed(one, { g: one.g && map(one.g), graphs: one.graphs.map(map) }));
  return changed(node, { attribute });
}

/** The nodes, and those in their subgraphs. */
export function* nodesWithin(nodes: readonly NodeProto[]): Generator<NodeProto> {
  for (const node of nodes) {
    yield node;
    for (const graph of subgraphsOf(node)) yield* nodesWithin(graph.node);
  }
}

/** The names that a graph gives values to. */
export function namesDefinedBy(graph: GraphProto): string[] {
  const given = [...graph.input, ...graph.initializer].map(({ name }) => name);
  return given.concat(graph.node.flatMap(({ output }) => output.filter(Boolean)));
}

/** The names that a node's subgraphs read from around them. */
export function capturesOf(node: NodeProto): string[] {
  const captures = subgraphsOf(node).flatMap((graph) => {
    const own = new Set(namesDefinedBy(graph));
    return [...graph.node.flatMap(readsOf), ...graph.output.map(({ name }) => name)].filter((name) => !own.has(name));
  });
  return captures.length > 1 ? [...new Set(captures)] : captures;
}

export function readsOf(node: NodeProto): string[] {
  return node.input.filter(Boolean).concat(capturesOf(node));
}

/** Every name of a value, in subgraphs too. An empty name stands for an absent value, and stays empty. */
export function renamed(node: NodeProto, rename: (name: string) => string): NodeProto {
  const given = (name: string): string => name && rename(name);
  const inner = mapSubgraphs(node, (graph) => renamedGraph(graph, given));
  return changed(inner, { input: node.input.map(given), output: node.output.map(given) });
}

function renamedGraph(graph: GraphProto, rename: (name: string) => string): GraphProto {
  const all = <M extends Message & { name: string }>(items: readonly M[]): M[] =>
    items.map((item) => changed(item, { name: rename(item.name) } as Partial<M>));
  return changed(graph, {
    node: graph.node.map((node) => renamed(node, rename)),
    initializer: all(graph.initializer),
    input: all(graph.input),
    output: all(graph.output),
    valueInfo: all(graph.valueInfo),
  });
}

/** Gives out names that nothing in a graph has. */
export class FreshNames {
  readonly #taken: Set<string>;
  readonly #suffixes = new Map<string, number>();

  constructor(graph: GraphProto) {
    const graphs = [graph, ...[...nodesWithin(graph.node)].flatMap(subgraphsOf)];
    this.#taken = new Set(graphs.flatMap(namesDefinedBy));
  }

  like(wanted: string): string {
    let [name, suffix] = [wanted, this.#suffixes.get(wanted) ?? 0];
    while (this.#taken.has(name)) name = `${wanted}_${++suffix}`;
    this.#suffixes.set(wanted, suffix);
    this.#taken.add(name);
    return name;
  }
}
