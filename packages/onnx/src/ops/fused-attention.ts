import { type Dim, divideDims, ops, sameDim, scalar, specialize, type Value } from "@nodegrad/graph/internal";
import type { Node, Rules } from "../interpret/node.js";
import { choice, filled, lastSize, plus, positive, rankedInput } from "./arguments.js";
import { appended, attended, joinHeads, lagsOf, perSample, rotated, splitHeads } from "./heads.js";
import { cropped } from "./sliding.js";

function withoutInputs(node: Node, ...indices: number[]): void {
  for (const index of indices) if (node.operand(index)) node.decline(`input ${index} is given`);
}

function withoutInputsFrom(node: Node, first: number): void {
  for (let index = first; index < node.inputCount; index++) withoutInputs(node, index);
}

function withoutFlags(node: Node, ...names: string[]): void {
  for (const name of names) if (node.flag(name)) node.decline(`${name} is set`);
}

/** 0 stands for the default. */
function scaleOf(node: Node): number | undefined {
  return node.float("scale", 0) || undefined;
}

/** A mask is 1 at the keys that are seen, or has each sample's end, or all ends and then all starts. */
function seenKeys(node: Node, mask: Value, key: Value): Value {
  if (mask.rank === 2) return ops.greater(ops.reshape(mask, [mask.shape[0], 1, 1, mask.shape[1]]), 0);
  if (mask.rank === 3) return ops.greater(ops.unsqueeze(mask, 1), 0);
  const [batch, keys] = [key.shape[0], ops.arange(key.shape[2], "int32")];
  const bounds = mask.rank === 1 ? specialize(mask.shape[0]) / specialize(batch) : 0;
  if (bounds !== 1 && bounds !== 2) node.decline("a rare form of mask");
  const isBeforeEnd = ops.less(keys, perSample(ops.narrow(mask, 0, 0, batch)));
  if (bounds === 1) return isBeforeEnd;
  return ops.logicalAnd(isBeforeEnd, ops.greaterEqual(keys, perSample(ops.narrow(mask, 0, batch, batch))));
}

/** The result, and all keys and values so far. A masked key is not barred, but has a large number taken off its score. */
function withPaddingMask(node: Node, heads: Value[], pasts: (Value | undefined)[], maskAt: number): Value[] {
  const [query, key, value] = [heads[0], appended(pasts[0], heads[1]), appended(pasts[1], heads[2])];
  const [mask, bias] = [filled(node, maskAt), node.optional(5)];
  const penalty = scalar(node.float("mask_filter_value", -10_000), query.dtype);
  const isCausal = node.flag("unidirectional");
  if (isCausal && !sameDim(query.shape[2], heads[1].shape[2])) node.decline("causal attention across sequences");
  const conditions = isCausal ? [ops.greaterEqual(lagsOf(query, key, pasts[0]?.shape[2] ?? 0), 0)] : [];
  const term = mask ? plus(ops.where(seenKeys(node, mask, key), 0, penalty), bias) : bias;
  return [joinHeads(attended(node, { query, key, value, scale: scaleOf(node), conditions, bias: term })), key, value];
}

function attention(node: Node): Value[] {
  withoutInputsFrom(node, 6);
  withoutFlags(node, "do_rotary", "past_present_share_buffer");
  node.ignore("rotary_embedding_dim");
  const all = plus(ops.matmul(rankedInput(node, 0, 3), node.input(1)), node.optional(2));
  const stated = node.ints("qkv_hidden_sizes");
  const sizes = stated?.length ? stated : Array<number>(3).fill(lastSize(all) / 3);
  if (sizes.length !== 3) throw node.invalid("needs 3 sizes as qkv_hidden_sizes");
  const heads = ops.split(all, sizes, 2).map((part) => splitHeads(part, positive(node, "num_heads")));
  const past = node.optional(4);
  const [result, ...present] = withPaddingMask(node, heads, past ? [0, 1].map((at) => ops.select(past, 0, at)) : [], 3);
  return node.wants(1) ? [result, ops.stack(present, 0)] : [result];
}

function multiHeadAttention(node: Node): Value[] {
  withoutInputsFrom(node, 8);
  const [count, bias] = [positive(node, "num_heads"), node.optional(3)];
  // An input of 5 axes packs the later ones too: [batch, positions, heads, 2 or 3, size].
  const given = [0, 1, 2].flatMap((index) => node.optional(index) ?? []);
  const heads = given.flatMap((x) => {
    if (x.rank !== 5) return x.rank === 3 ? splitHeads(x, count) : x;
    return Array.from({ length: specialize(x.shape[3]) }, (_, at) => ops.transpose(ops.select(x, 3, at), 1, 2));
  });
  if (heads.length !== 3 || heads.some(({ rank }) => rank !== 4))
    throw node.invalid("needs a query, a key and a value");
  const biases = bias
    ? ops.split(
        bias,
        heads.map((x) => count * lastSize(x)),
        0,
      )
    : [];
  // A key and a value that come split into heads are from a cache, and have their bias already.
  const biased = heads.map((x, index) =>
    bias && given[index]?.rank !== 4 ? ops.add(x, ops.reshape(biases[index], [count, 1, lastSize(x)])) : x,
  );
  return withPaddingMask(node, biased, [node.optional(6), node.optional(7)], 4);
}

