import { defineComposite } from "../../autodiff/composite.js";
import type { Value } from "../../ir/value.js";
import { addDims, type Dim } from "../../types/dim.js";
import { isFloat } from "../../types/dtypes.js";
import { formatShape, sameShape, shapeMismatch, sizeOf } from "../../types/shape.js";
import { sized } from "../core/markers.js";
import { asDType, promote, requireFloat } from "../core/promotion.js";
import { add, div, mul } from "../elementwise/arithmetic.js";
import { cast } from "../elementwise/cast.js";
import { equal, logicalAnd, notEqual, where } from "../elementwise/compare.js";
import { neg } from "../elementwise/unary.js";
import { squeeze, unsqueeze } from "../movement/arrange.js";
import { checkedIndices, gatherOp, requireIntegers, selectOp } from "../movement/indexing.js";
import { reshape } from "../movement/reshape.js";
import { product } from "../reductions/matmul.js";
import { sum } from "../reductions/reduce.js";
import { logSoftmax } from "../reductions/softmax.js";
import { checkedProbabilities } from "./pointwise.js";
import { type Reduction, reduceLosses } from "./reduction.js";

export interface CrossEntropySettings {
  readonly reduction: Reduction;
  readonly ignoreIndex: number;
  readonly labelSmoothing: number;
}

export type Smoothing = Pick<CrossEntropySettings, "labelSmoothing">;

/** One loss for each position, and what their mean divides by. */
interface Losses {
  readonly losses: Value;
  readonly count: Value;
}

const NAME = "crossEntropy";

/** For logits [N, C, …], and class ids [N, …] or probabilities [N, C, …]. The classes' weights are [C]. */
export function crossEntropy(logits: Value, targets: Value, settings: CrossEntropySettings, weight?: Value): Value {
  const areProbabilities = isFloat(targets.dtype) && sameShape(targets.shape, logits.shape);
  if (logits.rank < 2 || !(areProbabilities || sameShape(targets.shape, logits.shape.toSpliced(1, 1)))) {
    const problem = `got logits ${formatShape(logits.shape)} and labels ${formatShape(targets.shape)}, but takes logits [N, classes, …] with class ids [N, …] or with float probabilities of the logits' shape.`;
    const classesLast = logits.rank > 2 && sameShape(targets.shape, logits.shape.slice(0, -1));
    const advice = classesLast
      ? " If the classes are last, pass logits.reshape([-1, classes]) and labels.flatten()."
      : "";
    throw shapeMismatch(NAME, problem + advice, logits.shape, targets.shape);
  }
  requireFloat(NAME, "the logits", logits);
  if (weight && !sameShape(weight.shape, [logits.shape[1]])) {
    const problem = `the weight is ${formatShape(weight.shape)}, but the logits ${formatShape(logits.shape)} need one for each class: [${logits.shape[1]}].`;
    throw shapeMismatch(NAME, problem);
  }
  const [scores] = promote(NAME, [logits, ...(weight ? [weight] : []), ...(areProbabilities ? [targets] : [])]);
  const against = areProbabilities ? againstProbabilities : againstLabels;
  const { losses, count } = against(scores, targets, settings, weight && cast(weight, scores.dtype));
  // With every label ignored the mean is 0, where PyTorch gives NaN.
  return reduceLosses(losses, settings.reduction, count);
}

/** Σ w[c] x[c], over axis 1. */
function sumOverClasses(x: Value, weight: Value | undefined): Value {
  const layout = x.shape.map((dim, axis) => (axis === 1 ? dim : 1));
  return sum(weight ? mul(x, reshape(weight, layout)) : x, 1);
}

