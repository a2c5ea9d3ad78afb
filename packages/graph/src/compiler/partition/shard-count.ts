import type { Value } from "../../ir/value.js";
import { topologicalOrder } from "../../ir/walk.js";
import { convInputGradientOp, convOp, convWeightGradientOp } from "../../ops/images/conv-primitives.js";
import { productOp } from "../../ops/reductions/matmul.js";
import { hintOf } from "../../types/dim.js";
import { DTYPES } from "../../types/dtypes.js";
import { hintedCount } from "../../types/shape.js";
import { type Division, divide } from "./shard.js";

/** Multiplications and additions, in a matrix product or a convolution. */
export function operationsOf(node: Value): number {
  const [first, second] = node.inputs;
  const transposed = productOp.attributesOf(node);
  if (transposed) return 2 * hintedCount(node.shape) * hintOf(first.shape[first.rank - (transposed[0] ? 2 : 1)]);
  const ofConvolution = (images: Value, weight: Value): number =>
    2 * hintedCount(images.shape) * hintedCount(weight.shape.slice(1));
  if (convOp.matches(node)) return ofConvolution(node, second);
  if (convInputGradientOp.matches(node)) return ofConvolution(first, second);
  return convWeightGradientOp.matches(node) ? ofConvolution(second, node) : 0;
}

/** Less is not worth waking a thread for. */
const LEAST_OPERATIONS = 2e7;
/** A shard reads every weight and hands over a gradient for it, which takes this many operations per element to repay. */
const LEAST_INTENSITY = 500;
/** More shards than threads hold fewer activations at a time, but only pay while handing over costs next to nothing. */
const SPARE_INTENSITY = 2500;
/** Smaller activations stay in the cache already. */
const CACHED_BYTES = 2 ** 20;
/** The share of the work that must be in the shards, and of the threads' time that they must fill. */
const LEAST_SHARE = 0.85;
/** Unfolded convolutions are fast on this many samples, as blocked ones are on multiples of their block. */
const CONVOLVED_SAMPLES = 8;
const MOST_SHARDS = 64;

/** How to shard a graph, if that is faster than spreading each kernel over the threads. */
export function chooseDivision(
  roots: readonly Value[],
  batched: readonly Value[],
  threads: number,
  channelBlock?: () => number | undefined,
): Division | undefined {
  const order = topologicalOrder(roots);
  const total = (values: Iterable<Value>): number => [...values].reduce((sum, node) => sum + operationsOf(node), 0);
  const operations = total(order);
  if (operations < LEAST_OPERATIONS * threads || batched.length === 0) return undefined;

  const largest = batched.reduce((a, b) => (hintedCount(b.shape) > hintedCount(a.shape) ? b : a));
  const [samples] = largest.shape;
  if (typeof samples !== "number") return undefined;
  const unit = order.some((node) => convWeightGradientOp.matches(node)) ? (channelBlock?.() ?? CONVOLVED_SAMPLES) : 1;
  const counts = Array.from({ length: Math.min(samples, MOST_SHARDS) }, (_, index) => index + 1).filter(
    (count) => samples % (count * unit) === 0 && count >= LEAST_SHARE * threads * Math.ceil(count / threads),
  );
  if (counts.length === 0) return undefined;
  const tried = (count: number): Division | undefined => {
    const division = divide(roots, batched, count);
    return total(division.sharded.keys()) >= LEAST_SHARE * operations ? division : undefined;
  };
  const fewest = tried(counts[0]);
  if (fewest === undefined) return undefined;

  const isSum = (value: Value): boolean => fewest.sharded.get(value)?.output === "sum";
  const weights = new Set(
    [...fewest.sharded.keys()].flatMap((node) =>
      operationsOf(node) ? node.inputs.filter((value) => !fewest.sharded.has(value)) : [],
    ),
  );
  const elements = (values: readonly Value[]): number => values.reduce((sum, { shape }) => sum + hintedCount(shape), 0);
  // Each shard also packs the weights for its products, even frozen ones, at a small part of that cost.
  const overhead = Math.max(elements(fewest.handedOver.filter(isSum)), elements([...weights]) / 16);
  const affords = (count: number, intensity: number): boolean =>
    operations / count >= Math.max(intensity * overhead, LEAST_OPERATIONS);
  if (!affords(counts[0], LEAST_INTENSITY)) return undefined;
  const activation = [...fewest.sharded.keys()].reduce(
    (most, value) => (isSum(value) ? most : Math.max(most, hintedCount(value.shape) * DTYPES[value.dtype].bytes)),
    0,
  );
  const best = counts.findLast(
    (count, at) => at === 0 || (affords(count, SPARE_INTENSITY) && activation / counts[at - 1] > CACHED_BYTES),
  ) as number;
  if (best === 1) return undefined;
  return best === counts[0] ? fewest : (tried(best) ?? (fewest.count > 1 ? fewest : undefined));
}
