import { type Dim, divideDims, ops, scalar, specialize, type Value } from "@nodegrad/graph/internal";
import type { Node } from "../interpret/node.js";
import { lastSize, plus } from "./arguments.js";
import { merged, unmerged } from "./axes.js";

// What the standard attention ops and the runtime's fused ones have in common.

export const BARRED: number = Number.NEGATIVE_INFINITY;

/** [batch, positions, heads · size] to [batch, heads, positions, size]. */
export function splitHeads(x: Value, heads: Dim): Value {
  return ops.transpose(unmerged(x, 2, [heads, divideDims(x.shape[2], heads)]), 1, 2);
}

export function joinHeads(x: Value): Value {
  return merged(ops.transpose(x, 1, 2), 2);
}

/** The keys or values of earlier steps, and then these. */
export function appended(past: Value | undefined, x: Value): Value {
  return past ? ops.concat([past, x], 2) : x;
}

/** A vector with an entry for each sample, laid out to broadcast to the scores. */
export function perSample(x: Value): Value {
  return ops.reshape(ops.cast(x, "int32"), [-1, 1, 1, 1]);
}

/** How far each key lies behind each query, if the first query stands at `offset`. It broadcasts to the scores. */
export function lagsOf(query: Value, key: Value, offset: Value | Dim): Value {
  const [queries, keys] = [query, key].map((x) => ops.arange(x.shape[2], "int32"));
  return ops.sub(ops.add(ops.unsqueeze(queries, 1), offset), keys);
}

export interface Attending {
  /** [batch, heads, positions, size]. Several heads of the query may share one of the key and the value. */
  readonly query: Value;
  readonly key: Value;
  readonly value: Value;
  readonly scale: number | undefined;
  /** These broadcast to the scores. A key is seen where all conditions hold. */
  readonly conditions: readonly Value[];
  readonly bias: Value | undefined;
  /** Above 0, scores become cap · tanh(score / cap). */
  readonly cap?: number;
  /** [heads]: the score of one more key, whose value is 0. */
  readonly sink?: Value;
}

function forEachHead(node: Node, x: Value, heads: Dim): Value {
  const copies = specialize(heads) / specialize(x.shape[1]);
  if (!Number.isInteger(copies)) throw node.invalid(`cannot share ${x.shape[1]} heads among ${heads}`);
  return merged(ops.broadcastTo(ops.unsqueeze(x, 2), x.shape.toSpliced(2, 0, copies)), 1);
}

function allOf(conditions: readonly Value[]): Value | undefined {
  return conditions.length > 0 ? conditions.reduce((a, b) => ops.logicalAnd(a, b)) : undefined;
}

/** The scores as they are, capped, masked, and as weights. A query that may see no key has weights of 0. */
export function stagesOf(node: Node, { query, key, scale, conditions, bias, cap = 0, sink }: Attending): Value[] {
  const products = ops.matmul(query, ops.transpose(forEachHead(node, key, query.shape[1]), 2, 3));
  const plain = ops.mul(products, scale ?? 1 / Math.sqrt(lastSize(query)));
  const capped = cap > 0 ? ops.mul(ops.tanh(ops.div(plain, cap)), cap) : plain;
  const [biased, allowed] = [plus(capped, bias), allOf(conditions)];
  const masked = allowed ? ops.where(allowed, biased, scalar(BARRED, query.dtype)) : biased;
  const extra = sink && ops.broadcastTo(ops.reshape(sink, [-1, 1, 1]), masked.shape.with(3, 1));
  const all = extra ? ops.concat([masked, extra], 3) : masked;
  const isBlind = ops.all(ops.equal(all, BARRED), -1, { keepDims: true });
  const weights = ops.where(isBlind, 0, ops.softmax(ops.where(isBlind, 0, all), -1));
  return [plain, capped, masked, ops.narrow(weights, 3, 0, masked.shape[3])];
}

/** [batch, heads, queries, the values' size] */
export function attended(node: Node, parts: Attending): Value {
  const { query, scale, conditions, bias, cap, sink } = parts;
  const [key, value] = [parts.key, parts.value].map((x) => forEachHead(node, x, query.shape[1]));
  if (cap || sink) return ops.matmul(stagesOf(node, parts)[3], value);
  const masks = { causal: false, mayAttend: allOf(conditions), scoreBias: bias };
  return ops.attention("attention", { query, key, value, scale, dropout: 0, ...masks });
}

/**
 * Turns pairs of the first features of each head, which are neighbours if `interleaved`, and otherwise half of them
 * apart. x is [batch, heads, positions, size], and the cosines and sines [batch, positions, pairs].
 */
export function rotated(x: Value, cosines: Value, sines: Value, interleaved: boolean): Value {
  const [pairs, pairAxis] = [lastSize(cosines), interleaved ? 4 : 3];
  const [turning, resting] = ops.split(x, [2 * pairs, lastSize(x) - 2 * pairs], 3);
  const paired = unmerged(turning, 3, interleaved ? [pairs, 2] : [2, pairs]);
  const [a, b] = [0, 1].map((index) => ops.select(paired, pairAxis, index));
  const [cos, sin] = [cosines, sines].map((waves) => ops.unsqueeze(waves, 1));
  const turned = [ops.sub(ops.mul(a, cos), ops.mul(b, sin)), ops.add(ops.mul(a, sin), ops.mul(b, cos))];
  return ops.concat([merged(ops.stack(turned, pairAxis), 3), resting], 3);
}
