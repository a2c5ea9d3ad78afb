import { exampleOf } from "../dim.js";
import { isFloat } from "../dtypes.js";
import { formatShape, sameShape, shapeMismatch, sizeOf } from "../shape.js";
import type { Value } from "../value.js";
import { add, div, mul } from "./arithmetic.js";
import { squeeze, unsqueeze } from "./arrange.js";
import { cast } from "./cast.js";
import { equal, logicalAnd, notEqual, where } from "./compare.js";
import { checkedIndices, gatherOp, requireIntegers, selectOp } from "./indexing.js";
import { checkedProbabilities } from "./losses.js";
import { asDType, promote, requireFloat } from "./promotion.js";
import { sum } from "./reduce.js";
import { type Reduction, reduceLosses } from "./reduction.js";
import { reshape } from "./reshape.js";
import { logSoftmax } from "./softmax.js";
import { neg } from "./unary.js";

export interface CrossEntropySettings {
  readonly reduction: Reduction;
  readonly ignoreIndex: number;
  readonly labelSmoothing: number;
}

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
  const { losses, count } = against(logSoftmax(scores, 1), targets, settings, weight && cast(weight, scores.dtype));
  // With every label ignored the mean is 0, where PyTorch gives NaN.
  return reduceLosses(losses, settings.reduction, count);
}

/** Σ w[c] x[c], over axis 1. */
function sumOverClasses(x: Value, weight: Value | undefined): Value {
  const layout = x.shape.map((dim, axis) => (axis === 1 ? dim : 1));
  return sum(weight ? mul(x, reshape(weight, layout)) : x, 1);
}

/** -(1 - ε) w[y] log p[y] - ε/C Σ w[c] log p[c]. A label counts by its weight. */
function againstLabels(logs: Value, labels: Value, settings: CrossEntropySettings, weight: Value | undefined): Losses {
  const { ignoreIndex, labelSmoothing } = settings;
  const classes = logs.shape[1];
  const given = requireIntegers(NAME, "the labels", labels);
  const counts = notEqual(given, ignoreIndex);
  const problem = `label {value} at position {position} is outside the ${classes} classes (0 to ${exampleOf(classes) - 1}).`;
  const ids = checkedIndices(NAME, where(counts, given, 0), classes, problem);

  const labelWeights = weight && selectOp([weight, ids], 0);
  const picked = squeeze(gatherOp([logs, unsqueeze(ids, 1)], 1), 1);
  let likelihood = labelWeights ? mul(picked, labelWeights) : picked;
  if (labelSmoothing > 0) {
    const spread = div(sumOverClasses(logs, weight), classes);
    likelihood = add(mul(likelihood, 1 - labelSmoothing), mul(spread, labelSmoothing));
  }
  return {
    losses: where(counts, neg(likelihood), 0),
    count: sum(labelWeights ? where(counts, labelWeights, 0) : cast(counts, logs.dtype)),
  };
}

/** -Σ w[c] ((1 - ε) q[c] + ε/C) log p[c]. As in PyTorch, every position counts once, whatever the weights. */
function againstProbabilities(
  logs: Value,
  targets: Value,
  { labelSmoothing }: CrossEntropySettings,
  weight: Value | undefined,
): Losses {
  const advice = "Class ids need an integer dtype, and one axis fewer than the logits.";
  const given = checkedProbabilities(NAME, cast(targets, logs.dtype), advice);
  const floor = div(labelSmoothing, asDType(NAME, logs.shape[1], logs.dtype));
  const shares = labelSmoothing > 0 ? add(mul(given, 1 - labelSmoothing), floor) : given;
  // A class that is masked with -Infinity and has no share adds 0, and not NaN.
  const masked = logicalAnd(equal(logs, Number.NEGATIVE_INFINITY), equal(shares, 0));
  const losses = neg(sumOverClasses(mul(where(masked, 0, logs), shares), weight));
  return { losses, count: asDType(NAME, sizeOf(losses.shape), logs.dtype) };
}
