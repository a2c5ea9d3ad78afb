import { NodegradError } from "@nodegrad/base/internal";
import type { Emitter } from "../onnx/emitter.js";
import type { Dim } from "../types/dim.js";
import { DTYPES, type DType } from "../types/dtypes.js";
import { assumeElements, checkSize, type Shape, type TensorType } from "../types/shape.js";
import { currentOrigin, type Origin } from "./origin.js";

export interface GradientContext<A> {
  /** The loss's gradient with respect to the output. */
  readonly upstream: Value;
  readonly output: Value;
  readonly inputs: readonly Value[];
  readonly attributes: A;
  /** The input whose gradient is wanted. Inputs that nobody needs are never asked for. */
  readonly index: number;
}

/** A gradient that is 0 but for a run of entries along one axis. */
export interface Slab {
  readonly axis: number;
  readonly start: Dim;
  readonly slab: Value;
}

/** A gradient that is 0 but for some rows, which may repeat: an integer vector, and a row for each of its entries. */
export interface Rows {
  readonly rows: Value;
  readonly values: Value;
}

/** What one use of a value adds to its gradient. */
export type Contribution = Value | Slab | Rows;

/** A composite's decomposition, with a name of its own for each input, by which that can be differentiated. */
export type Expand = <A>(
  op: Op<A>,
  inputs: readonly Value[],
  attributes: A,
) => { variables: readonly Value[]; results: readonly Value[] };

export interface Op<A = unknown> {
  readonly name: string;
  /** Each output element depends on the input elements at its own position alone, after broadcasting. */
  readonly elementwise?: boolean;
  /** The output is the first input with some elements replaced, and may be written over it. */
  readonly overwritesFirstInput?: boolean;
  /** Complex tensors can be moved and cast, but not computed with. */
  readonly takesComplex?: boolean;
  /** Checks the inputs, and gives the output's shape and dtype, or a list of them for a node with several results. */
  infer(inputs: readonly Value[], attributes: A): TensorType | readonly TensorType[];
  /** Emits standard ONNX, and returns the names of the results. A composite has none. */
  lower?(onnx: Emitter, node: Value<A>): string | readonly string[];
  /** A composite's results, from primitives. */
  decompose?(inputs: readonly Value[], attributes: A, expand: Expand): readonly Value[];
  /** For a node with several results, in the place of `gradient`: those of all the `wanted` inputs at once. */
  backward?(
    node: Value<A>,
    upstreams: readonly (Value | undefined)[],
    wanted: readonly boolean[],
  ): (Value | undefined)[];
  /** The result may have the broadcast shape. Undefined means that no gradient flows. */
  gradient?(context: GradientContext<A>): Contribution | undefined;
}

const NO_TENSOR: TensorType = { shape: [], dtype: "float32" };

let nextId = 0;

/** The result of one op. Values never change, and a graph is whatever its outputs reach. */
export class Value<A = unknown> implements TensorType {
  /** Grows with time, so a value depends only on lower ids. */
  readonly id: number = nextId++;
  readonly origin: Origin = currentOrigin();
  readonly op: Op<A>;
  readonly inputs: readonly Value[];
  /** Plain data: two nodes are the same computation when op, inputs and attributes are equal. */
  readonly attributes: A;
  readonly shape: Shape;
  readonly dtype: DType;
  /** If it has several results, which `resultsOf` gives. It is then no tensor itself. */
  readonly results: readonly TensorType[] | undefined;
  /** For `topologicalOrder` alone, which would spend most of its time on a set of the values that it has seen. */
  lastWalk = 0;

  constructor(op: Op<A>, inputs: readonly Value[], attributes: A) {
    const complex = op.takesComplex ? undefined : inputs.find(({ dtype }) => DTYPES[dtype].part);
    if (complex) {
      throw new NodegradError("DTYPE_MISMATCH", op.name, `got ${complex.dtype}, which can only be moved and cast.`);
    }
    const inferred = op.infer(inputs, attributes);
    const type = "shape" in inferred ? inferred : NO_TENSOR;
    checkSize(op.name, type);
    assumeElements(type.shape);
    this.results = "shape" in inferred ? undefined : inferred.map(({ shape, dtype }) => ({ shape, dtype }));
    this.op = op;
    this.inputs = inputs;
    this.attributes = attributes;
    this.shape = type.shape;
    this.dtype = type.dtype;
  }

  get rank(): number {
    return this.shape.length;
  }

  withInputs(inputs: readonly Value[]): Value {
    return inputs.every((input, i) => input === this.inputs[i]) ? this : new Value(this.op, inputs, this.attributes);
  }
}

export interface OpFunction<A> {
  (inputs: readonly Value[], ...attributes: [A] extends [undefined] ? [] : [A]): Value;
  matches(value: Value): boolean;
  /** The value's attributes if this op made it. */
  attributesOf(value: Value): A | undefined;
}

export function defineOp<A = undefined>(op: Op<A>): OpFunction<A> {
  const make = (inputs: readonly Value[], attributes?: A): Value => new Value(op, inputs, attributes as A);
  const matches = (value: Value): boolean => value.op === op;
  const attributesOf = (value: Value): A | undefined => (matches(value) ? (value.attributes as A) : undefined);
  return Object.assign(make, { matches, attributesOf }) as OpFunction<A>;
}

/** One result of a node that has several. */
export const resultOp = defineOp<number>({
  name: "result",
  infer: ([node], index) => (node.results as readonly TensorType[])[index],
  lower: (onnx, { inputs: [node], attributes: index }) => onnx.namesOf(node)[index],
});

export function resultsOf(node: Value): Value[] {
  return node.results?.map((_, index) => resultOp([node], index)) ?? [node];
}
