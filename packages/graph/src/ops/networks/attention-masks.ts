import { NodegradError } from "@nodegrad/base/internal";
import type { Value } from "../../ir/value.js";
import { type Dim, sameDim } from "../../types/dim.js";
import { broadcastsTo, formatShape, formatType, type Shape, shapeMismatch } from "../../types/shape.js";
import { scalar } from "../core/leaves.js";
import { requireSameDType } from "../core/promotion.js";
import { add, sub } from "../elementwise/arithmetic.js";
import { equal, less, lessEqual, logicalAnd, logicalNot, where } from "../elementwise/compare.js";
import { abs } from "../elementwise/unary.js";
import { arange } from "../movement/arange.js";
import { requireIntegers } from "../movement/indexing.js";
import { reshape } from "../movement/reshape.js";

export interface Masks {
  readonly causal: boolean;
  /** A query sees only the keys that are fewer than this many positions from it. */
  readonly window?: number;
  /** Integers [batch, positions]. A query sees only the keys that have its own number. */
  readonly segments?: Value;
  /** bool [batch, keys], where the batch is the first axis of the scores. */
  readonly keyIsPadding?: Value;
  /** These two broadcast to the scores, which are [..., queries, keys]. */
  readonly mayAttend?: Value;
  readonly scoreBias?: Value;
}

export const BARRED: number = Number.NEGATIVE_INFINITY;

export function checkMasks(at: string, masks: Masks, query: Value, scores: Shape): void {
  const { segments, keyIsPadding, mayAttend, scoreBias } = masks;
  if (segments) {
    alongBatchAndKeys(at, "segments", requireIntegers(at, "segments", segments), scores);
    const [queries, keys] = scores.slice(-2);
    if (!sameDim(queries, keys))
      throw shapeMismatch(at, `segments need as many queries as keys, but there are ${queries} and ${keys}.`);
  }
  if (keyIsPadding) {
    requireBool(at, "keyIsPadding", keyIsPadding, "For a mask with 1 at real tokens, pass mask.equal(0).");
    alongBatchAndKeys(at, "keyIsPadding", keyIsPadding, scores);
  }
  if (mayAttend) {
    requireBool(at, "mayAttend", mayAttend, "Pass numbers to add as scoreBias, and ones and zeros as mask.equal(1).");
    requireFit(at, "mayAttend", mayAttend, scores);
  }
  if (scoreBias?.dtype === "bool") {
    const problem = `scoreBias is added to the scores, but got ${formatType(scoreBias)}. Pass a bool mask as mayAttend.`;
    throw new NodegradError("DTYPE_MISMATCH", at, problem);
  }
  requireSameDType(at, { "the query": query, scoreBias });
  if (scoreBias) requireFit(at, "scoreBias", scoreBias, scores);
}

/** All masks as one term to add to the scores, which is no larger than they make it. */
export function joinMasks(masks: Masks, query: Value, scores: Shape): Value | undefined {
  const { causal, window, segments, keyIsPadding, mayAttend, scoreBias } = masks;
  const [queries, keys] = scores.slice(-2);
  const [down, across] = [reshape(arange(queries, "int32"), [queries, 1]), arange(keys, "int32")];
  const allowed: Value[] = [];
  if (causal) allowed.push(lessEqual(across, down));
  if (window) allowed.push(less(abs(sub(down, across)), Math.min(window, 2 ** 30)));
  if (segments) {
    const ofKeys = alongBatchAndKeys("attention", "segments", segments, scores);
    allowed.push(equal(ofKeys, reshape(ofKeys, [...ofKeys.shape.slice(0, -2), keys, 1])));
  }
  if (keyIsPadding) allowed.push(logicalNot(alongBatchAndKeys("attention", "keyIsPadding", keyIsPadding, scores)));
  if (mayAttend) allowed.push(mayAttend);
  if (allowed.length === 0) return scoreBias;
  const barrier = where(
    allowed.reduce((a, b) => logicalAnd(a, b)),
    0,
    scalar(BARRED, query.dtype),
  );
  return scoreBias ? add(scoreBias, barrier) : barrier;
}

function requireBool(at: string, name: string, mask: Value, advice: string): void {
  if (mask.dtype === "bool") return;
  throw new NodegradError("DTYPE_MISMATCH", at, `${name} must be bool, but got ${formatType(mask)}. ${advice}`);
}

function requireFit(at: string, name: string, mask: Value, scores: Shape): void {
  if (broadcastsTo(mask.shape, scores)) return;
  const problem = `${name} is ${formatShape(mask.shape)}, which does not broadcast to the scores, [..., queries, keys] = ${formatShape(scores)}.`;
  throw shapeMismatch(at, problem, mask.shape, scores);
}

export function alongBatchAndKeys(at: string, name: string, mask: Value, scores: Shape): Value {
  const keys = scores[scores.length - 1];
  const wanted: Dim[] = scores.length > 2 ? [scores[0], keys] : [keys];
  if (mask.rank === wanted.length && wanted.every((size, axis) => sameDim(size, mask.shape[axis]))) {
    return scores.length > 2 ? reshape(mask, [scores[0], ...scores.slice(2).map(() => 1), keys]) : mask;
  }
  const problem = `${name} is ${formatShape(mask.shape)}, but needs an entry for each key of each sample: ${formatShape(wanted)}.`;
  throw shapeMismatch(at, problem, mask.shape, wanted);
}
