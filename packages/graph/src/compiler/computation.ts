import type { Value } from "../ir/value.js";

/** A new value for one of the graph's inputs. */
export interface Write {
  readonly target: Value;
  readonly value: Value;
}

/**
 * By default, assignments wait for the graph's checks. "approved" ones also wait for the caller, who has seen the
 * outputs. "speculative" ones need not wait at all, since the caller throws them away if a check fails.
 */
export type WritePolicy = "approved" | "speculative";

/** What a traced function does: it gives outputs, and assigns to some of its inputs. */
export interface Computation {
  readonly inputs: readonly Value[];
  readonly outputs: readonly Value[];
  readonly writes: readonly Write[];
  readonly writePolicy?: WritePolicy;
  /** For mixed precision: what float32 products and convolutions round to. */
  readonly productsIn?: "float16" | "bfloat16";
}
