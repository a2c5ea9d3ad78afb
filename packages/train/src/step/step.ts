import type { Work } from "@nodegrad/tensor/internal";
import type { Tally } from "../summary.js";
import type { Scalars } from "./report.js";

export interface Outcome {
  readonly values: Scalars<number>;
  /** Over all ranks. */
  readonly tally: Tally;
  /** If not, nothing is assigned. */
  readonly wasFinite: boolean;
}

/** A rank whose data has run out has none. */
export type Batch = { readonly data: unknown } | undefined;

/**
 * One update. `decide` is called in the very turn in which the weights begin to change, so that no other code sees one
 * without the other. If it throws, they do not change.
 */
export type Step = (batch: Batch, decide: (outcome: Outcome) => void) => Work<unknown>;
