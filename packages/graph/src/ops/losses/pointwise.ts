import type { Value } from "../../ir/value.js";
import { broadcastsTo, formatShape, sameShape, shapeMismatch } from "../../types/shape.js";
import { check, withGradient } from "../core/markers.js";
import { promote, requireFloat } from "../core/promotion.js";
import { logSigmoid, softplus } from "../elementwise/activations.js";
import { mul, sub } from "../elementwise/arithmetic.js";
import { greater, less, logicalAnd, logicalOr, notEqual } from "../elementwise/compare.js";
import { clamp } from "../elementwise/rounding.js";
import { abs, square } from "../elementwise/unary.js";
import { type Reduction, reduceLosses } from "./reduction.js";

/** Broadcasting [N, 1] against [N] would compare every prediction with every target, and train on nonsense. */
function checkPair(where: string, name: string, prediction: Value, target: Value): void {
  requireFloat(where, name, prediction);
  if (sameShape(prediction.shape, target.shape)) return;
  const problem = `got ${formatShape(prediction.shape)} for ${name} and ${formatShape(target.shape)} for the target. The shapes must be equal, so reshape one; a loss does not broadcast.`;
  throw shapeMismatch(where, problem, prediction.shape, target.shape);
}

/** A mix of two targets can round to a little past 1, in bfloat16 by 2⁻⁷. */
const ROUNDING = 0.01;

/** Refuses a target outside 0 to 1, unless its weight is 0. A NaN passes, and makes the loss NaN. */
export function checkedProbabilities(where: string, targets: Value, advice: string, weight?: Value): Value {
  const isOutside = logicalOr(less(targets, -ROUNDING), greater(targets, 1 + ROUNDING));
  const problem = `target {value} at position {position} is not a probability from 0 to 1. ${advice}`;
  const invalid = weight ? logicalAnd(isOutside, notEqual(weight, 0)) : isOutside;
  return check(targets, invalid, { code: "INVALID_ARGUMENT", where, problem });
}

function errorOf(where: string, prediction: Value, target: Value): Value {
  checkPair(where, "the prediction", prediction, target);
  return sub(prediction, target);
}

export function mseLoss(prediction: Value, target: Value, reduction: Reduction): Value {
  return reduceLosses(square(errorOf("mseLoss", prediction, target)), reduction);
}

export function l1Loss(prediction: Value, target: Value, reduction: Reduction): Value {
  return reduceLosses(abs(errorOf("l1Loss", prediction, target)), reduction);
}

/** c (e - c/2), where c is the error e clamped to ±δ, and also the derivative. */
export function huberLoss(prediction: Value, target: Value, reduction: Reduction, delta: number): Value {
  const error = errorOf("huberLoss", prediction, target);
  const slope = clamp(error, -delta, delta);
  const losses = mul(slope, sub(error, mul(slope, 0.5)));
  return reduceLosses(
    withGradient(losses, [error], ({ upstream }) => mul(upstream, slope)),
    reduction,
  );
}

/** w ((1 - y) softplus(x) - p y log σ(x)), in which nothing overflows or cancels. */
export function binaryCrossEntropyWithLogits(
  logits: Value,
  target: Value,
  reduction: Reduction,
  { weight, positiveWeight }: { readonly weight?: Value; readonly positiveWeight?: Value | number },
): Value {
  const where = "binaryCrossEntropyWithLogits";
  checkPair(where, "the logits", logits, target);
  for (const [name, factor] of Object.entries({ weight, positiveWeight })) {
    if (typeof factor !== "object" || broadcastsTo(factor.shape, logits.shape)) continue;
    const problem = `${name} is ${formatShape(factor.shape)}, which does not broadcast to the logits' ${formatShape(logits.shape)}.`;
    throw shapeMismatch(where, problem, factor.shape, logits.shape);
  }
  const operands = [logits, target, weight, positiveWeight].filter((operand) => operand !== undefined);
  const [x, given] = promote(where, operands);
  const advice = "Divide a mask of 0 and 255 by 255, and give a target that should not count a weight of 0.";
  const y = checkedProbabilities(where, given, advice, weight);
  const losses = sub(mul(sub(1, y), softplus(x)), mul(positiveWeight ? mul(y, positiveWeight) : y, logSigmoid(x)));
  return reduceLosses(weight ? mul(losses, weight) : losses, reduction);
}
