import { NodegradError } from "@nodegrad/base/internal";
import { defineComposite, namedInputs, present } from "../../autodiff/composite.js";
import type { Value } from "../../ir/value.js";
import { type Dim, sameDim, specialize } from "../../types/dim.js";
import {
  broadcastsTo,
  formatShape,
  formatType,
  type Shape,
  shapeMismatch,
  sizeOf,
  type TensorType,
  tryBroadcast,
} from "../../types/shape.js";
import { scalar } from "../core/leaves.js";
import { stopGradient, withGradient } from "../core/markers.js";
import { requireFloat, requireSameDType } from "../core/promotion.js";
import { add, maximum, mul, sub } from "../elementwise/arithmetic.js";
import { cast } from "../elementwise/cast.js";
import { equal, lessEqual, logicalAnd, logicalNot, where } from "../elementwise/compare.js";
import { arange } from "../movement/arange.js";
import { broadcastTo, full, reshape } from "../movement/reshape.js";
import { product } from "../reductions/matmul.js";
import { max, sum } from "../reductions/reduce.js";
import { softmax } from "../reductions/softmax.js";
import { keptMask } from "./dropout.js";

export interface Attention {
  /** [..., queries, size] */
  readonly query: Value;
  /** [..., keys, size] */
  readonly key: Value;
  /** [..., keys, any size] */
  readonly value: Value;
  readonly causal: boolean;
  /** bool [batch, keys], where the batch is the first axis of the scores. */
  readonly keyIsPadding?: Value;
  /** These two broadcast to the scores, which are [..., queries, keys]. */
  readonly mayAttend?: Value;
  readonly scoreBias?: Value;
  /** Default 1/√size. */
  readonly scale?: number;
  /** The random stream's, if a share of `dropout` of the weights is to be dropped. */
  readonly counter?: Value;
  readonly dropout: number;
}

const BARRED = Number.NEGATIVE_INFINITY;

/** softmax(scale Q Kᵀ + masks) V. A query that may see no key gives zeros. */
export function attention(at: string, parts: Attention): Value {
  const { query, key, value, causal, dropout, keyIsPadding, mayAttend, scoreBias, counter } = parts;
  const scores = shapeOfScores(at, query, key, value);
  const { scale = 1 / Math.sqrt(Math.max(specialize(query.shape[query.rank - 1]), 1)) } = parts;
  checkMasks(at, parts, scores);
  if (scores.includes(0)) return full(scores.with(-1, value.shape[value.rank - 1]), 0, query.dtype);
  const { names, values } = present({ keyIsPadding, mayAttend, scoreBias, counter });
  return attentionOp([query, key, value, ...values], { causal, scale, dropout, names })[0];
}

type Optional = "keyIsPadding" | "mayAttend" | "scoreBias" | "counter";

const attentionOp = defineComposite<{ causal: boolean; scale: number; dropout: number; names: readonly Optional[] }>({
  name: "attention",
  infer: ([query, key, value]) => [
    { shape: shapeOfScores("attention", query, key, value).with(-1, value.shape[value.rank - 1]), dtype: query.dtype },
  ],
  decompose: ([query, key, value, ...rest], { names, ...settings }) => [
    fromPrimitives({ query, key, value, ...namedInputs(names, rest), ...settings }),
  ],
});

function fromPrimitives(parts: Attention & { readonly scale: number }): Value {
  const { query, key, value, scale, counter, dropout } = parts;
  const scores = shapeOfScores("attention", query, key, value);
  const [leading, shape] = [scores.slice(0, -2), scores.with(-1, value.shape[value.rank - 1])];
  const [masks, kept] = [joinMasks(parts, scores), counter && keptMask(counter, scores, dropout)];

  // With one leading axis, the runtime folds a product's transpose into it. With more, it merges that with the
  // transpose that made the heads, into a slow one that moves single elements.
  const [q, k, v] = [query, key, value].map((x) =>
    reshape(broadcastTo(x, [...leading, ...x.shape.slice(-2)]), [sizeOf(leading), ...x.shape.slice(-2)]),
  );
  const attend = (bias?: Value): Value => reshape(weighValues({ q, k, v, bias, scale, scores, kept, dropout }), shape);
  // The causal mask leaves each query the first key.
  if (masks === undefined || !(parts.keyIsPadding || parts.mayAttend || parts.scoreBias)) return attend(masks);

  // A row of nothing but -∞ would give NaN, so it is lifted to 0, and its result is dropped. Its gradient is then 0
  // already, and needs no mask.
  const fixed = stopGradient(masks);
  const blind = equal(masks.rank === 0 ? fixed : max(fixed, -1, { keepDims: true }), BARRED);
  const floor = where(blind, 0, scalar(BARRED, query.dtype));
  const lifted = withGradient(maximum(masks, floor), [masks], ({ upstream }) => upstream);
  return mul(attend(lifted), cast(logicalNot(blind), query.dtype));
}

