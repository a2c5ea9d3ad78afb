import type { Value } from "../../ir/value.js";
import type { Dialect } from "../../onnx/dialect.js";
import type { BufferPolicy } from "../buffers/assign.js";
import type { Shards } from "../partition/shard.js";
import type { Composites } from "../passes/decompose.js";
import type { Pass } from "../passes/patterns.js";

/** All that the compiler knows of a target. */
export interface Backend extends Dialect {
  /** The composites that it takes. All others are decomposed. */
  readonly composites?: Composites;
  /** On the whole graph. */
  readonly optimize: readonly Pass[];
  /** Divides the batch among threads, if that pays. */
  partition?(roots: readonly Value[], batched: readonly Value[]): Shards | undefined;
  /** On each part, towards the target's own kernels. */
  readonly lower: readonly Pass[];
  readonly buffers: BufferPolicy;
}
