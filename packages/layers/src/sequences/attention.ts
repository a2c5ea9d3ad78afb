import { checkOptions, flag } from "@nodegrad/base/internal";
import { ops } from "@nodegrad/graph/internal";
import type { Tensor } from "@nodegrad/tensor";
import { nextCounter, viewOf } from "@nodegrad/tensor/internal";
import { finiteNumber, fraction } from "../arguments.js";
import { composeWith } from "../named-operands.js";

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
  const counter = rate > 0 ? nextCounter().copyTo(viewOf(query, where).device) : undefined;
  return composeWith(
    where,
    [query, key, value],
    { keyIsPadding, mayAttend, scoreBias, counter },
    [causal, scale, rate],
    ([q, k, v], optional) =>
      ops.attention(where, { query: q, key: k, value: v, ...optional, causal, scale, dropout: rate }),
  );
}
