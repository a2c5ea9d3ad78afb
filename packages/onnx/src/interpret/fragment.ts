import { createHash } from "node:crypto";
import { create, toBinary } from "@bufbuild/protobuf";
import { NodegradError } from "@nodegrad/base/internal";
import { type Emitter, type Fragment, Value } from "@nodegrad/graph/internal";
import { GraphProtoSchema, type NodeProto, type TensorProto, TensorProtoSchema } from "onnx-buf";
import { capturesOf, domainOf, labelOf, makeNode, nodesWithin, renamed, WHERE } from "../file/protos.js";
import { type Call, isSequence, type Operand } from "./operands.js";
import { opsetRangeOf, upgraded } from "./upgrade.js";

/** Nodes that pass foreign values to one another run as one piece, and each is probed with all before it. */
const MOST_CALLS = 256;

const digests = new WeakMap<TensorProto, string>();

/** A node in our opset, after whatever makes its foreign inputs, as a graph of its own. */
export class Piece {
  readonly inputs: { readonly name: string; readonly value: Value }[] = [];
  readonly constants: { readonly name: string; readonly tensor: TensorProto }[] = [];
  readonly nodes: NodeProto[] = [];
  /** The node's own. One that it leaves out is "". */
  readonly outputs: readonly string[];
  readonly opsets: ReadonlyMap<string, number>;
  readonly #last: NodeProto;
  readonly #names = new Map<Operand, string>();
  readonly #results = new Map<Call, string[]>();
  #count = 0;
  #calls = 0;

  constructor(call: Call, opsets: ReadonlyMap<string, number>) {
    this.opsets = opsets;
    this.#last = call.node;
    this.outputs = this.#add(call);
  }

  /** What the graph needs to tell it from others, and to write it. */
  toFragment(): Fragment {
    const hash = createHash("sha256").update(
      toBinary(GraphProtoSchema, create(GraphProtoSchema, { node: this.nodes })),
    );
    hash.update(JSON.stringify([[...this.opsets], this.constants.map(({ tensor }) => digestOf(tensor))]));
    const [label, inputs] = [labelOf(this.#last), this.inputs.map(({ name }) => name)];
    const constants = this.constants.map(({ name, tensor }) => makeNode("Constant", [], [name], { value: { tensor } }));
    const contents = {
      label,
      inputs,
      nodes: [...constants, ...this.nodes],
      outputs: this.outputs,
      opsets: this.opsets,
    };
    return {
      key: hash.digest("base64"),
      label,
      quantizes: this.nodes.some(({ opType }) => /Quantize|Integer|QLinear|^QGemm|^QAttention/.test(opType)),
      emit: emit.bind(undefined, contents),
    };
  }

  #fresh(): string {
    return `v${this.#count++}`;
  }

  #add(call: Call): string[] {
    const earlier = this.#results.get(call);
    if (earlier) return earlier;
    if (++this.#calls > MOST_CALLS) {
      const problem = `the node ${labelOf(this.#last)} follows more than ${MOST_CALLS} that pass on a type which no Tensor holds.`;
      throw new NodegradError("TOO_LARGE", WHERE, problem);
    }
    const names = new Map(Array.from(call.reads, ([name, operand]) => [name, this.#nameOf(operand)]));
    const node = renamed(call.node, (name) => {
      if (!names.has(name)) names.set(name, this.#fresh());
      return names.get(name) as string;
    });
    this.nodes.push(...upgraded(node, this.opsets.get("") ?? Number.POSITIVE_INFINITY, () => this.#fresh()));
    this.#results.set(call, node.output);
    return node.output;
  }

  #nameOf(operand: Operand): string {
    let name = this.#names.get(operand);
    if (name !== undefined) return name;
    name = this.#fresh();
    if (operand instanceof Value) {
      this.inputs.push({ name, value: operand });
    } else if (isSequence(operand)) {
      const items = operand.map((item) => this.#nameOf(item));
      this.nodes.push(makeNode(items.length > 0 ? "SequenceConstruct" : "SequenceEmpty", items, [name]));
    } else if ("call" in operand.origin) {
      name = this.#add(operand.origin.call)[operand.origin.index];
    } else {
      this.constants.push({ name, tensor: operand.origin });
    }
    this.#names.set(operand, name);
    return name;
  }
}

function digestOf(tensor: TensorProto): string {
  if (!digests.has(tensor)) {
    digests.set(tensor, createHash("sha256").update(toBinary(TensorProtoSchema, tensor)).digest("base64"));
  }
  return digests.get(tensor) as string;
}

interface Contents {
  readonly label: string;
  readonly inputs: readonly string[];
  readonly nodes: readonly NodeProto[];
  readonly outputs: readonly string[];
  readonly opsets: ReadonlyMap<string, number>;
}

function emit(
  { label, inputs, nodes, outputs, opsets }: Contents,
  onnx: Emitter,
  sources: readonly string[],
): string[] {
  // The emitter may rename a result later, and does not look into subgraphs. So those read copies.
  const captured = new Set(nodes.flatMap(capturesOf));
  const names = new Map(
    inputs.map((name, index) => [name, captured.has(name) ? onnx.node("Identity", [sources[index]]) : sources[index]]),
  );
  const rename = (name: string): string => {
    if (!names.has(name)) names.set(name, onnx.freshName("imported"));
    return names.get(name) as string;
  };
  for (const node of nodesWithin(nodes)) {
    onnx.opsets.require(label, domainOf(node), opsetRangeOf(node, opsets.get(domainOf(node)) ?? 0));
  }
  for (const original of nodes) {
    const node = renamed(original, rename);
    const { opType: type, input, output, attribute } = node;
    const verbatim = { name: onnx.freshName(node.name || type), domain: domainOf(node), attribute };
    onnx.nodes.push({ type, inputs: input, outputs: output, attributes: {}, verbatim });
  }
  return outputs.map((name) => name && rename(name));
}
