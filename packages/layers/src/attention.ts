import { checkOptions, flag } from "@nodegrad/base/internal";
import { ops, randomBits, shapeOfScores } from "@nodegrad/graph/internal";
import type { Device, Shape, Tensor } from "@nodegrad/tensor";
import { draw, viewOf } from "@nodegrad/tensor/internal";
import { composeWith } from "./named-operands.js";
import { finiteNumber, fraction } from "./settings.js";

/** Any of them can be combined. A query that is left with no key attends to nothing, which gives zeros. */
export interface AttentionMasks {
  /** Query i sees keys 0 to i. Default false. */
  readonly causal?: boolean;
  /** bool [batch, keys]. No query sees a key where this is true. */
  readonly keyIsPadding?: Tensor;
  /** bool, broadcast to [batch, heads, queries, keys]. A query sees a key only where this is true. */
  readonly mayAttend?: Tensor;
  /** Broadcast likewise, and added to the scores. -Infinity hides a key. It can be trained. */
  readonly scoreBias?: Tensor;
}

export const MASK_NAMES = ["causal", "keyIsPadding", "mayAttend", "scoreBias"] as const;

export interface AttentionOptions extends AttentionMasks {
  /** Multiplies the scores. Default 1/√features. */
  readonly scale?: number;
  /** The share of weights to drop, whatever the mode. Default 0. */
  readonly dropout?: number;
}

/**
 * softmax(scale Q Kᵀ + masks) V, for a query [..., queries, features], a key [..., keys, features] and a value
 * [..., keys, any]. The leading axes, usually batch and heads, broadcast.
 *
 * @example scaledDotProductAttention(query, key, value, { causal: true })
 */
export function scaledDotProductAttention(
  query: Tensor,
  key: Tensor,
  value: Tensor,
  options: AttentionOptions = {},
): Tensor {
  const where = "scaledDotProductAttention";
  checkOptions(where, options, [...MASK_NAMES, "scale", "dropout"]);
  return attend(where, query, key, value, options);
}

export function attend(where: string, query: Tensor, key: Tensor, value: Tensor, options: AttentionOptions): Tensor {
  const { keyIsPadding, mayAttend, scoreBias, scale } = options;
  const causal = flag(where, "causal", options.causal ?? false);
  const rate = fraction(where, "dropout", options.dropout ?? 0);
  if (scale !== undefined) finiteNumber(where, "scale", scale);
  const scores = shapeOfScores(where, viewOf(query, where), viewOf(key, where), viewOf(value, where));
  const kept = rate > 0 ? drawKept(scores, rate, query.device) : undefined;
  return composeWith(
    where,
    [query, key, value],
    { keyIsPadding, mayAttend, scoreBias, kept },
    [causal, scale, rate],
    ([q, k, v], optional) =>
      ops.attention(where, { query: q, key: k, value: v, ...optional, causal, scale, dropout: rate }),
  );
}

/** Few enough that the threshold for a rate of 1 is still an int32. */
const BITS = 30;

function drawKept(shape: Shape, rate: number, device: Device): Tensor {
  const threshold = Math.round(rate * 2 ** BITS);
  return draw("attentionDropout", [shape, threshold], device, (counter) =>
    ops.greaterEqual(randomBits(counter, shape, BITS), threshold),
  );
}
