import { describe, isRecord } from "@nodegrad/base/internal";
import {
  check,
  commonDType,
  countOf,
  formatType,
  narrowProducts,
  ops,
  type Value,
  withOrigin,
} from "@nodegrad/graph/internal";
import { inMode } from "@nodegrad/layers/internal";
import { Adam, AdamW, type Optimizer, RMSprop, SGD } from "@nodegrad/optimizers";
import { NodegradError, type SelectedRows, Tensor, type Trainable } from "@nodegrad/tensor";
import {
  activeTrace,
  checkSynchronous,
  compileInPhases,
  compose,
  deviceOf,
  gradientMap,
  type OpenRun,
  ofParameters,
  type Setting,
  type Trace,
} from "@nodegrad/tensor/internal";
import { adaptBatch, type Conversions } from "@nodegrad/transform/internal";

/** A scalar loss, alone or beside scalar metrics. */
export type LossResult = Tensor | { readonly loss: Tensor; readonly [metric: string]: Tensor };
export type Precision = "float32" | "float16" | "bfloat16";
export type Gradients = ReadonlyMap<string, Tensor | SelectedRows>;
/** The loss and the metrics. */
export type Scalars<T> = Record<string, T>;

export const WHERE = "Trainer";

const OUR_OPTIMIZERS: readonly unknown[] = [SGD, Adam, AdamW, RMSprop];

export interface ObjectiveParts {
  readonly model: Trainable;
  readonly optimizer: Optimizer;
  readonly loss: (batch: never) => LossResult;
  readonly conversions: Conversions;
  readonly precision: Precision;
}

/** The pieces of a step that are traced. */
export class Objective {
  readonly model: Trainable;
  readonly optimizer: Optimizer;
  readonly #parts: ObjectiveParts;

  constructor(parts: ObjectiveParts) {
    this.model = parts.model;
    this.optimizer = parts.optimizer;
    this.#parts = parts;
  }

  /** Compiles a function of the pieces below, which sees the model in one mode. */
  compile<Args extends unknown[], Result>(
    training: boolean,
    fn: (trace: Trace, ...args: Args) => Result,
  ): (setting: Setting, ...args: Args) => OpenRun<Result> {
    const open = compileInPhases(WHERE, (...args: Args) => fn(activeTrace() as Trace, ...args));
    return (setting, ...args) => inMode(this.model, training, () => open(setting, ...args));
  }

  measure(batch: unknown): Scalars<Tensor> {
    const { model, loss, conversions } = this.#parts;
    const adapted = adaptBatch(WHERE, batch, conversions, deviceOf(WHERE, model));
    return scalarsOf(checkSynchronous(WHERE, loss(adapted as never)));
  }

  /** The gradients are those of the loss times the weight and the optimizer's loss scale. */
  differentiate(trace: Trace, batch: unknown, weight?: Tensor): { scalars: Scalars<Tensor>; gradients: Gradients } {
    const { model, optimizer, precision } = this.#parts;
    if (precision !== "float32") trace.rules.push(narrowProducts(precision));
    let scalars: Scalars<Tensor> = {};
    const scaledLoss = (): Tensor => {
      scalars = this.measure(batch);
      this.beforeOptimizer(trace, scalars);
      const scaled = optimizer.scaleLoss(scalars.loss);
      return weight ? scaled.mul(weight.cast(scaled.dtype)) : scaled;
    };
    const gradients = gradientMap(WHERE, ofParameters(WHERE, trace, model, scaledLoss, true).grads);
    if (gradients.size > 0) return { scalars, gradients };
    const advice =
      "Is it the same model, is any part unfrozen, and were they made with parameter() in fields that are not #private?";
    throw new NodegradError(
      "INVALID_ARGUMENT",
      WHERE,
      `the model has no parameters to train that the loss depends on. ${advice}`,
    );
  }

  /** Our own optimizers cannot go stale, so a trace that looks for stale values need not go on from here. */
  beforeOptimizer(trace: Trace, result?: unknown): void {
    if (OUR_OPTIMIZERS.includes(this.optimizer.constructor)) trace.endUserCode(result);
  }

  /** Updates the model, and gives an empty tensor that must be returned, since it carries the check of the gradients. */
  update(gradients: Gradients, loss?: Tensor): Tensor {
    const values = Array.from(gradients.values(), (gradient) =>
      gradient instanceof Tensor ? gradient : gradient.value,
    );
    const options = { device: values[0].device, exact: true };
    return withOrigin({ owner: "update" }, () => {
      const checked = compose("checkedFinite", loss ? [loss, ...values] : values, undefined, checkedSum, options);
      this.optimizer.update(this.model, gradients, { scaled: true });
      return checked;
    });
  }
}

/** A sum is finite only if all its terms are. */
function checkedSum(values: readonly Value[]): Value {
  const total = values
    .map((value) => ops.sum(ops.cast(value, commonDType(value.dtype, "float32"))))
    .reduce((a, b) => ops.add(a, b));
  const failure = { code: "NOT_FINITE", where: WHERE, problem: "" } as const;
  const checked = check(total, ops.logicalNot(ops.isFiniteNumber(total)), failure);
  // Nothing of it is fetched from a GPU.
  return ops.broadcastTo(checked, [0]);
}

function scalarsOf(result: unknown): Scalars<Tensor> {
  if (result instanceof Tensor) {
    if (countOf(result.shape) === 1) return { loss: result };
    throw new NodegradError(
      "SHAPE_MISMATCH",
      WHERE,
      `the loss must be one number, but is ${formatType(result)}. Take its mean() or sum().`,
    );
  }
  if (!isRecord(result) || !("loss" in result)) {
    const problem = `the loss function must return a Tensor or { loss, ...metrics }, but returned ${describe(result)}.`;
    throw new NodegradError("INVALID_ARGUMENT", WHERE, problem);
  }
  for (const [name, value] of Object.entries(result)) {
    if (value instanceof Tensor && countOf(value.shape) === 1) continue;
    const found = value instanceof Tensor ? formatType(value) : describe(value);
    throw new NodegradError("SHAPE_MISMATCH", WHERE, `"${name}" must be a Tensor of one number, but is ${found}.`);
  }
  return result as Scalars<Tensor>;
}

export function readScalars(scalars: Scalars<Tensor>): Scalars<number> {
  return Object.fromEntries(Object.entries(scalars).map(([name, value]) => [name, value.item()]));
}
