import { defineComposite, namedInputs, present } from "../../autodiff/composite.js";
import type { Value } from "../../ir/value.js";
import { addDims, atMost, type Dim, sameDim, specialize } from "../../types/dim.js";
import { commonDType } from "../../types/dtypes.js";
import { formatShape, type Shape, sameShape, shapeMismatch, sizeOf } from "../../types/shape.js";
import { stopGradient, withGradient } from "../core/markers.js";
import { type Operand, requireFloat } from "../core/promotion.js";
import { add, div, mul, sub } from "../elementwise/arithmetic.js";
import { cast } from "../elementwise/cast.js";
import { rsqrt, square } from "../elementwise/unary.js";
import { reshape } from "../movement/reshape.js";
import { mean, sum } from "../reductions/reduce.js";

// The decomposition uses no normalizing kernel, because the runtime's kernels cannot be trusted: LayerNormalization loses the variance of
// values with a large mean, and BatchNormalization in training mode can overwrite its bias.

/** The scale and shift that follow a normalization. They may be of any float dtype; the result has the input's. */
export interface Affine {
  readonly weight?: Value;
  readonly bias?: Value;
}

export interface Statistics {
  readonly mean: Value;
  readonly variance: Value;
}

const KEEP = { keepDims: true };

/**
 * y = c r w + b, with c = x - mean(x) and r = 1 / √(mean(c²) + ε), where the means are over `axes`. Without
 * `centre`, c is x. The weight and bias have the rank of x. Only sums and elementwise ops are used, which keep
 * whatever layout a pass has chosen.
 */
function fromPrimitives(
  x: Value,
  axes: readonly number[],
  { weight, bias }: Affine,
  epsilon: number,
  centre: boolean,
): [output: Value, mean: Value, variance: Value] {
  const count = sizeOf(axes.map((axis) => x.shape[axis]));
  const average = mean(x, axes, KEEP);
  const centred = centre ? sub(x, average) : x;
  const variance = mean(square(centred), axes, KEEP);
  const inverse = rsqrt(add(variance, epsilon));
  const weighted = (value: Value): Value => (weight ? mul(value, weight) : value);
  const scale = weighted(inverse);
  const scaled = mul(centred, scale);

  // Summing first where the weight is constant leaves small tensors, which all three gradients share.
  const constantAxes = axes.filter((axis) => [weight, bias].every((part) => !part || part.shape[axis] === 1));
  const inputs = [x, weight, bias].filter((input) => input !== undefined);
  /** db = Σ g, dw = Σ g c r, dx = g r w - r mean(g w) - c r³ mean(g w c) */
  const output = withGradient(bias ? add(scaled, bias) : scaled, inputs, ({ upstream, index }) => {
    const total = sum(upstream, constantAxes, KEEP);
    const moment = sum(mul(upstream, centred), constantAxes, KEEP);
    if (index > 0) return weight && index === 1 ? mul(moment, inverse) : total;
    const scaledMean = (terms: Value): Value => mul(div(sum(weighted(terms), axes, KEEP), count), inverse);
    const throughVariance = mul(centred, mul(mul(scaledMean(moment), inverse), inverse));
    return sub(mul(upstream, scale), centre ? add(throughVariance, scaledMean(total)) : throughVariance);
  });
  return [output, average, variance];
}

export interface Normalization {
  readonly axes: readonly number[];
  readonly epsilon: number;
  readonly centre: boolean;
  readonly names: readonly (keyof Affine)[];
}

/** Every norm, with its mean and its variance. */
const normalizationOp = defineComposite<Normalization>({
  name: "normalization",
  infer: ([x], { axes }) => {
    const statistic = { shape: x.shape.map((dim, axis) => (axes.includes(axis) ? 1 : dim)), dtype: x.dtype };
    return [x, statistic, statistic];
  },
  decompose: ([x, ...affine], { axes, epsilon, centre, names }) =>
    fromPrimitives(x, axes, namedInputs(names, affine), epsilon, centre),
});

function standardize(
  x: Value,
  axes: readonly number[],
  affine: Affine,
  epsilon: number,
  centre: boolean,
): Statistics & { readonly output: Value } {
  const { names, values } = present(affine);
  const [output, average, variance] = normalizationOp([x, ...values], { axes, epsilon, centre, names });
  return { output, mean: average, variance };
}

/** The input, in float32 at least. */
function widen(where: string, x: Value): Value {
  requireFloat(where, "the input", x);
  return cast(x, commonDType(x.dtype, "float32"));
}

/** Checks that a weight or a statistic is `expected`, and gives it the dtype of x and a layout that broadcasts. */
function fit(where: string, name: string, part: Value, x: Value, expected: Shape, layout: Shape): Value {
  requireFloat(where, name, part);
  if (sameShape(part.shape, expected)) return reshape(cast(part, x.dtype), layout);
  const problem = `the input ${formatShape(x.shape)} needs ${name} to be ${formatShape(expected)}, but it is ${formatShape(part.shape)}.`;
  throw shapeMismatch(where, problem, expected);
}

function fitAffine(where: string, { weight, bias }: Affine, x: Value, expected: Shape, layout: Shape): Affine {
  return {
    weight: weight && fit(where, "the weight", weight, x, expected, layout),
    bias: bias && fit(where, "the bias", bias, x, expected, layout),
  };
}

