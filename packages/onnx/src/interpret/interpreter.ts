import { NodegradError } from "@nodegrad/base/internal";
import { DTYPES, type DType, folded, ops, Value } from "@nodegrad/graph/internal";
import type { GraphProto, NodeProto, TensorProto } from "onnx-buf";
import { neededBy } from "../file/order.js";
import { badFile, domainOf, isConstant, labelOf, readsOf, typeOf, WHERE } from "../file/protos.js";
import { constantOf, typeName } from "../file/tensors.js";
import type { Network } from "../network.js";
import { RULES } from "../ops/index.js";
import { aligned } from "./align.js";
import { Idioms } from "./idioms.js";
import { Declined, Node, type Rule, type Training } from "./node.js";
import { opaqueOutputs } from "./opaque.js";
import { Foreign, literalOf, type Operand } from "./operands.js";

export interface Interpretation {
  readonly outputs: readonly Operand[];
  /** The next values of running statistics, by name. */
  readonly updates: ReadonlyMap<string, Value>;
}

/** Loops are unrolled, so a small file could otherwise keep the interpreter busy for ever. */
const MOST_STEPS = 2_000_000;

/** Builds a network's outputs from our own ops. `given` has its inputs, and the constants that a module holds. */
export function interpret(
  network: Network,
  given: ReadonlyMap<string, Value>,
  trainingOf: (node: NodeProto) => Training,
): Interpretation {
  const interpreter = new Interpreter(network.opsets, trainingOf);
  const scope = new Scope(given, network.constants);
  return { outputs: interpreter.run(network.graph, network.schedule, scope), updates: interpreter.updates };
}

/** What the names of one graph stand for. */
class Scope {
  readonly operands: Map<string, Operand>;
  readonly #constants: ReadonlyMap<string, TensorProto>;
  readonly #outer: Scope | undefined;

  constructor(given: Iterable<[string, Operand]>, constants: ReadonlyMap<string, TensorProto>, outer?: Scope) {
    this.operands = new Map(given);
    this.#constants = constants;
    this.#outer = outer;
  }

  get(name: string): Operand {
    const constant = this.operands.has(name) ? undefined : this.#constants.get(name);
    if (constant) this.operands.set(name, literalOf(constant) ?? new Foreign(typeName(constant.dataType), constant));
    const operand = this.operands.get(name) ?? this.#outer?.get(name);
    if (operand === undefined) throw badFile(`nothing gives ${JSON.stringify(name)} a value.`);
    return operand;
  }
}

class Interpreter {
  readonly updates = new Map<string, Value>();
  readonly #opsets: ReadonlyMap<string, number>;
  readonly #trainingOf: (node: NodeProto) => Training;
  /** The float32 result that each 16-bit one was rounded from. */
  readonly #unrounded = new Map<Value, Value>();
  readonly #idioms = new Idioms();
  #steps = 0;

  constructor(opsets: ReadonlyMap<string, number>, trainingOf: (node: NodeProto) => Training) {
    this.#opsets = opsets;
    this.#trainingOf = trainingOf;
  }

  run(graph: GraphProto, nodes: readonly NodeProto[], scope: Scope): Operand[] {
    for (const node of nodes) {
      const outputs = withLabel(node, () => this.#outputsOf(node, scope));
      for (const [index, name] of node.output.entries()) {
        const output = outputs[index];
        if (name && output)
          scope.operands.set(name, output instanceof Value ? this.#idioms.recognise(folded(output)) : output);
      }
    }
    return graph.output.map(({ name }) => scope.get(name));
  }

  #runSubgraph(graph: GraphProto, inputs: readonly Operand[], outer: Scope): Operand[] {
    this.#step();
    const { nodes } = neededBy(graph);
    const constants = graph.initializer.concat(nodes.filter(isConstant).map(constantOf));
    const given = graph.input.map(({ name }, index): [string, Operand] => [name, inputs[index]]);
    const scope = new Scope(given, new Map(constants.map((one) => [one.name, one])), outer);
    const computed = nodes.filter((node) => !isConstant(node));
    return this.run(graph, computed, scope);
  }

  #step(): void {
    if (++this.#steps <= MOST_STEPS) return;
    throw new NodegradError("TOO_LARGE", WHERE, `with its loops unrolled the model has more than ${MOST_STEPS} nodes.`);
  }

  #outputsOf(node: NodeProto, scope: Scope): readonly (Operand | undefined)[] {
    this.#step();
    const rule = RULES.get(typeOf(node));
    try {
      const outputs = rule ? this.#apply(rule, node, scope) : [];
      if (node.output.every((name, index) => name === "" || outputs[index])) return outputs;
    } catch (error) {
      if (!(error instanceof Declined)) throw error;
    }
    const reads = new Map(readsOf(node).map((name) => [name, scope.get(name)]));
    return opaqueOutputs({ node, reads }, this.#opsets);
  }

  /** 16-bit floats are computed on in float32. As in the runtime, one such node hands its result to the next unrounded. */
  #apply(rule: Rule, node: NodeProto, scope: Scope): readonly (Operand | undefined)[] {
    const given = node.input.map((name) => (name === "" ? undefined : scope.get(name)));
    const operands = aligned(node, given);
    const floats = operands.filter((x) => x instanceof Value && DTYPES[x.dtype].kind === "float") as Value[];
    const isNarrow = (x: Operand | undefined): x is Value =>
      !rule.exact && x instanceof Value && DTYPES[x.dtype].narrow !== undefined;
    const wide = operands.map((x) => (isNarrow(x) ? (this.#unrounded.get(x) ?? ops.cast(x, "float32")) : x));
    const result = rule(
      new Node(node, wide, {
        opset: this.#opsets.get(domainOf(node)) as number,
        training: this.#trainingOf(node),
        run: (graph, inputs) => this.#runSubgraph(graph, inputs, scope),
        update: (name, value) => {
          const next = ops.cast(value, (scope.get(name) as Value).dtype);
          scope.operands.set(name, next);
          this.updates.set(name, next);
        },
      }),
    );
    const narrow: DType | undefined = isNarrow(floats[0]) ? floats[0].dtype : undefined;
    return (result instanceof Value ? [result] : result).map((x) => {
      if (!(narrow && x instanceof Value && x.dtype === "float32")) return x;
      const rounded = ops.cast(x, narrow);
      this.#unrounded.set(rounded, x);
      return rounded;
    });
  }
}

/** Our ops know nothing of the file, so their errors get the node's name here. */
function withLabel<T>(node: NodeProto, body: () => T): T {
  try {
    return body();
  } catch (cause) {
    if (!(cause instanceof NodegradError) || cause.message.startsWith(`${WHERE}:`)) throw cause;
    throw new NodegradError(cause.code, WHERE, `in the node ${labelOf(node)}, ${cause.message}`, { cause });
  }
}
