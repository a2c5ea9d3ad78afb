import { NodegradError } from "@nodegrad/base/internal";
import { formatType, requireFloat, sameShape } from "@nodegrad/graph/internal";
import { type DType, type NamedGradients, SelectedRows, type Tensor } from "@nodegrad/tensor";
import { gradientMap, isFrozen, viewOf } from "@nodegrad/tensor/internal";
import { clipFactor, globalNorm } from "../clip.js";
import type { ScalarSetting } from "../settings/scalar-setting.js";
import { selects } from "../settings/selector.js";
import { type Schema, Settings } from "../settings/settings.js";
import { follow, type NamedParameter, Store } from "../state/store.js";
import { asTensor, at, type Coefficient, literal, type Place, placeOf, product, term } from "./coefficient.js";
import { listedRows, type Region, WHOLE } from "./regions.js";
import { Scalars } from "./scalars.js";
import { Step } from "./step.js";

/** What the updater needs to know of an optimizer, beside its formula. */
export interface Traits extends Schema {
  /** Whether a row whose gradient is 0 stays exactly as it is, with its state. */
  restsAtZero?(step: Step): boolean;
  intake?(step: Step): Intake | undefined;
}

/** A slot that gradients can be added into as they come, and their factor there. */
export interface Intake {
  slot(): Tensor;
  readonly factor: Coefficient;
}

export interface NamedGradient extends NamedParameter {
  readonly gradient: Tensor | SelectedRows;
}

/** One parameter's share of an update. */
export interface ParameterUpdate extends NamedParameter {
  /** Undefined if it has gone through the intake. */
  readonly gradient: Tensor | SelectedRows | undefined;
  /** For a dense gradient. Default: everything. */
  readonly region?: Region;
}

/** What turns the given gradients into true ones. */
export type Unscaling = (place: Place, scalars: Scalars) => Coefficient;

/** Pairs parameters with gradients, settings and state, and runs a formula on each. Its methods need a trace. */
export class Updater {
  readonly kind: string;
  readonly traits: Traits;
  readonly settings: Settings;
  readonly store: Store = new Store();
  readonly #formula: (step: Step) => Tensor;

  constructor(kind: string, traits: Traits, options: Record<string, unknown>, formula: (step: Step) => Tensor) {
    this.kind = kind;
    this.traits = traits;
    this.settings = new Settings(kind, traits, options);
    this.#formula = formula;
  }

  get lossScaling(): ScalarSetting {
    return this.settings.get("lossScaling") as ScalarSetting;
  }

  get isLazy(): boolean {
    return this.settings.get("lazy").given === true;
  }

  accumulatorDType(parameter: Place): DType {
    return (this.settings.get("accumulatorDType").given as DType | null) ?? placeOf(parameter).dtype;
  }

  /** Checks the gradients, and leaves out those of frozen parameters and of second names for one tensor. */
  match(where: string, parameters: ReadonlyMap<string, Tensor>, grads: NamedGradients): NamedGradient[] {
    const done = new Set<string>();
    const matched = Array.from(gradientMap(where, grads), ([path, gradient]) => {
      const parameter = parameters.get(path);
      if (parameter === undefined) {
        throw new NodegradError("STATE_MISMATCH", where, `there is a gradient for "${path}", but no such parameter.`);
      }
      this.#checkGradient(where, { path, parameter, gradient });
      return { path, parameter, gradient };
    });
    this.settings.requireMatches(where, parameters.keys());
    return matched.filter(
      ({ parameter }) => !isFrozen(parameter) && done.size < done.add(viewOf(parameter).identity).size,
    );
  }

  scalars(where: string): Scalars {
    return new Scalars(where, this.store.step);
  }

  /** A step for each parameter, all with the same scalars. */
  stepsFor(where: string, parameters: readonly NamedParameter[]): { steps: Step[]; scalars: Scalars } {
    const scalars = this.scalars(where);
    const settings = parameters.map(({ path }) => this.settings.of(where, path));
    const entries = this.store.bind(where, parameters);
    // In a graph that runs on a GPU, a counter on the CPU would cost a transfer at each step.
    const gpu = parameters.find(({ parameter }) => parameter.device.kind !== "cpu")?.parameter.device;
    const device = gpu ?? parameters.at(0)?.parameter.device ?? this.store.step.device;
    for (const counter of new Set([this.store.step, ...entries.map((entry) => entry.counter)])) follow(counter, device);
    const steps = parameters.map(
      ({ path, parameter }, i) =>
        new Step({ where, path, parameter, scalars, entry: entries[i], settings: settings[i] }),
    );
    return { steps, scalars };
  }

