import { type Dim, knownElements, SymbolicDim, Value } from "@nodegrad/graph/internal";
import { type AttributeProto, type GraphProto, type NodeProto, AttributeProto_AttributeType as Type } from "onnx-buf";
import { attributeOf, badFile, labelOf } from "../file/protos.js";
import { isSequence, literalOf, type Operand, type Sequence } from "./operands.js";
import { NeedsValue, requireKnown } from "./values.js";

/** A rule's result for each output, in order. Outputs that the node does not want may be left out. */
export type Outputs = Value | readonly (Value | Sequence | undefined)[];

/** Builds a node's outputs from our own ops. */
export type Rule = ((node: Node) => Outputs) & { readonly exact?: boolean };

/** By the op's name, which outside the standard domain starts with the domain: "com.microsoft.Attention". */
export type Rules = Readonly<Record<string, Rule>>;

/** For a rule that only moves, compares or converts elements: 16-bit floats reach it as they are. */
export function exact(rule: (node: Node) => Outputs): Rule {
  return Object.assign((node: Node) => rule(node), { exact: true });
}

/** Thrown by `Node.decline`, and caught by the interpreter. */
export class Declined extends Error {}

/** How a node is trained, which its attributes do not say. */
export interface Training {
  /** Whether batch norm is to use the batch's statistics, and to `update` its own. */
  readonly updatesStatistics: boolean;
  /** The row of a lookup's table that gets no gradient. */
  readonly paddingRow: number | undefined;
  /** Whether a recurrent layer had one bias, which the exporter filled up with zeros to ONNX's two. */
  readonly hasOneBias: boolean;
}

/** What a node's rule may ask of the interpreter. */
export interface Surroundings {
  readonly opset: number;
  readonly training: Training;
  run(graph: GraphProto, inputs: readonly Operand[]): Operand[];
  update(name: string, value: Value): void;
}

/** One node of the file, as its rule sees it. */
export class Node {
  readonly #proto: NodeProto;
  readonly #operands: readonly (Operand | undefined)[];
  readonly #around: Surroundings;
  readonly #asked = new Set<string>();

  constructor(proto: NodeProto, operands: readonly (Operand | undefined)[], around: Surroundings) {
    this.#proto = proto;
    this.#operands = operands;
    this.#around = around;
  }

