import type { Value } from "../../ir/value.js";
import type { Dialect } from "../../onnx/dialect.js";
import type { BufferPolicy } from "../buffers/assign.js";
import type { Composites } from "../passes/decompose.js";
import type { Pass } from "../passes/patterns.js";

/** All that the compiler knows of a target. */
export interface Backend extends Dialect {
  /** The composites that it takes. All others are decomposed. */
  readonly composites?: Composites;
  /** Simplifications, which an export has too. */
  readonly optimize: readonly Pass[];
  /** Towards the target's own kernels. */
  readonly lower: readonly Pass[];
  readonly buffers: BufferPolicy;
  /**
   * Merges the nodes of one stage. A root may come back in another shape. With `overwrites`, the roots are written over
   * inputs, so whatever reads one of those must still come before its writer.
   */
  fuse?(roots: readonly Value[], overwrites: boolean): Value[];
}
