import { defineComposite, namedInputs, present } from "../../autodiff/composite.js";
import type { Value } from "../../ir/value.js";
import { sameDim, specialize } from "../../types/dim.js";
import { formatShape, type Shape, shapeMismatch, sizeOf, type TensorType, tryBroadcast } from "../../types/shape.js";
import { scalar } from "../core/leaves.js";
import { stopGradient, withGradient } from "../core/markers.js";
import { requireFloat, requireSameDType } from "../core/promotion.js";
import { add, maximum, mul, sub } from "../elementwise/arithmetic.js";
import { cast } from "../elementwise/cast.js";
import { equal, logicalNot, where } from "../elementwise/compare.js";
import { broadcastTo, full, reshape } from "../movement/reshape.js";
import { product } from "../reductions/matmul.js";
import { max, sum } from "../reductions/reduce.js";
import { softmax } from "../reductions/softmax.js";
import { BARRED, checkMasks, joinMasks, type Masks } from "./attention-masks.js";
import { keptMask } from "./dropout.js";

export interface Attention extends Masks {
  /** [..., queries, size] */
  readonly query: Value;
  /** [..., keys, size] */
  readonly key: Value;
  /** [..., keys, any size] */
  readonly value: Value;
  /** Default 1/√size. */
  readonly scale?: number;
  /** The random stream's, if a share of `dropout` of the weights is to be dropped. */
  readonly counter?: Value;
  readonly dropout: number;
}

/** softmax(scale Q Kᵀ + masks) V. A query that may see no key gives zeros. */
export function attention(at: string, parts: Attention): Value {
  const { query, key, value, causal, window, dropout, keyIsPadding, counter } = parts;
  const groups = groupsOf(query, key, value);
  const repeated = (x: Value): TensorType =>
    groups ? { dtype: x.dtype, shape: x.shape.with(-3, query.shape[query.rank - 3]) } : x;
  const scores = shapeOfScores(at, query, repeated(key), repeated(value));
  const { scale = 1 / Math.sqrt(Math.max(specialize(query.shape[query.rank - 1]), 1)) } = parts;
  checkMasks(at, parts, query, scores);
  const shape = scores.with(-1, value.shape[value.rank - 1]);
  if (scores.includes(0)) return full(shape, 0, query.dtype);

  /** [..., heads, m, n] as [..., groups, heads of a group, m, n] */
  const grouped = (x: Value): Value => {
    if (!groups || x.rank < 3) return x;
    const heads = specialize(x.shape[x.rank - 3]);
    return reshape(x, x.shape.toSpliced(-3, 1, ...(heads === 1 ? [1, 1] : [groups, heads / groups])));
  };
  const [mayAttend, scoreBias] = [parts.mayAttend, parts.scoreBias].map((mask) => mask && grouped(mask));
  const segments = parts.segments && cast(parts.segments, "int32");
  const { names, values } = present({ keyIsPadding, mayAttend, scoreBias, segments, counter });
  const settings = { causal, scale, dropout, names, ...(window === undefined ? {} : { window }) };
  return reshape(attentionOp([...[query, key, value].map(grouped), ...values], settings)[0], shape);
}

/** How many heads the key and the value have, if each serves several of the query's, but not all. */
function groupsOf(...operands: readonly Value[]): number | undefined {
  const [heads, groups, same] = operands.map(({ shape }) => (shape.length >= 4 ? shape[shape.length - 3] : undefined));
  if (typeof heads !== "number" || typeof groups !== "number" || groups !== same) return undefined;
  return groups > 1 && groups < heads && heads % groups === 0 ? groups : undefined;
}

export interface AttentionAttributes extends Pick<Attention, "causal" | "window" | "dropout"> {
  readonly scale: number;
  readonly names: readonly ("keyIsPadding" | "mayAttend" | "scoreBias" | "segments" | "counter")[];
}

const attentionOp = defineComposite<AttentionAttributes>({
  name: "attention",
  infer: ([query, key, value]) => [
    { shape: shapeOfScores("attention", query, key, value).with(-1, value.shape[value.rank - 1]), dtype: query.dtype },
  ],
  decompose: ([query, key, value, ...rest], { names, ...settings }) => [
    fromPrimitives({ query, key, value, ...namedInputs(names, rest), ...settings }),
  ],
});

export function fromPrimitives(parts: Attention & { readonly scale: number }): Value {
  const { query, key, value, scale, counter, dropout } = parts;
  const scores = shapeOfScores("attention", query, key, value);
  const [leading, shape] = [scores.slice(0, -2), scores.with(-1, value.shape[value.rank - 1])];
  const [masks, kept] = [joinMasks(parts, query, scores), counter && keptMask(counter, scores, dropout)];

  // With one leading axis, the runtime folds a product's transpose into it. With more, it merges that with the
  // transpose that made the heads, into a slow one that moves single elements.
  const [q, k, v] = [query, key, value].map((x) =>
    reshape(broadcastTo(x, [...leading, ...x.shape.slice(-2)]), [sizeOf(leading), ...x.shape.slice(-2)]),
  );
  const attend = (bias?: Value): Value => reshape(weighValues({ q, k, v, bias, scale, scores, kept, dropout }), shape);
  // The causal mask leaves each query the first key, and segments leave it its own.
  if (masks === undefined || !(parts.keyIsPadding || parts.mayAttend || parts.scoreBias || parts.window))
    return attend(masks);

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

export function shapeOfScores(at: string, query: TensorType, key: TensorType, value: TensorType): Shape {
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
