import { invalidArgument, isRecord, NodegradError } from "@nodegrad/base/internal";
import { check, ops } from "@nodegrad/graph/internal";
import { full, type Tensor } from "@nodegrad/tensor";
import { compose, dependOn, untraced } from "@nodegrad/tensor/internal";
import { Constant } from "../constant.js";
import type { ScheduleFunction } from "../schedule.js";
import { type Coefficient, literal, type Place } from "../update/coefficient.js";
import { type Commit, incompatible, type Json, type Setting } from "./setting.js";

/** A number that can be changed, one that cannot, or a function of the step. */
export type Hyperparameter = number | Constant | ScheduleFunction;

export interface Limits {
  readonly expected: string;
  accepts(value: number): boolean;
  /** For the values of a schedule, which are checked in the graph, and are never below 0. */
  readonly ceiling?: "1" | "below 1";
  /** The value at which it drops out of the formula. */
  readonly neutral?: 0 | 1;
  /** As a constant, this value would stop all learning for good. */
  readonly refusedConstant?: number;
  readonly unscheduled?: boolean;
}

/** exp() of it is 0, and unlike -Infinity it is safe on every GPU. */
export const LEAST_LOGARITHM = -1000;

/** Taken before rounding: in float32, 1 - 0.999 has only four right digits. */
const FORMS = {
  value: (x: number): number => x,
  complement: (x: number): number => 1 - x,
  logarithm: (x: number): number => Math.max(Math.log(x), LEAST_LOGARITHM),
};
export type Form = keyof typeof FORMS;

const SCHEDULE = "schedule";

/** A hyperparameter. A plain number reaches a graph as a tensor, so that changing it compiles nothing. */
export class ScalarSetting implements Setting {
  readonly name: string;
  readonly #limits: Limits;
  readonly #inputs = new Map<string, { readonly tensor: Tensor; readonly form: Form }>();
  #given: Hyperparameter;
  /** Whether it has only ever had its neutral value. Going back to that value compiles nothing. */
  #isIdle: boolean;

  constructor(where: string, name: string, given: unknown, limits: Limits) {
    this.name = name;
    this.#limits = limits;
    this.#given = this.#checked(where, given);
    this.#isIdle = given === limits.neutral;
  }

  get given(): Hyperparameter {
    return this.#given;
  }

  /** Its schedule, or else its value in a graph. */
  read(place: Place, form: Form): Coefficient | ScheduleFunction {
    dependOn(this, "structure", () => (typeof this.#given === "number" ? this.#isIdle : this.#given));
    const given = this.#given;
    if (typeof given === "function") return given;
    const value = FORMS[form](numberOf(given));
    if (given instanceof Constant || this.#isIdle) return value === 0 || value === 1 ? value : literal(value, place);
    const { dtype, device } = place;
    const key = `${form} ${dtype} ${device}`;
    const input = this.#inputs.get(key) ?? { form, tensor: untraced(() => full([], value, { dtype, device })) };
    this.#inputs.set(key, input);
    return input.tensor;
  }

  /** A schedule's value, which fails the update if a plain number like it would be refused. */
  checked(where: string, value: Tensor): Tensor {
    const { expected, ceiling } = this.#limits;
    const problem = `the schedule of ${this.name} gave {value}, but must give ${expected}. Its first step is 0.`;
    return compose("checkedSchedule", [value], [where, problem], ([x]) => {
      const isLow = ceiling === "1" ? ops.lessEqual(x, 1) : ops.less(x, ceiling ? 1 : Number.POSITIVE_INFINITY);
      const invalid = ops.logicalNot(ops.logicalAnd(ops.greaterEqual(x, 0), isLow));
      return check(x, invalid, { code: "INVALID_ARGUMENT", where, problem });
    });
  }

  /** Whether it is 0 now. A compiled function is traced again when the answer changes. */
  isZero(): boolean {
    const isZero = (): boolean => numberOf(this.#given) === 0;
    dependOn(this, "zero", isZero);
    return isZero();
  }

  toJSON(): Json {
    const given = this.#given;
    if (typeof given === "function") return SCHEDULE;
    return given instanceof Constant ? { constant: given.value } : given;
  }

  revive(saved: unknown): unknown {
    if (isRecord(saved) && typeof saved.constant === "number") return new Constant(saved.constant);
    return saved === SCHEDULE && typeof this.#given === "function" ? this.#given : saved;
  }

  prepare(where: string, given: unknown): Commit {
    if (given === SCHEDULE) {
      const problem = `${this.name} followed a schedule, which a state does not hold. Give this optimizer the same one.`;
      throw new NodegradError("STATE_MISMATCH", where, problem);
    }
    const [now, next] = [this.#given, this.#checked(where, given)];
    if ((now instanceof Constant || next instanceof Constant) && text(now) !== text(next)) {
      const advice = "What is constant is folded into the graph, and is fixed when the optimizer is made.";
      throw incompatible(where, this.name, text(now), text(next), advice);
    }
    return () => {
      this.#given = next;
      this.#isIdle &&= next === now;
      if (typeof next !== "number" || next === now) return;
      for (const { tensor, form } of this.#inputs.values()) {
        tensor.assign(full([], FORMS[form](next), { dtype: tensor.dtype, device: "cpu" }));
      }
    };
  }

  #checked(where: string, given: unknown): Hyperparameter {
    const { expected, accepts, refusedConstant, unscheduled } = this.#limits;
    if (typeof given === "function" && !unscheduled) return given as ScheduleFunction;
    const value = given instanceof Constant ? given.value : given;
    if (typeof value !== "number" || !Number.isFinite(Math.fround(value)) || !accepts(value)) {
      throw invalidArgument(where, this.name, expected, value);
    }
    if (given instanceof Constant && value === refusedConstant) {
      const problem = `${this.name} is constant(${value}), so nothing would ever be learned. Use a plain ${value}, or freeze the parameters.`;
      throw new NodegradError("INVALID_ARGUMENT", where, problem);
    }
    return given as Hyperparameter;
  }
}

/** NaN for a schedule. */
export function numberOf(given: unknown): number {
  if (given instanceof Constant) return given.value;
  return typeof given === "number" ? given : Number.NaN;
}

function text(given: Hyperparameter): string {
  if (typeof given === "function") return "a schedule";
  return given instanceof Constant ? `constant(${given.value})` : String(given);
}