/** A cache of `length` steps, where each sample's new entries follow its own `offsets` old ones, and then zeros. */
function cached(past: Value | undefined, x: Value, offsets: Value, length: Dim): Value {
  const shape = x.shape.with(2, length);
  const steps = ops.sub(ops.unsqueeze(ops.arange(length, "int32"), 1), offsets);
  const isNew = ops.logicalAnd(ops.greaterEqual(steps, 0), ops.less(steps, x.shape[2]));
  const entries = ops.gather(x, 2, ops.broadcastTo(ops.where(isNew, steps, 0), shape));
  return ops.where(isNew, entries, past ? ops.where(ops.less(steps, 0), cropped(past, 2, 0, length), 0) : 0);
}

function groupedHeads(node: Node): Value[] {
  const [queries, keys] = [positive(node, "num_heads"), positive(node, "kv_num_heads")];
  const counts = [queries, keys, keys];
  if (node.optional(1)) return counts.map((count, index) => splitHeads(rankedInput(node, index, 3), count));
  return ops.split(splitHeads(rankedInput(node, 0, 3), queries + 2 * keys), counts, 1);
}

function groupQueryAttention(node: Node): Value[] {
  withoutInputs(node, 9);
  withoutInputsFrom(node, 12);
  withoutFlags(node, "qk_output", "sliding_window_cache");
  for (const name of ["k_quant_type", "v_quant_type"]) choice(node, name, ["NONE"]);
  node.ignore("kv_cache_bit_width", "qk_norm_epsilon", "q_norm_epsilon", "k_norm_epsilon");
  if (!node.flag("causal", true)) node.decline("it is not causal");
  const [heads, [total], past] = [groupedHeads(node), node.dims(6), filled(node, 3)];
  const [batch, , steps] = heads[0].shape;
  const lengths = ops.add(perSample(node.input(5)), 1);
  // A first prompt is padded at its end. Later steps are the last of each sample.
  const isFirst = sameDim(total, steps);
  const offsets = isFirst ? ops.full([batch, 1, 1, 1], 0, "int32") : ops.sub(lengths, steps);
  const [rotates, interleaved] = [node.flag("do_rotary"), node.flag("rotary_interleaved")];
  const positions = ops.add(ops.reshape(offsets, [batch, 1]), ops.arange(steps, "int32"));
  const waves = (index: number): Value => ops.indexSelect(rankedInput(node, index, 2), 0, positions);
  const [query, newKey] = heads.slice(0, 2).map((x) => (rotates ? rotated(x, waves(7), waves(8), interleaved) : x));

  const length = past && specialize(past.shape[2]) > specialize(total) ? past.shape[2] : total;
  const present = [newKey, heads[2]].map((x, index) =>
    sameDim(length, steps) ? x : cached(filled(node, 3 + index), x, offsets, length),
  );
  const [key, value] = present.map((x) => ops.narrow(x, 2, 0, total));
  const [lags, window] = [lagsOf(query, key, offsets), node.int("local_window_size", -1)];
  const conditions = [ops.greaterEqual(lags, 0), ops.less(ops.arange(total, "int32"), lengths)];
  if (window === 0) node.decline("the window is empty");
  if (window > 0) conditions.push(ops.less(lags, Math.min(window, 2 ** 31 - 1)));
  const isSmooth = node.int("smooth_softmax", 0) === 1;
  const sink = node.optional(11) ?? (isSmooth ? ops.full([1], 0, query.dtype) : undefined);
  const [scale, cap, bias] = [scaleOf(node), node.float("softcap", 0), node.optional(10)];
  return [joinHeads(attended(node, { query, key, value, scale, conditions, bias, cap, sink })), ...present];
}

function rotaryEmbedding(node: Node): Value {
  withoutFlags(node, "is_packed_batching");
  if (node.float("scale", 1) !== 1) node.decline("it has a scale");
  const [given, ids, table] = [rankedInput(node, 0, 3, 4), node.input(1), rankedInput(node, 2, 2)];
  const [stated, turning] = [node.int("num_heads", 0), node.int("rotary_embedding_dim", 0)];
  const count = (): Dim =>
    turning > 0 ? positive(node, "num_heads") : divideDims(given.shape[2], 2 * lastSize(table));
  const x = given.rank === 4 ? given : splitHeads(given, stated > 0 ? stated : count());
  // A single number is the position of the first step.
  const positions = ids.rank === 2 ? ids : ops.add(ops.reshape(ids, [1, 1]), ops.arange(x.shape[2], "int64"));
  const [cosines, sines] = [2, 3].map((index) =>
    ops.indexSelect(ops.narrow(node.input(index), 1, 0, (turning || lastSize(x)) / 2), 0, positions),
  );
  const result = rotated(x, cosines, sines, node.flag("interleaved"));
  return given.rank === 4 ? result : joinHeads(result);
}

export const FUSED_ATTENTION: Rules = {
  "com.microsoft.Attention": attention,
  "com.microsoft.MultiHeadAttention": multiHeadAttention,
  "com.microsoft.GroupQueryAttention": groupQueryAttention,
  "com.microsoft.RotaryEmbedding": rotaryEmbedding,
};