  /** For messages: `"/fc/Gemm" (Gemm)`. */
  get label(): string {
    return labelOf(this.#proto);
  }

  /** The version of the node's own domain. */
  get opset(): number {
    return this.#around.opset;
  }

  get training(): Training {
    return this.#around.training;
  }

  get inputCount(): number {
    return this.#operands.length;
  }

  get outputCount(): number {
    return this.#proto.output.length;
  }

  /** Whether the node names this output. */
  wants(output: number): boolean {
    return Boolean(this.#proto.output[output]);
  }

  /** Leaves the node to the runtime, as an opaque one that no gradient can cross. */
  decline(reason: string): never {
    throw new Declined(reason);
  }

  /** For a node that breaks ONNX's rules. The problem follows the node's name: "has 3 strides for 2 axes". */
  invalid(problem: string): Error {
    return badFile(`the node ${this.label} ${problem}.`);
  }

  /** A tensor or a sequence, or undefined for an input that was left out. */
  operand(index: number): Operand | undefined {
    return this.#operands[index];
  }

  optional(index: number): Value | undefined {
    const operand = this.#operands[index];
    return operand === undefined || operand instanceof Value ? operand : this.decline(`input ${index} is no tensor`);
  }

  input(index: number): Value {
    const value = this.optional(index);
    if (value === undefined) throw this.invalid(`lacks input ${index}`);
    return value;
  }

  /** All inputs of an op that takes any number from 1. */
  inputs(): Value[] {
    return Array.from({ length: Math.max(this.inputCount, 1) }, (_, index) => this.input(index));
  }

  sequence(index: number): Sequence {
    const operand = this.#operands[index];
    return operand && isSequence(operand) ? operand : this.decline(`input ${index} is no sequence`);
  }

  /**
   * The elements of an input that sets a shape, which in an export may be symbolic. If they depend on the model's
   * input they are read where that is possible, and otherwise the model is refused. Those beyond ±2⁵³ are brought to it.
   */
  dims(index: number): Dim[] {
    return requireKnown(this.input(index), this.label, this.#proto.input[index]).map(bounded);
  }

  /** As `dims`, for axes, scales and others that must be plain numbers. Bools are 0 and 1. */
  numbers(index: number): number[] {
    const elements = this.dims(index);
    if (elements.every((element) => typeof element === "number")) return elements;
    throw new NeedsValue(this.label, this.#proto.input[index]);
  }

  /** An input's elements if they are constant and few, for a rule that can also do without. */
  known(index: number): number[] | undefined {
    const value = this.optional(index);
    const elements = value && knownElements(value);
    return elements?.every((element) => !(element instanceof SymbolicDim)) ? elements.map(Number) : undefined;
  }

  /** A list that was an attribute until an opset made it an input. */
  listed(name: string, index: number): number[] | undefined {
    return this.optional(index) ? this.numbers(index) : this.ints(name);
  }

  has(attribute: string): boolean {
    return attributeOf(this.#proto, attribute) !== undefined;
  }

  /** For attributes that make no difference to the result. */
  ignore(...attributes: string[]): void {
    for (const name of attributes) this.#asked.add(name);
  }

  /** The attributes that have been neither read nor ignored. */
  get unread(): string[] {
    return this.#proto.attribute.map(({ name }) => name).filter((name) => !this.#asked.has(name));
  }

  /** Without a default, the attribute is required. So too for `float` and `string`. */
  int(name: string, fallback?: number): number {
    return this.#single(name, Type.INT, ({ i }) => bounded(i) as number, fallback);
  }

  /** An integer attribute that is 0 or 1. */
  flag(name: string, fallback = false): boolean {
    return this.int(name, Number(fallback)) !== 0;
  }

  float(name: string, fallback?: number): number {
    return this.#single(name, Type.FLOAT, ({ f }) => f, fallback);
  }

  string(name: string, fallback?: string): string {
    return this.#single(name, Type.STRING, ({ s }) => textOf(s), fallback);
  }

  ints(name: string): number[] | undefined {
    return this.#attribute(name, Type.INTS)?.ints.map((element) => bounded(element) as number);
  }

  floats(name: string): number[] | undefined {
    return this.#attribute(name, Type.FLOATS)?.floats;
  }

  strings(name: string): string[] | undefined {
    return this.#attribute(name, Type.STRINGS)?.strings.map(textOf);
  }

  tensor(name: string): Value | undefined {
    const proto = this.#attribute(name, Type.TENSOR)?.t;
    return proto && (literalOf(proto) ?? this.decline(`${name} is of a type that no Tensor holds`));
  }

  /** Interprets the subgraph in an attribute, which sees the names around it. It may be run many times. */
  run(name: string, inputs: readonly (Value | Sequence)[] = []): (Value | Sequence)[] {
    const graph = this.#attribute(name, Type.GRAPH)?.g;
    if (graph?.input.length !== inputs.length)
      throw this.invalid(`needs a graph of ${inputs.length} inputs as ${name}`);
    return this.#around
      .run(graph, inputs)
      .map((result) => (result instanceof Value || isSequence(result) ? result : this.decline("gives no tensor")));
  }

  /** Overwrites the running statistic that an input is, once the graph has run. */
  update(index: number, value: Value): void {
    this.#around.update(this.#proto.input[index], value);
  }

  #attribute(name: string, type: Type): AttributeProto | undefined {
    this.#asked.add(name);
    const attribute = attributeOf(this.#proto, name);
    if (attribute === undefined || attribute.type === type || attribute.type === Type.UNDEFINED) return attribute;
    throw this.invalid(`has ${name} as ${Type[attribute.type]}, where ${Type[type]} belongs`);
  }

  #single<T>(name: string, type: Type, read: (attribute: AttributeProto) => T, fallback: T | undefined): T {
    const attribute = this.#attribute(name, type);
    const value = attribute ? read(attribute) : fallback;
    if (value === undefined) throw this.invalid(`lacks the attribute ${name}`);
    return value;
  }
}

function bounded(element: Dim | bigint): Dim {
  if (typeof element !== "bigint") return element;
  return Math.max(Math.min(Number(element), Number.MAX_SAFE_INTEGER), Number.MIN_SAFE_INTEGER);
}

function textOf(bytes: Uint8Array): string {
  return new TextDecoder().decode(bytes);
}