  intakeOf(step: Step): Intake | undefined {
    return this.traits.intake?.(step);
  }

  /** The index of the group that a parameter is clipped with, if there is one. */
  clipGroupOf(where: string, path: string): number | undefined {
    const { clipping } = this.settings;
    if (typeof clipping === "number") return 0;
    const found = (clipping ?? []).flatMap(({ parameters }, index) => (selects(parameters, path) ? [index] : []));
    if (found.length <= 1) return found.at(0);
    const problem = `"${path}" is in groups ${found.join(" and ")} of clipNorm, but can be in only one.`;
    throw new NodegradError("INVALID_ARGUMENT", where, problem);
  }

  update(where: string, updates: readonly ParameterUpdate[], unscaling: Unscaling): void {
    const groups = updates.map(({ path }) => this.clipGroupOf(where, path));
    const { steps, scalars } = this.stepsFor(where, updates);
    const unscale = (place: Place): Coefficient => scalars.once(place, [unscaling], () => unscaling(place, scalars));
    for (const counter of this.store.countersOf(updates.map(({ path }) => path))) increment(counter);

    const parts = updates.map((update, index) => this.#partOf(where, update, steps[index]));
    const clipFactors = new Map<number | undefined, Tensor>();
    for (const group of new Set(groups)) {
      if (group === undefined) continue;
      const norm = globalNorm(
        parts.flatMap(({ values }, index) => (values && groups[index] === group ? [values] : [])),
      );
      const trueNorm = asTensor(product(norm, unscale(norm)), norm).abs();
      clipFactors.set(group, clipFactor(trueNorm, literal(this.#maxNorm(group), norm)));
    }

    steps.forEach((step, index) => {
      const [{ region, values }, clip] = [parts[index], clipFactors.get(groups[index])];
      const factor = scalars.once(step.place, [clipFactors, clip], () =>
        product(unscale(step.place), clip ? at(step.place, clip) : 1),
      );
      step.storeParameter(this.#formula(step.begin(region, values && term(values, factor))));
      step.storeSlots();
    });
    increment(this.store.step);
  }

  #partOf(
    where: string,
    { gradient, region = WHOLE }: ParameterUpdate,
    step: Step,
  ): { region: Region; values?: Tensor } {
    const widened = gradient?.cast(step.place.dtype);
    if (!(widened instanceof SelectedRows)) return { region, values: widened };
    if (!this.isLazy && !this.traits.restsAtZero?.(step)) return { region, values: widened.toDense() };
    const listed = listedRows(where, widened);
    return { region: listed.region, values: listed.totals };
  }

  #maxNorm(group: number): number {
    const { clipping } = this.settings;
    return Array.isArray(clipping) ? clipping[group].maxNorm : (clipping as number);
  }

  #checkGradient(where: string, { path, parameter, gradient }: NamedGradient): void {
    requireFloat(where, `the parameter "${path}"`, parameter);
    const { dtype } = gradient;
    const shape = gradient instanceof SelectedRows ? gradient.denseShape : gradient.shape;
    const fits = dtype === parameter.dtype || dtype === this.accumulatorDType(parameter);
    if (!fits || !sameShape(shape, parameter.shape)) {
      const problem = `the gradient for "${path}" is ${formatType({ shape, dtype })}, but the parameter is ${formatType(parameter)}.`;
      throw new NodegradError(fits ? "SHAPE_MISMATCH" : "DTYPE_MISMATCH", where, problem);
    }
    if (gradient.device === parameter.device || (shape.length === 0 && gradient.device.kind === "cpu")) return;
    const problem = `the gradient for "${path}" is on ${gradient.device}, but the parameter is on ${parameter.device}. Move it with copyTo().`;
    throw new NodegradError("DEVICE_MISMATCH", where, problem);
  }
}

function increment(counter: Tensor): void {
  counter.assign(counter.add(literal(1, counter)));
}