/** -(1 - ε) w[y] log p[y] - ε/C Σ w[c] log p[c], or 0 where a label does not count. The ids are all in range. */
function labelLosses([logits, ids, counts, weight]: readonly Value[], { labelSmoothing }: Smoothing): Value[] {
  const logs = logSoftmax(logits, 1);
  const picked = squeeze(gatherOp([logs, unsqueeze(ids, 1)], 1), 1);
  let likelihood = weight ? mul(picked, selectOp([weight, ids], 0)) : picked;
  if (labelSmoothing > 0) {
    const spread = div(sumOverClasses(logs, weight), logs.shape[1]);
    likelihood = add(mul(likelihood, 1 - labelSmoothing), mul(spread, labelSmoothing));
  }
  return [where(counts, neg(likelihood), 0)];
}

const labelLossOp = defineComposite<Smoothing>({
  name: "softmaxCrossEntropy",
  infer: ([logits, ids]) => [{ shape: ids.shape, dtype: logits.dtype }],
  decompose: labelLosses,
});

/** The ids are 0 where a label does not count. */
function idsOf(labels: Value, classes: Dim, ignoreIndex: number): { ids: Value; counts: Value } {
  const given = requireIntegers(NAME, "the labels", labels);
  const counts = notEqual(given, ignoreIndex);
  const problem = sized`label {value} at position {position} is outside the ${classes} classes (0 to ${addDims(classes, -1)}).`;
  return { counts, ids: checkedIndices(NAME, where(counts, given, 0), classes, problem) };
}

const linearLossOp = defineComposite<undefined>({
  name: "linearCrossEntropy",
  infer: ([x, , ids]) => [{ shape: ids.shape, dtype: x.dtype }],
  decompose: ([x, weight, ids, counts]) =>
    labelLosses([product(x, weight, [false, true]), ids, counts], { labelSmoothing: 0 }),
});

/** Of the logits x Wᵀ, for x [N, features] and labels [N]. A kernel for it need never hold all of the logits. */
export function linearCrossEntropy(
  x: Value,
  weight: Value,
  labels: Value,
  { reduction, ignoreIndex }: Omit<CrossEntropySettings, "labelSmoothing">,
): Value {
  const { ids, counts } = idsOf(labels, weight.shape[0], ignoreIndex);
  return reduceLosses(linearLossOp([x, weight, ids, counts], undefined)[0], reduction, sum(cast(counts, x.dtype)));
}

/** A label counts by its weight. */
function againstLabels(
  logits: Value,
  labels: Value,
  settings: CrossEntropySettings,
  weight: Value | undefined,
): Losses {
  const { ignoreIndex, labelSmoothing } = settings;
  const { ids, counts } = idsOf(labels, logits.shape[1], ignoreIndex);
  return {
    losses: labelLossOp([logits, ids, counts, ...(weight ? [weight] : [])], { labelSmoothing })[0],
    count: sum(weight ? where(counts, selectOp([weight, ids], 0), 0) : cast(counts, logits.dtype)),
  };
}

/** -Σ w[c] ((1 - ε) q[c] + ε/C) log p[c]. As in PyTorch, every position counts once, whatever the weights. */
function againstProbabilities(
  logits: Value,
  targets: Value,
  { labelSmoothing }: CrossEntropySettings,
  weight: Value | undefined,
): Losses {
  const logs = logSoftmax(logits, 1);
  const advice = "Class ids need an integer dtype, and one axis fewer than the logits.";
  const given = checkedProbabilities(NAME, cast(targets, logs.dtype), advice);
  const floor = div(labelSmoothing, asDType(NAME, logs.shape[1], logs.dtype));
  const shares = labelSmoothing > 0 ? add(mul(given, 1 - labelSmoothing), floor) : given;
  // A class that is masked with -Infinity and has no share adds 0, and not NaN.
  const masked = logicalAnd(equal(logs, Number.NEGATIVE_INFINITY), equal(shares, 0));
  const losses = neg(sumOverClasses(mul(where(masked, 0, logs), shares), weight));
  return { losses, count: asDType(NAME, sizeOf(losses.shape), logs.dtype) };
}