function overLastAxes(where: string, input: Value, shape: Shape, affine: Affine, epsilon: number): Value {
  const x = widen(where, input);
  const first = x.rank - shape.length;
  if (first < 0 || !shape.every((dim, axis) => sameDim(dim, x.shape[first + axis]))) {
    const problem = `the input is ${formatShape(x.shape)}, but its last axes must be ${formatShape(shape)}.`;
    throw shapeMismatch(where, problem);
  }
  const layout = x.shape.map((dim, axis) => (axis < first ? 1 : dim));
  const axes = [...x.shape.keys()].slice(first);
  const { output } = standardize(x, axes, fitAffine(where, affine, x, shape, layout), epsilon, where === "layerNorm");
  return cast(output, input.dtype);
}

/** Over the last axes, which must be `shape`. */
export function layerNorm(x: Value, shape: Shape, affine: Affine, epsilon: number): Value {
  return overLastAxes("layerNorm", x, shape, affine, epsilon);
}

/** As `layerNorm`, but the mean is not taken away. */
export function rmsNorm(x: Value, shape: Shape, affine: Affine, epsilon: number): Value {
  return overLastAxes("rmsNorm", x, shape, affine, epsilon);
}

function channelsOf(where: string, x: Value): Dim {
  if (x.rank >= 2) return x.shape[1];
  throw shapeMismatch(where, `the input must be [batch, channels, …], but is ${formatShape(x.shape)}.`);
}

/** Over each sample's groups of channels. */
export function groupNorm(input: Value, groups: number, affine: Affine, epsilon: number): Value {
  const where = "groupNorm";
  const x = widen(where, input);
  const channels = specialize(channelsOf(where, x));
  if (channels % groups !== 0) {
    throw shapeMismatch(
      where,
      `the ${channels} channels of ${formatShape(x.shape)} do not make ${groups} equal groups.`,
    );
  }
  const split = [groups, channels / groups];
  const grouped = reshape(x, [x.shape[0], ...split, sizeOf(x.shape.slice(2))]);
  const fitted = fitAffine(where, affine, x, [channels], [1, ...split, 1]);
  return cast(reshape(standardize(grouped, [2, 3], fitted, epsilon, true).output, x.shape), input.dtype);
}

const BATCH_NORM = "batchNorm";

function channelLayout(x: Value): { readonly vector: Shape; readonly layout: Shape } {
  return { vector: [channelsOf(BATCH_NORM, x)], layout: x.shape.map((dim, axis) => (axis === 1 ? dim : 1)) };
}

function fitStatistics(running: Statistics, x: Value, layout: Shape): Statistics {
  return {
    mean: fit(BATCH_NORM, "the running mean", running.mean, x, [x.shape[1]], layout),
    variance: fit(BATCH_NORM, "the running variance", running.variance, x, [x.shape[1]], layout),
  };
}

/**
 * By the batch's own statistics. Given running ones, it also gives their next values, moved by `momentum` toward the
 * batch's mean and unbiased variance.
 */
export function batchNorm(
  input: Value,
  affine: Affine,
  epsilon: number,
  running?: Statistics & { readonly momentum: Operand },
): [output: Value, ...next: Value[]] {
  const x = widen(BATCH_NORM, input);
  const { vector, layout } = channelLayout(x);
  const count = sizeOf(x.shape.toSpliced(1, 1));
  if (atMost(count, 1)) {
    const problem = `a variance needs at least 2 values per channel, and ${formatShape(x.shape)} has ${count}.`;
    const cure =
      "Training needs a larger batch size, fewer micro-batches, or no short last batch (a DataLoader's dropLast). " +
      "Predicting needs evaluation mode.";
    throw shapeMismatch(BATCH_NORM, `${problem} ${cure}`);
  }
  const axes = [...x.shape.keys()].toSpliced(1, 1);
  const batch = standardize(x, axes, fitAffine(BATCH_NORM, affine, x, vector, layout), epsilon, true);
  const output = cast(batch.output, input.dtype);
  if (running === undefined) return [output];

  const before = fitStatistics(running, x, vector);
  const now = { mean: batch.mean, variance: div(mul(batch.variance, count), addDims(count, -1)) };
  const next = (["mean", "variance"] as const).map((name) => {
    const { momentum } = running;
    const kept = typeof momentum === "number" ? 1 - momentum : sub(1, momentum);
    const moved = add(mul(before[name], kept), mul(reshape(now[name], vector), momentum));
    return stopGradient(cast(moved, running[name].dtype));
  });
  return [output, ...next];
}

/** By given statistics, which fold with the weight and bias into one scale and one shift. */
export function foldedBatchNorm(input: Value, affine: Affine, epsilon: number, running: Statistics): Value {
  const x = widen(BATCH_NORM, input);
  const { vector, layout } = channelLayout(x);
  const statistics = fitStatistics(running, x, layout);
  const { weight, bias } = fitAffine(BATCH_NORM, affine, x, vector, layout);
  const inverse = rsqrt(add(statistics.variance, epsilon));
  const scale = weight ? mul(inverse, weight) : inverse;
  return cast(add(mul(x, scale), sub(bias ?? 0, mul(statistics.mean, scale))), input.dtype);
}
