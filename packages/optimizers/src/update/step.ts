import { describe, invalidArgument, NodegradError } from "@nodegrad/base/internal";
import { formatType, sameShape } from "@nodegrad/graph/internal";
import { type DType, Tensor } from "@nodegrad/tensor";
import { viewOf } from "@nodegrad/tensor/internal";
import { type Form, ScalarSetting } from "../settings/scalar-setting.js";
import type { Setting } from "../settings/setting.js";
import { type Entry, type Layout, type NamedParameter, slotOf } from "../state/store.js";
import { asTensor, at, type Coefficient, evaluate, type Place, placeOf, type Term, term } from "./coefficient.js";
import { type Region, WHOLE } from "./regions.js";
import type { Scalars } from "./scalars.js";

/** What an optimizer's formula gets for one parameter. Tensors are float64 if that is, and otherwise float32. */
export interface OptimizerStep {
  readonly path: string;
  readonly parameter: Tensor;
  /** The true gradient: reduced, unscaled and clipped. */
  readonly gradient: Tensor;
  /** Which of this parameter's updates this is, from 1. */
  readonly count: Tensor;
  /** A hyperparameter's value for this parameter and step, as a scalar. */
  hyperparameter(name: string): Tensor;
  /** State of the parameter's shape, which starts as zeros. Assign to it. */
  slot(name: string): Tensor;
}

export interface StepParts extends NamedParameter {
  readonly where: string;
  readonly entry: Entry;
  readonly settings: ReadonlyMap<string, Setting>;
  readonly scalars: Scalars;
}

/** One parameter's update under way. The built-in formulas use more of it than `OptimizerStep` shows. */
export class Step implements OptimizerStep {
  readonly path: string;
  readonly place: Place;
  readonly scalars: Scalars;
  readonly #parts: StepParts;
  /** A copy of each slot in use, in the dtype of the arithmetic, and how to put it back. */
  readonly #working = new Map<string, { readonly copy: Tensor; readonly store: () => void }>();
  #region: Region = WHOLE;
  #direction: Term | undefined;

  constructor(parts: StepParts) {
    this.#parts = parts;
    this.path = parts.path;
    this.place = placeOf(parts.parameter);
    this.scalars = parts.scalars;
  }

  get parameter(): Tensor {
    return this.#region.read(this.#parts.parameter).cast(this.place.dtype);
  }

  /** The gradient, not yet multiplied. Its factor is 0 if it has gone straight into the state. */
  get direction(): Term {
    return this.#direction ?? term(this.parameter, 0);
  }

  get gradient(): Tensor {
    return evaluate(this.direction);
  }

  get counter(): Tensor {
    return this.#parts.entry.counter;
  }

  get count(): Tensor {
    return at(this.place, this.counter);
  }

  get isSparse(): boolean {
    return this.#region.isSparse;
  }

  readonly hyperparameter = (name: string): Tensor => asTensor(this.coefficient(name), this.place);

  readonly slot = (name: string): Tensor => {
    if (typeof name === "string" && /^\w+$/.test(name)) return this.storedSlot(name, this.place.dtype);
    throw invalidArgument(this.#parts.where, "a slot's name", "made of letters, digits and underscores", name);
  };

  setting(name: string): Setting | undefined {
    return this.#parts.settings.get(name);
  }

  /** A fixed option. */
  option(name: string): unknown {
    return this.setting(name)?.given;
  }

  coefficient(name: string, form?: Form): Coefficient {
    return this.scalars.read(this.#scalarSetting(name), this.place, form);
  }

  /** A slot that a hyperparameter makes needless at 0 is made when that first changes, and kept up from then on. */
  needsSlot(slot: string, name: string): boolean {
    // Read in any case, so that a graph without the slot cannot become valid again.
    this.coefficient(name);
    return this.hasSlot(slot) || !this.#scalarSetting(name).isZero();
  }

  hasSlot(name: string): boolean {
    return this.#parts.entry.slots.has(name);
  }

  /** A slot that is kept in a dtype of its own. */
  storedSlot(name: string, dtype: DType): Tensor {
    return this.#open(name, { shape: this.#parts.parameter.shape, dtype }, this.#region);
  }

  scalarSlot(name: string): Tensor {
    return this.#open(name, { shape: [], dtype: this.place.dtype }, WHOLE);
  }

  /** Confines reads and writes to a region. */
  begin(region: Region, direction?: Term): this {
    this.#region = region;
    this.#direction = direction;
    return this;
  }

  storeSlots(): void {
    for (const { store } of this.#working.values()) store();
  }

  /** Stores what a formula returned. */
  storeParameter(next: unknown): void {
    const { where, path, parameter } = this.#parts;
    const expected = this.parameter;
    if (!(next instanceof Tensor) || !sameShape(viewOf(next).shape, viewOf(expected).shape)) {
      const found = next instanceof Tensor ? formatType(next) : describe(next);
      const problem = `next() must return the new value of "${path}", ${formatType(expected)}, but returned ${found}.`;
      throw new NodegradError(next instanceof Tensor ? "SHAPE_MISMATCH" : "INVALID_ARGUMENT", where, problem);
    }
    this.#region.write(parameter, next.cast(parameter.dtype));
  }

  #open(name: string, layout: Layout, region: Region): Tensor {
    const known = this.#working.get(name);
    if (known) return known.copy;
    const stored = slotOf(this.#parts.where, this.#parts.entry, name, layout, this.place.device);
    const copy = region.read(stored).cast(this.place.dtype);
    this.#working.set(name, { copy, store: () => region.write(stored, copy.cast(layout.dtype)) });
    return copy;
  }

  #scalarSetting(name: string): ScalarSetting {
    const { where, settings } = this.#parts;
    const setting = settings.get(name);
    if (setting instanceof ScalarSetting) return setting;
    const names = [...settings].filter(([, known]) => known instanceof ScalarSetting).map(([known]) => known);
    throw invalidArgument(where, "a hyperparameter's name", `one of ${names.join(", ")}`, name);
  }
}
