import { checkOptions, flag, wholeNumber } from "@nodegrad/base/internal";
import { ops } from "@nodegrad/graph/internal";
import type { Tensor } from "@nodegrad/tensor";
import { nextCounter, viewOf } from "@nodegrad/tensor/internal";
import { finiteNumber, fraction } from "../arguments.js";
import { composeWith } from "../named-operands.js";

/** Any of them can be combined. A query that is left with no key attends to nothing, which gives zeros. */
export interface AttentionMasks {
  /** Query i sees keys 0 to i. Default false. */
  readonly causal?: boolean;
  /** A query sees only the keys that are fewer than this many positions away. With `causal`, that many in all. */
  readonly window?: number;
  /** Integers [batch, positions], for several sequences in one row. A query sees only the keys with its own number. */
  readonly segments?: Tensor;
  /** bool [batch, keys]. No query sees a key where this is true. */
  readonly keyIsPadding?: Tensor;
  /** bool, broadcast to [batch, heads, queries, keys]. A query sees a key only where this is true. */
  readonly mayAttend?: Tensor;
  /** Broadcast likewise, and added to the scores. -Infinity hides a key. It can be trained. */
  readonly scoreBias?: Tensor;
}

export const MASK_NAMES = ["causal", "window", "segments", "keyIsPadding", "mayAttend", "scoreBias"] as const;

export interface AttentionOptions extends AttentionMasks {
  /** Multiplies the scores. Default 1/√features. */
  readonly scale?: number;
  /** The share of weights to drop, whatever the mode. Default 0. */
  readonly dropout?: number;
}

/** Takes the place of `scaledDotProductAttention`, to keep keys and values from one call to the next. */
export interface AttentionCache {
  readonly attend: (query: Tensor, key: Tensor, value: Tensor, options: AttentionOptions) => Tensor;
}

/**
 * softmax(scale Q Kᵀ + masks) V, for a query [..., queries, features], a key [..., keys, features] and a value
 * [..., keys, any]. The leading axes, usually batch and heads, broadcast. From four axes on, the key and the value may
 * also have a divisor of the query's heads, and each of theirs then serves a run of those.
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
  const { window, segments, keyIsPadding, mayAttend, scoreBias, scale } = options;
  if (window !== undefined) wholeNumber(where, "window", window, 1);
  const causal = flag(where, "causal", options.causal ?? false);
  const rate = fraction(where, "dropout", options.dropout ?? 0);
  if (scale !== undefined) finiteNumber(where, "scale", scale);
  const counter = rate > 0 ? nextCounter().copyTo(viewOf(query, where).device) : undefined;
  return composeWith(
    where,
    [query, key, value],
    { segments, keyIsPadding, mayAttend, scoreBias, counter },
    [causal, window, scale, rate],
    ([q, k, v], optional) =>
      ops.attention(where, { query: q, key: k, value: v, ...optional, causal, window, scale, dropout: rate }),
  );
}

/** [batch, positions, heads × size] to [batch, heads, positions, size]. A norm is applied to each head. */
export function splitHeads(x: Tensor, size: number, norm?: { forward(x: Tensor): Tensor }): Tensor {
  const heads = x.reshape([x.dim(0), x.dim(1), x.shape[2] / size, size]);
  return (norm?.forward(heads) ?? heads).transpose(1, 2);
}

export function joinHeads(x: Tensor): Tensor {
  return x.transpose(1, 2).reshape([x.dim(0), x.dim(2), x.shape[1] * x.shape[3]]);
}
