import { atMost, ops, subtractDims, type Value } from "@nodegrad/graph/internal";
import type { Node, Rules } from "../interpret/node.js";
import { lastSize, positive, rankedInput } from "./arguments.js";
import { appended, attended, BARRED, joinHeads, lagsOf, perSample, rotated, splitHeads, stagesOf } from "./heads.js";

/** Keys past the end of a short mask are not seen. */
function lengthened(mask: Value, key: Value): Value {
  const missing = subtractDims(key.shape[2], mask.shape[mask.rank - 1]);
  return atMost(1, missing) ? ops.pad(mask, [[0, missing]], { value: mask.dtype === "bool" ? 0 : BARRED }) : mask;
}

function attention(node: Node): (Value | undefined)[] {
  // Softmax is computed in float32 at least.
  node.ignore("q_num_heads", "kv_num_heads", "softmax_precision");
  const [query, newKey, newValue] = ["q_num_heads", "kv_num_heads", "kv_num_heads"].map((name, index) => {
    const x = rankedInput(node, index, 3, 4);
    return x.rank === 4 ? x : splitHeads(x, positive(node, name));
  });
  const [key, value] = [appended(node.optional(4), newKey), appended(node.optional(5), newValue)];
  const [given, lengths] = [node.optional(3), node.optional(6)];
  const mask = given && lengthened(given.dtype === "bool" ? given : ops.cast(given, query.dtype), key);
  const conditions = mask?.dtype === "bool" ? [mask] : [];
  if (lengths) conditions.push(ops.less(ops.arange(key.shape[2], "int32"), perSample(lengths)));
  const offset = node.optional(4)?.shape[2] ?? (lengths ? ops.sub(perSample(lengths), query.shape[2]) : 0);
  const [lags, left, right] = [
    lagsOf(query, key, offset),
    node.int("left_window_size", -1),
    node.int("right_window_size", -1),
  ];
  if (node.flag("is_causal")) conditions.push(ops.greaterEqual(lags, 0));
  if (left >= 0) conditions.push(ops.lessEqual(lags, Math.min(left, 2 ** 31 - 1)));
  if (right >= 0) conditions.push(ops.greaterEqual(lags, -Math.min(right, 2 ** 31 - 1)));

  const [scale, cap] = [node.has("scale") ? node.float("scale") : undefined, node.float("softcap", 0)];
  const parts = { query, key, value, scale, cap, conditions, bias: mask?.dtype === "bool" ? undefined : mask };
  const [result, stage] = [attended(node, parts), node.int("qk_matmul_output_mode", 0)];
  const scores = node.wants(3) ? stagesOf(node, parts)[stage] : undefined;
  return [node.input(0).rank === 4 ? result : joinHeads(result), key, value, scores];
}

function rotaryEmbedding(node: Node): Value {
  const [given, positions] = [rankedInput(node, 0, 3, 4), node.optional(3)];
  node.ignore("num_heads");
  const x = given.rank === 4 ? given : splitHeads(given, positive(node, "num_heads"));
  const pairs = (node.int("rotary_embedding_dim", 0) || lastSize(x)) / 2;
  const [cosines, sines] = [1, 2].map((index) => {
    const table = ops.narrow(rankedInput(node, index, positions ? 2 : 3), -1, 0, pairs);
    return positions ? ops.indexSelect(table, 0, rankedInput(node, 3, 2)) : table;
  });
  const result = rotated(x, cosines, sines, node.flag("interleaved"));
  return given.rank === 4 ? result : joinHeads(result);
}

export const ATTENTION: Rules = { Attention: attention, RotaryEmbedding: rotaryEmbedding };
