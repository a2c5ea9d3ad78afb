import { checkOptions, flag, invalidArgument, NodegradError } from "@nodegrad/base/internal";
import { zerosAfter } from "@nodegrad/graph/internal";
import { type NamedGradients, SelectedRows, Tensor, type Trainable, where } from "@nodegrad/tensor";
import { asOneGraph, compose, dependOn, isFrozen, parametersOf } from "@nodegrad/tensor/internal";
import { GradientSums, regionOf } from "./gradient-sums.js";
import { Optimizer, type UpdateOptions, updaterOf } from "./optimizer.js";
import { follow, type Layout, lastingZeros, sameLayout } from "./state/store.js";
import {
  asTensor,
  at,
  type Coefficient,
  evaluate,
  literal,
  type Place,
  placeOf,
  product,
  quotient,
  term,
} from "./update/coefficient.js";
import { markedRows, type Region, WHOLE } from "./update/regions.js";
import type { Step } from "./update/step.js";
import type { Intake, NamedGradient, ParameterUpdate, Updater } from "./update/updater.js";

export interface GradientAccumulatorOptions {
  /** "mean" divides the weighted sum of the gradients by the sum of the weights. Default "mean". */
  readonly reduction?: "mean" | "sum";
}

export interface AccumulateOptions extends UpdateOptions {
  /** What the gradients are multiplied by, such as the micro-batch's size. Default 1. */
  readonly weight?: number | Tensor;
}

/** A parameter that has had a gradient. It has no sum while its gradients go straight into the optimizer's state. */
interface Seen extends Layout {
  /** For a lazy optimizer and a sparse gradient: 1 for each row that was listed. */
  readonly marks?: Tensor;
}

/** The scalars of one round of adding. Both are 0 before its first gradient. */
interface Round {
  readonly weight: Tensor;
  /** The loss scale that the buffers are in: that of the first gradient, so that a float16 sum keeps its range. */
  readonly scale: Tensor;
}

const NAME = "GradientAccumulator";

/**
 * Adds up the gradients of several micro-batches for one update. Every method can be traced.
 *
 * @example
 * const accumulator = new GradientAccumulator(model, optimizer);
 * for (const batch of microBatches) accumulator.add(gradientsOf(batch), { weight: batch.x.shape[0] });
 * accumulator.apply();
 */
export class GradientAccumulator {
  readonly #model: Trainable;
  readonly #updater: Updater;
  readonly #isMean: boolean;
  readonly #sums: GradientSums;
  readonly #seen = new Map<string, Seen>();
  #round: Round | undefined;

  constructor(model: Trainable, optimizer: Optimizer, options: GradientAccumulatorOptions = {}) {
    parametersOf(NAME, model);
    if (!(optimizer instanceof Optimizer)) throw invalidArgument(NAME, "optimizer", "an Optimizer", optimizer);
    checkOptions(NAME, options, ["reduction"]);
    const { reduction = "mean" } = options;
    if (reduction !== "mean" && reduction !== "sum")
      throw invalidArgument(NAME, "reduction", '"mean" or "sum"', reduction);
    this.#model = model;
    this.#updater = updaterOf(optimizer);
    this.#sums = new GradientSums(this.#updater);
    this.#isMean = reduction === "mean";
  }

