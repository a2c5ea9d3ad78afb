import { ops, sameShape, specialize, type Value } from "@nodegrad/graph/internal";
import type { Node, Rules } from "../interpret/node.js";
import { axisOf, floatInput, plus, positive } from "./arguments.js";
import { tapsAlong } from "./sliding.js";

const KEEP = { keepDims: true };

interface Layer {
  readonly kind: "layerNorm" | "rmsNorm";
  /** The first of the axes that are normalized. */
  readonly axis: number;
  readonly weight: Value;
  readonly bias: Value | undefined;
  readonly epsilon: number;
}

/** The result, the mean, and 1 / √(variance + ε). The weight and the bias may broadcast. */
export function normalized(x: Value, { kind, axis, weight, bias, epsilon }: Layer): [Value, Value, Value] {
  const [shape, axes] = [x.shape.slice(axis), [...x.shape.keys()].slice(axis)];
  const output = [weight, bias].every((part) => !part || sameShape(part.shape, shape))
    ? ops[kind](x, shape, { weight, bias }, epsilon)
    : plus(ops.mul(ops[kind](x, shape, {}, epsilon), weight), bias);
  const mean = ops.mean(x, axes, KEEP);
  const variance = ops.mean(ops.square(kind === "layerNorm" ? ops.sub(x, mean) : x), axes, KEEP);
  return [output, ops.cast(mean, "float32"), ops.cast(ops.rsqrt(ops.add(variance, epsilon)), "float32")];
}

function overLastAxes(node: Node, kind: Layer["kind"]): [Value, Value, Value] {
  const [x, weight, bias] = [node.input(0), node.input(1), node.optional(2)];
  // It names the least precision of the statistics, and the type of those that are outputs.
  if (node.int("stash_type", 1) !== 1 && node.outputCount > 1) node.decline("stash_type");
  return normalized(x, { kind, axis: axisOf(node, x, -1), weight, bias, epsilon: node.float("epsilon", 1e-5) });
}

function rootMeanSquare(node: Node): Value[] {
  if (node.input(0).dtype !== node.input(1).dtype) node.decline("the scale has a type of its own");
  return overLastAxes(node, "rmsNorm").toSpliced(1, 1);
}

/** For a file that was exported in training mode. Unlike PyTorch, ONNX keeps the biased variance. */
function byBatch(node: Node, epsilon: number, kept: number): Value[] {
  const [x, weight, bias] = [0, 1, 2].map((index) => node.input(index));
  const axes = [...x.shape.keys()].toSpliced(1, 1);
  const next = [ops.mean(x, axes), ops.variance(x, axes, { correction: 0 })].map((now, index) =>
    ops.stopGradient(ops.add(ops.mul(node.input(3 + index), kept), ops.mul(now, 1 - kept))),
  );
  if (node.training.updatesStatistics) for (const [index, value] of next.entries()) node.update(3 + index, value);
  return [ops.batchNorm(x, { weight, bias }, epsilon)[0], ...next];
}

export const NORMS: Rules = {
  BatchNormalization: (node) => {
    if (!node.flag("spatial", true)) node.decline("it has statistics for each position");
    const [x, weight, bias, mean, variance] = [0, 1, 2, 3, 4].map((index) => node.input(index));
    // ONNX's momentum is the share that is kept.
    const [epsilon, kept] = [node.float("epsilon", 1e-5), node.float("momentum", 0.9)];
    if (node.flag("training_mode")) return byBatch(node, epsilon, kept);
    if (!node.training.updatesStatistics) return ops.foldedBatchNorm(x, { weight, bias }, epsilon, { mean, variance });
    const [output, ...next] = ops.batchNorm(x, { weight, bias }, epsilon, { mean, variance, momentum: 1 - kept });
    node.update(3, next[0]);
    node.update(4, next[1]);
    return output;
  },
  InstanceNormalization: (node) => {
    const [x, weight, bias] = [0, 1, 2].map((index) => node.input(index));
    return ops.groupNorm(x, specialize(x.shape[1]), { weight, bias }, node.float("epsilon", 1e-5));
  },
  GroupNormalization: (node) => {
    const [x, groups] = [node.input(0), positive(node, "num_groups")];
    node.ignore("stash_type");
    // Before opset 21 the channels of a group share their weight and bias.
    const [weight, bias] = [node.input(1), node.input(2)].map((part) =>
      node.opset < 21 ? ops.flatten(ops.tile(ops.unsqueeze(part, 1), [1, specialize(x.shape[1]) / groups]), 0) : part,
    );
    return ops.groupNorm(x, groups, { weight, bias }, node.float("epsilon", 1e-5));
  },
  LayerNormalization: (node) => overLastAxes(node, "layerNorm"),
  RMSNormalization: rootMeanSquare,
  SimplifiedLayerNormalization: rootMeanSquare,
  LpNormalization: (node) => {
    const [x, p] = [node.input(0), node.int("p", 2)];
    if (p !== 1 && p !== 2) throw node.invalid(`has ${p} as p, where 1 or 2 belongs`);
    const axis = axisOf(node, x, -1);
    const length = p === 1 ? ops.sum(ops.abs(x), axis, KEEP) : ops.norm(x, axis, KEEP);
    return ops.div(x, ops.where(ops.equal(length, 0), 1, length));
  },
  MeanVarianceNormalization: (node) => {
    const [x, listed] = [node.input(0), node.ints("axes") ?? [0, 2, 3]];
    const axes = listed.length > 0 ? listed : undefined;
    const deviation = ops.std(x, axes, { ...KEEP, correction: 0 });
    return ops.div(ops.sub(x, ops.mean(x, axes, KEEP)), ops.add(deviation, node.float("epsilon", 1e-9)));
  },
  /** x / (bias + α mean(x²))^β, with the mean over a window of channels. */
  LRN: (node) => {
    const [x, size] = [floatInput(node, 0), positive(node, "size")];
    const widths = x.shape.map((_, axis) => (axis === 1 ? ([(size - 1) >> 1, size >> 1] as const) : ([0, 0] as const)));
    const windows = tapsAlong(ops.pad(ops.square(x), widths), 1, { kernel: size, stride: 1, dilation: 1 });
    const base = ops.add(ops.mul(ops.mean(windows, 2), node.float("alpha", 1e-4)), node.float("bias", 1));
    return ops.mul(x, ops.pow(base, -node.float("beta", 0.75)));
  },
};
