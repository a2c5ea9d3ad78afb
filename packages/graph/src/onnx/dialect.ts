import type { Value } from "../ir/value.js";
import type { DType } from "../types/dtypes.js";
import type { Emitter, Source } from "./emitter.js";

/** Small steps that the lowerings of several ops share, and that some provider has to do in another way. */
export interface Idioms {
  isNaN(onnx: Emitter, x: Source): string;
  /** It must keep NaN. */
  relu(onnx: Emitter, x: Value): string;
  /** Of uint32. `word` makes a constant of that type. */
  shiftRight(onnx: Emitter, x: string, bits: number, word: (value: number) => string): string;
  /** Whether ops that only move elements take the dtype. */
  canMove(dtype: DType): boolean;
}

export const STANDARD_IDIOMS: Idioms = {
  isNaN: (onnx, x) => onnx.node("IsNaN", [x]),
  relu: (onnx, x) => onnx.node("Relu", [x]),
  shiftRight: (onnx, x, bits, word) => onnx.node("BitShift", [x, word(bits)], { direction: "RIGHT" }),
  canMove: () => true,
};

/** Gives the names of the node's results, or undefined for the op's standard lowering. */
export type Lowering = (onnx: Emitter, node: Value) => string | readonly string[] | undefined;

/** Where a provider departs from standard ONNX. */
export interface Dialect {
  /** By the name of the op. */
  readonly lowerings?: Readonly<Record<string, Lowering>>;
  readonly idioms?: Partial<Idioms>;
  /** Values of the graph, its roots among them, in the order in which to emit each with what it needs, if any matters. */
  schedule?(roots: readonly Value[]): readonly Value[] | undefined;
}