  /** Adds one micro-batch's gradients: all of them, or on an error none. */
  add(grads: NamedGradients, options: AccumulateOptions = {}): void {
    const [name, updater] = [`${NAME}.add`, this.#updater];
    checkOptions(name, options, ["weight", "scaled"]);
    const [weight, scaled] = [checkWeight(name, options.weight ?? 1), flag(name, "scaled", options.scaled ?? false)];
    asOneGraph(name, () => {
      const matched = updater.match(name, parametersOf(name, this.#model), grads);
      if (matched.length === 0) return;
      const { steps, scalars } = updater.stepsFor(name, matched);
      const weightAt = (place: Place): Coefficient =>
        scalars.once(place, ["weight"], () => (weight === 1 ? 1 : at(place, literal(1, place).mul(weight))));
      const lossScaling = (place: Place): Coefficient => scalars.read(updater.lossScaling, place);
      const round = this.#roundBeside(steps.map(({ place }) => place));
      const place = placeOf(round.scale);
      round.weight.assign(round.weight.add(asTensor(weightAt(place), place)));
      round.scale.assign(orElse(round.scale, asTensor(lossScaling(place), place)));

      steps.forEach((step, index) => {
        const [named, { place }] = [matched[index], step];
        const given = scaled ? lossScaling(place) : 1;
        const { marks } = this.#see(name, named);
        if (marks || !this.#goesDirectly(name, named, step)) {
          const factor = scalars.once(place, ["factor"], () =>
            product(weightAt(place), lossScaling(place) === 1 ? 1 : quotient(at(place, round.scale), given)),
          );
          const region = this.#sums.add(name, named, { factor });
          if (marks) fill(marks, 1, region);
          return;
        }
        const { region, totals } = regionOf(name, named.gradient, named.parameter);
        const { slot, factor } = updater.intakeOf(step.begin(region)) as Intake;
        slot().assign(slot().add(evaluate(term(totals, weightAt(place), quotient(factor, given)))));
        step.storeSlots();
      });
      this.#dependOnSums();
    });
  }

  /**
   * Makes one update from what was added, and starts afresh. A parameter that got gradients only before an
   * earlier update has a gradient of 0, and so has a mean whose weights add up to 0.
   */
  apply(): void {
    const [name, updater, round] = [`${NAME}.apply`, this.#updater, this.#round];
    if (round === undefined)
      throw new NodegradError("STATE_MISMATCH", name, "nothing was ever added. Call add() first.");
    asOneGraph(name, () => {
      const parameters = parametersOf(name, this.#model);
      const updates = [...this.#seen].flatMap(([path, seen]): ParameterUpdate[] => {
        const parameter = parameters.get(path);
        if (parameter === undefined || isFrozen(parameter) || !sameLayout(seen, parameter)) return [];
        const [gradient, marks] = [
          this.#sums.find(path, parameter),
          seen.marks && follow(seen.marks, parameter.device),
        ];
        return [{ path, parameter, gradient, region: marks && markedRows(marks) }];
      });
      this.#roundBeside(updates.map(({ parameter }) => parameter));
      updater.update(name, updates, (place, scalars) => {
        const divisor = (total: Tensor): Tensor => orElse(at(place, total), literal(1, place));
        const isScaled = scalars.read(updater.lossScaling, place) !== 1;
        return quotient(1, product(isScaled ? divisor(round.scale) : 1, this.#isMean ? divisor(round.weight) : 1));
      });
      this.#clear(new Map(updates.map(({ path, parameter }) => [path, parameter])));
    });
  }

  /** Drops what was added since the last update, except what went straight into a combined accumulator. */
  reset(): void {
    asOneGraph(`${NAME}.reset`, () => this.#clear(new Map()));
  }

  /** A buffer that is cleared after its parameter is written can be read in place until then. */
  #clear(updated: ReadonlyMap<string, Tensor>): void {
    this.#dependOnSums();
    for (const [path, buffer] of this.#sums.buffers()) {
      const parameter = updated.get(path);
      if (parameter) {
        buffer.assign(compose("zerosAfter", [parameter], buffer.dtype, ([x]) => zerosAfter(x, buffer.dtype), EXACT));
      } else fill(buffer, 0);
    }
    for (const { marks } of this.#seen.values()) if (marks) fill(marks, 0);
    for (const total of Object.values(this.#round ?? {})) fill(total, 0);
  }

  #dependOnSums(): void {
    this.#sums.buffers();
    dependOn(this, "seen", () => [...this.#seen.keys()]);
  }

  #roundBeside(places: readonly Place[]): Round {
    const dtype = places.some((place) => place.dtype === "float64") ? "float64" : "float32";
    const { device } = places.find((place) => place.device.kind !== "cpu") ?? places.at(0) ?? this.#updater.store.step;
    const scalar = (): Tensor => lastingZeros({ shape: [], dtype }, device);
    this.#round ??= { weight: scalar(), scale: scalar() };
    for (const total of Object.values(this.#round)) follow(total, device);
    return this.#round;
  }

  #see(name: string, { path, parameter, gradient }: NamedGradient): Seen {
    const { shape, dtype, device } = parameter;
    const isMarked = this.#updater.isLazy && gradient instanceof SelectedRows;
    const known = this.#seen.get(path);
    if (known && sameLayout(known, parameter)) {
      if (isMarked !== (known.marks !== undefined)) {
        const problem = `"${path}" has had both dense and sparse gradients, which a lazy optimizer treats differently. Give it one kind.`;
        throw new NodegradError("INVALID_ARGUMENT", name, problem);
      }
      if (known.marks) follow(known.marks, device);
      return known;
    }
    const marks = isMarked ? lastingZeros({ shape: shape.slice(0, 1), dtype: "float32" }, device) : undefined;
    this.#seen.set(path, { shape, dtype, marks });
    return { shape, dtype, marks };
  }

  #goesDirectly(name: string, { path, parameter }: NamedGradient, step: Step): boolean {
    if (this.#isMean || this.#sums.find(path, parameter)) return false;
    return this.#updater.clipGroupOf(name, path) === undefined && this.#updater.intakeOf(step) !== undefined;
  }
}

const EXACT = { exact: true };

function checkWeight(name: string, weight: number | Tensor): number | Tensor {
  if (weight instanceof Tensor ? weight.shape.length === 0 : Number.isFinite(weight) && weight >= 0) return weight;
  if (weight instanceof Tensor) throw invalidArgument(name, "the shape of weight", "[]", weight.shape);
  throw invalidArgument(name, "weight", "a finite number from 0, or a scalar Tensor", weight);
}

function orElse(x: Tensor, instead: Tensor): Tensor {
  return where(x.equal(literal(0, x)), instead, x);
}

function fill(target: Tensor, value: number, region: Region = WHOLE): void {
  region.write(target, literal(value, target).broadcastTo(region.read(target).shape));
}
