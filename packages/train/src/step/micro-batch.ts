import { ops, rewrite, type Value } from "@nodegrad/graph/internal";
import type { GradientSums } from "@nodegrad/optimizers/internal";
import { type SelectedRows, Tensor } from "@nodegrad/tensor";
import { asSamples, compose, composeAll, type Executable, parametersOf } from "@nodegrad/tensor/internal";
import { countsIn } from "./formula.js";
import { type Objective, WHERE } from "./objective.js";
import { type Report, reportOn } from "./report.js";

/** `place` is int32 [first sample, samples], within the whole batch. */
export type Counter = Executable<[data: unknown, place: Tensor], Tensor[]>;

/** What each mean in the loss counts in a micro-batch, such as its labels that are not ignored. */
export function compileCounter(objective: Objective): Counter {
  // Only the counts are returned, so all that they do not need is left out of the graph: usually, the model.
  return objective.compile("training", "never", (data: unknown, place: Tensor) => {
    const { loss } = asSamples(place, () => objective.measure(data));
    return { observed: composeAll(WHERE, [loss], ([value]) => countsIn(value), { exact: true }) };
  });
}

export interface MicroResult {
  readonly report: Report;
  /** The gradients that were not added to a sum, since the cost of that would follow their table. */
  readonly sparse: ReadonlyMap<string, SelectedRows>;
}

/** `factors` are the loss's weight, and then what to put in the place of each of its counts. */
export type Differentiator = Executable<[data: unknown, place: Tensor, factors: Tensor], MicroResult>;

/** Without `adds`, a gradient replaces its sum. */
export function compileDifferentiator(objective: Objective, sums: GradientSums, adds: boolean): Differentiator {
  return objective.compile("training", "speculative", (data: unknown, place: Tensor, factors: Tensor) => {
    const { scalars, backward } = asSamples(place, () => objective.forward(data));
    const finish = (): MicroResult => {
      const options = { device: scalars.loss.device, exact: true };
      const loss = compose("weighted", [scalars.loss, factors], undefined, weighted, options);
      const [parameters, sparse] = [parametersOf(WHERE, objective.model), new Map<string, SelectedRows>()];
      for (const [path, gradient] of backward(loss)) {
        const parameter = parameters.get(path) as Tensor;
        if (gradient instanceof Tensor) sums.add(WHERE, { path, parameter, gradient }, { replaces: !adds });
        else sparse.set(path, gradient.cast(sums.bufferFor(path, parameter).dtype));
      }
      return { report: reportOn(scalars), sparse };
    };
    return { observed: scalars, finish };
  });
}

function weighted([loss, factors]: Value[]): Value {
  const factor = (index: number, like: Value): Value =>
    ops.reshape(ops.cast(ops.select(factors, 0, index), like.dtype), like.shape);
  const counts = factors.shape[0] === 1 ? [] : countsIn(loss);
  const [divided] = rewrite([loss], (node, original) =>
    counts.includes(original) ? factor(counts.indexOf(original) + 1, original) : node,
  );
  const wide = ops.cast(divided, divided.dtype === "float64" ? "float64" : "float32");
  return ops.mul(wide, factor(0, wide));
}
