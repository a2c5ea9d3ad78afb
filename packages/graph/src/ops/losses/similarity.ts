import type { Value } from "../../ir/value.js";
import { atMost, sameDim } from "../../types/dim.js";
import { commonDType } from "../../types/dtypes.js";
import { broadcastShapes, checkAxis, formatShape, shapeMismatch } from "../../types/shape.js";
import { type Operand, promote, requireFloat } from "../core/promotion.js";
import { add, div, mul } from "../elementwise/arithmetic.js";
import { cast } from "../elementwise/cast.js";
import { clamp } from "../elementwise/rounding.js";
import { neg } from "../elementwise/unary.js";
import { arange } from "../movement/arange.js";
import { squeeze, unsqueeze } from "../movement/arrange.js";
import { gatherOp } from "../movement/indexing.js";
import { broadcastTo } from "../movement/reshape.js";
import { narrow } from "../movement/slice.js";
import { product } from "../reductions/matmul.js";
import { sum } from "../reductions/reduce.js";
import { logSoftmax } from "../reductions/softmax.js";
import { norm } from "../reductions/statistics.js";
import { type Reduction, reduceLosses } from "./reduction.js";

/** x / max(‖x‖, ε) along an axis. */
export function normalize(x: Value, axis: number, epsilon: number): Value {
  requireFloat("normalize", "the input", x);
  return div(x, clamp(norm(x, checkAxis("normalize", axis, x.shape), { keepDims: true }), epsilon, undefined));
}

export function cosineSimilarity(a: Value, b: Value, along: number, epsilon: number): Value {
  const where = "cosineSimilarity";
  const shape = broadcastShapes(where, [a.shape, b.shape]);
  const axis = checkAxis(where, along, shape);
  // Each is stretched only along the axis, so that all pairs of N and M vectors take N + M lengths.
  const [left, right] = promote(where, [a, b], "float").map((x) => {
    const aligned = shape.map((dim, other) => (other === axis ? dim : (x.shape[other - shape.length + x.rank] ?? 1)));
    return normalize(broadcastTo(x, aligned), axis, epsilon);
  });
  return sum(mul(left, right), axis);
}

/** The cross-entropy of finding key i for query i, with cosine similarities over a temperature as the logits. */
export function contrastiveLoss(
  queries: Value,
  keys: Value,
  temperature: Operand,
  symmetric: boolean,
  reduction: Reduction,
): Value {
  const where = "contrastiveLoss";
  const [pairs, features] = queries.shape;
  if (queries.rank !== 2 || keys.rank !== 2 || !sameDim(features, keys.shape[1]) || !atMost(pairs, keys.shape[0])) {
    const problem = `got queries ${formatShape(queries.shape)} and keys ${formatShape(keys.shape)}, but takes [N, features] and [N or more, features].`;
    throw shapeMismatch(where, problem, queries.shape, keys.shape);
  }
  requireFloat(where, "the queries", queries);
  requireFloat(where, "the keys", keys);
  // A float32 temperature beside 16-bit embeddings leaves them narrow, so they are widened here.
  const dtype = commonDType(queries.dtype, keys.dtype);
  const [left, right] = [queries, keys].map((x) => normalize(cast(x, commonDType(dtype, "float32")), 1, 1e-12));
  const logits = div(product(left, right, [false, true]), temperature);
  const diagonal = unsqueeze(arange(pairs, "int32"), 1);
  const ofMatches = (logs: Value): Value => neg(squeeze(gatherOp([logs, diagonal], 1), 1));
  const forward = ofMatches(logSoftmax(logits, 1));
  const losses = symmetric ? mul(add(forward, ofMatches(logSoftmax(narrow(logits, 1, 0, pairs), 0))), 0.5) : forward;
  return cast(reduceLosses(losses, reduction), dtype);
}
