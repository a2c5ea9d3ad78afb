import type { Value } from "../ir/value.js";
import { topologicalOrder } from "../ir/walk.js";
import type { Dialect } from "../onnx/dialect.js";
import { encodeModel, type ModelParts } from "../onnx/model.js";
import { opaqueOp } from "../ops/core/opaque.js";
import type { DType } from "../types/dtypes.js";
import { hintedCount, type TensorType } from "../types/shape.js";
import { workingBytes } from "./buffers/working-set.js";
import { fusedProductOp } from "./passes/fuse-products.js";
import { isProduct } from "./passes/mixed-precision.js";

/** An input or an output of a stage, on one of the plan's buffers. */
export interface PlannedPort extends TensorType {
  readonly name: string;
  readonly buffer: number;
  /** If the port takes only a part of its buffer: where that starts, in bytes. */
  readonly offset?: number;
}

export interface Ports {
  readonly inputs: readonly PlannedPort[];
  readonly outputs: readonly PlannedPort[];
}

/** One ONNX graph. */
export interface Stage extends Ports {
  /** Equal segments of a graph have the very same array. */
  readonly model: Uint8Array;
  readonly nodeCount: number;
  /** The number of elements in the largest value. */
  readonly largest: number;
  /** The least memory that a run needs beside its inputs and outputs. */
  readonly workingBytes: number;
  /** Whether it holds nodes of someone else's model as they stand. */
  readonly hasOpaqueNodes: boolean;
  /** The dtypes of its matrix products and convolutions. */
  readonly products: readonly DType[];
}

/** One of many runs of a stage, on ports of its own. None writes what another reads, so they can run side by side. */
export interface StageRun extends Ports {
  readonly stage: Stage;
}

export interface Placed {
  readonly value: Value;
  readonly buffer: number;
}

export interface Encoding {
  readonly dialect: Dialect;
  readonly nameOf?: ModelParts["nameOf"];
  /** The computation's, from whose shapes a stage can read the symbolic axes. */
  readonly inputs: readonly Placed[];
}

export function stageOf(
  given: readonly Placed[],
  fills: readonly Placed[],
  { dialect, nameOf, inputs: all }: Encoding,
): Stage {
  const reads = withEveryAxis(given, all);
  const inputs = reads.map((placed, at) => ({ ...placed, name: `in${at}` }));
  const outputs = fills.map((placed, at) => ({ ...placed, name: `out${at}` }));
  const boundary = new Set(reads.map(({ value }) => value));
  const roots = fills.map(({ value }) => value);
  const nodes = topologicalOrder(roots, (value) => !boundary.has(value));
  const port = ({ name, buffer, value }: Placed & { name: string }): PlannedPort => ({
    name,
    buffer,
    shape: value.shape,
    dtype: value.dtype,
  });
  return {
    model: encodeModel({ inputs, outputs, nameOf }, dialect),
    inputs: inputs.map(port),
    outputs: outputs.map(port),
    nodeCount: nodes.length,
    largest: nodes.reduce((most, { shape }) => Math.max(most, hintedCount(shape)), 0),
    workingBytes: workingBytes(nodes, new Set([...boundary, ...roots])),
    hasOpaqueNodes: nodes.some(opaqueOp.matches),
    products: [
      ...new Set(
        nodes
          .filter((node) => !boundary.has(node) && (isProduct(node) || fusedProductOp.matches(node)))
          .map(({ dtype }) => dtype),
      ),
    ],
  };
}

/** A graph learns the size of a symbolic axis from an input that has it, so one is added where it reads none. */
function withEveryAxis(reads: readonly Placed[], inputs: readonly Placed[]): Placed[] {
  const axesOf = ({ value }: Placed): string[] => value.shape.filter((dim) => typeof dim !== "number").map(String);
  const [all, known] = [[...reads], new Set(reads.flatMap(axesOf))];
  for (const input of inputs) {
    if (axesOf(input).every((axis) => known.has(axis)) || all.some(({ buffer }) => buffer === input.buffer)) continue;
    all.push(input);
    for (const axis of axesOf(input)) known.add(axis);
  }
  return all;
}