interface Weighing {
  readonly q: Value;
  readonly k: Value;
  readonly v: Value;
  readonly scale: number;
  /** The shape that `bias` broadcasts to and that `kept` has. */
  readonly scores: Shape;
  readonly bias: Value | undefined;
  readonly kept: Value | undefined;
  readonly dropout: number;
}

function weighValues({ q, k, v, scale, scores, bias, kept, dropout }: Weighing): Value {
  const plain = scaled(product(q, k, [false, true]), scale);
  const weights = softmax(bias ? reshape(add(reshape(plain, scores), bias), plain.shape) : plain, -1);
  const dropped = (x: Value): Value => (kept ? mul(x, cast(reshape(kept, x.shape), x.dtype)) : x);
  const rescaled = (x: Value): Value => (kept && dropout < 1 ? scaled(x, 1 / (1 - dropout)) : x);
  const result = rescaled(product(dropped(weights), v, [false, false]));

  /** dS = P (dP - Σ dP P), and that sum over the keys equals Σ dO O, which takes no pass over the scores. */
  return withGradient(result, bias ? [q, k, v, bias] : [q, k, v], ({ upstream, index }) => {
    if (index === 2) return rescaled(product(dropped(weights), upstream, [true, false]));
    const expected = sum(mul(upstream, result), -1, { keepDims: true });
    const ofScores = mul(weights, sub(dropped(rescaled(product(upstream, v, [false, true]))), expected));
    if (index === 3) return reshape(ofScores, scores);
    return scaled(index === 0 ? product(ofScores, k, [false, false]) : product(ofScores, q, [true, false]), scale);
  });
}

/**
 * Straight after a product this is free, since the runtime folds a scalar into its kernel. But that rounds the scalar
 * to float32, so a float64 one is hidden in a vector.
 */
function scaled(x: Value, factor: number): Value {
  return mul(x, x.dtype === "float64" ? full([1], factor, x.dtype) : factor);
}

function shapeOfScores(at: string, query: TensorType, key: TensorType, value: TensorType): Shape {
  requireFloat(at, "the query", query);
  requireSameDType(at, { "the query": query, "the key": key, "the value": value });
  const shapes = [query.shape, key.shape, value.shape];
  const refuse = (rule: string): Error => {
    const [q, k, v] = shapes.map(formatShape);
    return shapeMismatch(at, `the query is ${q}, the key is ${k} and the value is ${v}. ${rule}`, ...shapes);
  };
  if (shapes.some(({ length }) => length < 2)) throw refuse("Each must be [..., positions, features].");
  const [[queries, querySize], [keys, keySize], [values]] = shapes.map((shape) => shape.slice(-2));
  if (!sameDim(querySize, keySize)) throw refuse("The query and the key need equally many features.");
  if (!sameDim(keys, values)) throw refuse("The key and the value need equally many positions.");
  const leading = shapes.reduce<Shape | undefined>((all, shape) => all && tryBroadcast(all, shape.slice(0, -2)), []);
  if (leading === undefined) throw refuse("Their leading axes do not broadcast.");
  return [...leading, queries, keys];
}

function checkMasks(at: string, { query, keyIsPadding, mayAttend, scoreBias }: Attention, scores: Shape): void {
  if (keyIsPadding) {
    requireBool(at, "keyIsPadding", keyIsPadding, "For a mask with 1 at real tokens, pass mask.equal(0).");
    alongBatchAndKeys(at, keyIsPadding, scores);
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
function joinMasks({ query, causal, keyIsPadding, mayAttend, scoreBias }: Attention, scores: Shape): Value | undefined {
  const [queries, keys] = scores.slice(-2);
  const allowed: Value[] = [];
  if (causal) allowed.push(lessEqual(arange(keys, "int32"), reshape(arange(queries, "int32"), [queries, 1])));
  if (keyIsPadding) allowed.push(logicalNot(alongBatchAndKeys("attention", keyIsPadding, scores)));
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

function alongBatchAndKeys(at: string, mask: Value, scores: Shape): Value {
  const keys = scores[scores.length - 1];
  const wanted: Dim[] = scores.length > 2 ? [scores[0], keys] : [keys];
  if (mask.rank === wanted.length && wanted.every((size, axis) => sameDim(size, mask.shape[axis]))) {
    return scores.length > 2 ? reshape(mask, [scores[0], ...scores.slice(2).map(() => 1), keys]) : mask;
  }
  const problem = `keyIsPadding is ${formatShape(mask.shape)}, but needs an entry for each key of each sample: ${formatShape(wanted)}.`;
  throw shapeMismatch(at, problem, mask.shape, wanted);
}
