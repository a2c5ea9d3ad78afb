import { describe, invalidArgument, NodegradError } from "@nodegrad/base/internal";
import { formatType } from "@nodegrad/graph/internal";
import { full, Tensor } from "@nodegrad/tensor";
import { asOneGraph, checkTraceable, noteUserCode, untraced } from "@nodegrad/tensor/internal";

/** From the number of updates made so far, as a float scalar, to a scalar. It is traced. */
export type ScheduleFunction = (step: Tensor) => Tensor;

/** A schedule that can also be evaluated at a plain number. */
export interface Schedule {
  (step: number): number;
  (step: Tensor): Tensor;
}

/**
 * Makes a schedule of your own.
 *
 * @example
 * const inverseRoot = schedule((step) => step.add(1).pow(-0.5).mul(0.1));
 * inverseRoot(3); // 0.05
 */
export function schedule(fn: ScheduleFunction): Schedule {
  const where = "schedule";
  checkTraceable(where, fn, "the argument");
  const evaluate = (step: Tensor | number): Tensor | number => {
    if (step instanceof Tensor) return valueAt(where, "it", fn, step);
    if (!(Number.isFinite(step) && step >= 0)) throw invalidArgument(where, "the step", "a number from 0", step);
    return untraced(() => {
      const at = full([], step, { dtype: "float64", device: "cpu" });
      return asOneGraph(where, () => valueAt(where, "it", fn, at)).item();
    });
  };
  return evaluate as Schedule;
}

const fixed = new WeakSet<ScheduleFunction>();

/** A schedule of our own, which depends on no JavaScript value that can change. */
export function fixedSchedule(fn: ScheduleFunction): Schedule {
  const made = schedule(fn);
  fixed.add(fn).add(made);
  return made;
}

export function valueAt(where: string, name: string, fn: ScheduleFunction, step: Tensor): Tensor {
  if (!fixed.has(fn)) noteUserCode();
  const value: unknown = fn(step);
  if (value instanceof Tensor && value.size === step.size) return value.reshape(step.shape);
  const found = value instanceof Tensor ? formatType(value) : describe(value);
  const problem = `${name} must give a Tensor of one number for each step, but gave ${found}. Compute it from the step with tensor ops.`;
  throw new NodegradError("INVALID_ARGUMENT", where, problem);
}
