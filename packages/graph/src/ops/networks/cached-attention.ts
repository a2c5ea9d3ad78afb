import { defineComposite } from "../../autodiff/composite.js";
import type { Value } from "../../ir/value.js";
import { specialize } from "../../types/dim.js";
import { sub } from "../elementwise/arithmetic.js";
import { equal, greater, greaterEqual, lessEqual, logicalAnd, where } from "../elementwise/compare.js";
import { arange } from "../movement/arange.js";
import { select, unsqueeze } from "../movement/arrange.js";
import { permute, reshape } from "../movement/reshape.js";
import { fromPrimitives } from "./attention.js";

export interface CachedAttention {
  readonly scale: number;
  /** 0 for none. */
  readonly window: number;
}

const cachedAttentionOp = defineComposite<CachedAttention>({
  name: "cachedAttention",
  infer: ([query]) => [query],
  decompose: ([query, fresh, cache, filled, firsts, bias], { scale, window }) => {
    const [capacity, batch] = cache.shape;
    const places = arange(capacity, "int32");
    const all = where(reshape(equal(places, filled), [capacity, 1, 1, 1, 1]), fresh, cache);
    const groups = specialize(fresh.shape[2]);
    const heads = [groups, specialize(query.shape[1]) / groups, 1];
    const [key, value] = [0, 1].map((side) => unsqueeze(permute(select(all, 2, side), [1, 2, 0, 3]), 2));
    const written = logicalAnd(lessEqual(places, filled), greaterEqual(places, reshape(firsts, [batch, 1, 1, 1, 1])));
    const mayAttend = window > 0 ? logicalAnd(written, greater(places, sub(filled, window))) : written;
    const scoreBias = bias && reshape(bias, [...heads, capacity]);
    const parts = { query: reshape(query, [batch, ...heads, query.shape[2]]), key, value, mayAttend, scoreBias };
    return [reshape(fromPrimitives({ ...parts, scale, causal: false, dropout: 0 }), query.shape)];
  },
});

/** Unchecked, for the inputs that c/networks/cached-attention.c describes: query, fresh, cache, filled, firsts, bias. */
export function cachedAttention(inputs: readonly Value[], settings: CachedAttention): Value {
  return cachedAttentionOp(inputs, settings)[0];
}
