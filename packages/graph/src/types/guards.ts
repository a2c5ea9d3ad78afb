import { NodegradError } from "@nodegrad/base/internal";
import { type Axis, evaluateDim, type Sizes, type SymbolicDim, specialize } from "./dim.js";

/** Thrown when a pass, or code that kept a shape, needs the number of an axis that the finished trace left symbolic. */
export class SizeNeeded extends NodegradError {
  constructor() {
    const problem = "this size was kept from inside compile or a Trainer, where it differs from call to call.";
    super(
      "TRACED_VALUE",
      "shape",
      `${problem} Return it from the function, or read it from the tensor that you passed.`,
    );
  }
}

/** What a trace has assumed about its symbolic axes. */
export class SizeGuards {
  /** The names of the axes whose numbers some code has read. */
  readonly specialized = new Set<string>();
  /** Whether a value is empty in the call that is being traced, which only a trace with numbers can tell. */
  hasEmptyValue = false;
  /** Each must be 0 or more. */
  readonly #conditions = new Map<string, SymbolicDim>();
  #isSealed = false;

  specialize({ name }: Axis): void {
    this.specialized.add(name);
    if (this.#isSealed) throw new SizeNeeded();
  }

  require(margin: SymbolicDim): void {
    if (this.#conditions.has(margin.key)) return;
    if (this.#isSealed) specialize(margin);
    this.#conditions.set(margin.key, margin);
  }

  /** Ends the trace. Programs are shared by the key that this gives, so a pass may not add to the conditions. */
  seal(): string {
    this.#isSealed = true;
    return [...this.#conditions.keys()].sort().join();
  }

  hold(sizes: Sizes): boolean {
    for (const margin of this.#conditions.values())
      if (evaluateDim(margin, ({ name }) => sizes[name]) < 0) return false;
    return true;
  }
}
