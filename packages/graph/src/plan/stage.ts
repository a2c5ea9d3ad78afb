import { exampleOf } from "../dim.js";
import type { DType } from "../dtypes.js";
import type { Target } from "../onnx/emitter.js";
import { encodeModel, type ModelParts } from "../onnx/model.js";
import { opaqueOp } from "../ops/opaque.js";
import { fusedProductOp } from "../passes/fuse-products.js";
import { isProduct } from "../passes/mixed-precision.js";
import { countOf } from "../shape.js";
import type { Value } from "../value.js";
import { topologicalOrder } from "../walk.js";
import { workingBytes } from "./working-set.js";

export interface BufferType {
  readonly shape: readonly number[];
  readonly dtype: DType;
}

/** A port of a stage. Buffers are numbered through the inputs, then the outputs, then the temporaries. */
export interface PlannedPort extends BufferType {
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

export interface Lowering {
  readonly target: Target;
  readonly nameOf?: ModelParts["nameOf"];
}

export function stageOf(reads: readonly Placed[], fills: readonly Placed[], { target, nameOf }: Lowering): Stage {
  const inputs = reads.map((placed) => ({ ...placed, name: `in${placed.buffer}` }));
  const outputs = fills.map((placed) => ({ ...placed, name: `out${placed.buffer}` }));
  const boundary = new Set(reads.map(({ value }) => value));
  const roots = fills.map(({ value }) => value);
  const nodes = topologicalOrder(roots, (value) => !boundary.has(value));
  const port = ({ name, buffer, value }: Placed & { name: string }): PlannedPort => ({
    name,
    buffer,
    ...bufferType(value),
  });
  return {
    model: encodeModel({ inputs, outputs, nameOf }, target),
    inputs: inputs.map(port),
    outputs: outputs.map(port),
    nodeCount: nodes.length,
    largest: nodes.reduce((most, { shape }) => Math.max(most, countOf(shape)), 0),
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

export function bufferType({ shape, dtype }: Value): BufferType {
  return { shape: shape.map(exampleOf), dtype };
}
