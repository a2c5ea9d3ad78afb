import {
  addDims,
  asDType,
  checkAxis,
  type Dim,
  divideDims,
  isFloat,
  multiplyDims,
  ops,
  sameDim,
  selectOp,
  specialize,
  type Value,
} from "@nodegrad/graph/internal";
import type { Node, Rules } from "../interpret/node.js";
import { alongAxis, choice, filled, fixed } from "./arguments.js";

const TRANSFORMS = [
  "half_pixel",
  "half_pixel_symmetric",
  "pytorch_half_pixel",
  "align_corners",
  "asymmetric",
  "tf_half_pixel_for_nn",
  "tf_crop_and_resize",
] as const;
const ROUNDINGS = ["round_prefer_floor", "round_prefer_ceil", "floor", "ceil"] as const;

interface Settings {
  readonly mode: "nearest" | "linear" | "cubic";
  readonly transform: (typeof TRANSFORMS)[number];
  /** Undefined before opset 11, where the runtime rounds down as it enlarges, and up as it shrinks. */
  readonly rounding: (typeof ROUNDINGS)[number] | undefined;
  readonly sharpness: number;
  readonly excludesOutside: boolean;
  readonly antialias: boolean;
  readonly outside: number;
}

/** What becomes of one axis. */
interface Target {
  readonly axis: number;
  readonly count: Dim;
  /** Undefined where it is the ratio of the sizes. */
  readonly scale: number | undefined;
  readonly region: readonly [start: number, end: number];
}

function settingsOf(node: Node): Settings {
  const isOld = node.opset < 11;
  const mode = choice(node, "mode", ["nearest", "linear", "bilinear", "cubic"]);
  return {
    mode: mode === "bilinear" ? "linear" : mode,
    transform: isOld ? "asymmetric" : choice(node, "coordinate_transformation_mode", TRANSFORMS),
    rounding: isOld ? undefined : choice(node, "nearest_mode", ROUNDINGS),
    sharpness: node.float("cubic_coeff_a", -0.75),
    excludesOutside: node.flag("exclude_outside"),
    antialias: node.flag("antialias"),
    outside: node.float("extrapolation_value", 0),
  };
}

/** In float32, as the runtime has it: 10 times 0.7 is 7. */
function scaledSize(node: Node, size: Dim, scale: number): Dim {
  if (typeof size === "number") return Math.floor(Math.fround(size * scale));
  if (!Number.isInteger(scale * 256)) node.decline("an uneven scale of a dynamic axis");
  return divideDims(multiplyDims(size, scale * 256), 256);
}

function targetsOf(node: Node, x: Value, { transform }: Settings): Target[] {
  const axes = node.ints("axes")?.map((axis) => checkAxis("Resize", axis, x.shape)) ?? [...x.shape.keys()];
  const policy = choice(node, "keep_aspect_ratio_policy", ["stretch", "not_larger", "not_smaller"]);
  const at = node.opset < 11 ? 1 : 2;
  const scales = filled(node, at) ? node.numbers(at) : node.floats("scales");
  const given = scales ?? node.dims(3);
  const regions = transform === "tf_crop_and_resize" ? node.numbers(1) : [...axes.map(() => 0), ...axes.map(() => 1)];
  if (given.length !== axes.length || regions.length !== 2 * axes.length) {
    throw node.invalid(`needs a scale or a size for each of ${axes.length} axes, and both ends of any region`);
  }
  const ratios = (): number[] => axes.map((axis, index) => fixed(node, given[index]) / fixed(node, x.shape[axis]));
  const common =
    scales || policy === "stretch"
      ? undefined
      : Math.fround(Math[policy === "not_larger" ? "min" : "max"](...ratios()));
  return axes.map((axis, index) => {
    const [size, region] = [x.shape[axis], [regions[index], regions[index + axes.length]] as const];
    if (scales) return { axis, region, scale: scales[index], count: scaledSize(node, size, scales[index]) };
    if (common === undefined) return { axis, region, scale: undefined, count: given[index] };
    return { axis, region, scale: common, count: Math.round(Math.fround(common * specialize(size))) };
  });
}

/** Where each entry of the result lies in the input. In the runtime's order of operations, so that ties fall alike. */
function positionsOf(size: Dim, { count, scale, region: [start, end] }: Target, { transform }: Settings): Value {
  const number = (dim: Dim): Value => asDType("Resize", dim, "float32");
  const [entries, last] = [ops.arange(count, "float32"), number(addDims(size, -1))];
  const factor = scale === undefined ? ops.div(number(count), number(size)) : number(scale);
  const centres = ops.div(ops.add(entries, 0.5), factor);
  const gaps = ops.maximum(number(addDims(count, -1)), 1);
  const hasGaps = ops.greater(number(count), 1);
  switch (transform) {
    case "asymmetric":
      return ops.div(entries, factor);
    case "tf_half_pixel_for_nn":
      return centres;
    case "half_pixel":
      return ops.sub(centres, 0.5);
    case "pytorch_half_pixel":
      return ops.where(hasGaps, ops.sub(centres, 0.5), 0);
    case "half_pixel_symmetric": {
      const lost = ops.sub(1, ops.div(number(count), ops.mul(factor, number(size))));
      return ops.sub(ops.add(ops.mul(ops.mul(number(size), 0.5), lost), centres), 0.5);
    }
    case "align_corners":
      return ops.div(ops.mul(entries, last), gaps);
    case "tf_crop_and_resize": {
      const spread = ops.add(ops.mul(last, start), ops.div(ops.mul(ops.mul(entries, end - start), last), gaps));
      return ops.where(hasGaps, spread, ops.mul(last, (start + end) / 2));
    }
  }
}

/** The entries at whole positions, with the edges repeated. */
function entriesAt(x: Value, axis: number, positions: Value): Value {
  const indices = ops.minimum(ops.maximum(ops.cast(positions, "int32"), 0), addDims(x.shape[axis], -1));
  return selectOp([x, indices], axis);
}

function rounded(positions: Value, rounding: (typeof ROUNDINGS)[number]): Value {
  if (rounding === "round_prefer_floor") return ops.ceil(ops.sub(positions, 0.5));
  return rounding === "round_prefer_ceil" ? ops.floor(ops.add(positions, 0.5)) : ops[rounding](positions);
}

/** Keys's cubic kernel, at distances from 0. */
export function cubicWeights(distances: Value, sharpness: number): Value {
  const d = ops.minimum(distances, 2);
  const near = ops.add(ops.mul(ops.square(d), ops.sub(ops.mul(d, sharpness + 2), sharpness + 3)), 1);
  const far = ops.mul(ops.mul(ops.sub(d, 1), sharpness), ops.square(ops.sub(d, 2)));
  return ops.where(ops.lessEqual(d, 1), near, far);
}

/** Σ w(|tap - position| · narrowing) x[tap]. A narrowing below 1 widens the kernel, which is antialiasing. */
function interpolated(x: Value, axis: number, positions: Value, narrowing: number, settings: Settings): Value {
  const { mode, sharpness, excludesOutside, antialias } = settings;
  const reach = Math.ceil((mode === "cubic" ? 2 : 1) / narrowing);
  const taps = Array.from({ length: 2 * reach }, (_, index) => ops.add(ops.floor(positions), index + 1 - reach));
  const weights = taps.map((tap) => {
    const distances = ops.mul(ops.abs(ops.sub(tap, positions)), narrowing);
    const weight = mode === "cubic" ? cubicWeights(distances, sharpness) : ops.relu(ops.sub(1, distances));
    return excludesOutside ? ops.where(isWithin(tap, x.shape[axis]), weight, 0) : weight;
  });
  const total = weights.reduce((a, b) => ops.add(a, b));
  const terms = weights.map((weight, index) => {
    const share = excludesOutside || antialias ? ops.div(weight, ops.where(ops.equal(total, 0), 1, total)) : weight;
    return ops.mul(entriesAt(x, axis, taps[index]), alongAxis(ops.cast(share, x.dtype), x, axis));
  });
  return terms.reduce((a, b) => ops.add(a, b));
}

function isWithin(positions: Value, size: Dim): Value {
  return ops.logicalAnd(ops.greaterEqual(positions, 0), ops.lessEqual(positions, addDims(size, -1)));
}

/** Whether enlarging by a whole factor only repeats each entry. */
function repeats({ mode, transform, rounding = "floor" }: Settings): boolean {
  if (mode !== "nearest") return false;
  return transform === "asymmetric" ? rounding === "floor" : transform === "half_pixel" && rounding.startsWith("round");
}

function resizeAxis(node: Node, x: Value, target: Target, settings: Settings): Value {
  const { axis, count, region } = target;
  const size = x.shape[axis];
  const scale = target.scale ?? specialize(count) / specialize(size);
  if (sameDim(size, count) && scale === 1) {
    return region[0] === 0 && region[1] === 1 ? x : node.decline("the runtime may skip an axis with a scale of 1");
  }
  if (specialize(count) < 1 || size === 0) node.decline("an axis is empty");
  if (repeats(settings) && Number.isInteger(scale) && sameDim(count, multiplyDims(size, scale))) {
    const spread = ops.broadcastTo(ops.unsqueeze(x, axis + 1), x.shape.toSpliced(axis + 1, 0, scale));
    return ops.reshape(spread, x.shape.with(axis, count));
  }
  if (settings.antialias && target.scale === undefined) for (const dim of [size, count]) fixed(node, dim);
  const positions = positionsOf(size, target, settings);
  const result =
    settings.mode === "nearest"
      ? entriesAt(x, axis, rounded(positions, settings.rounding ?? (scale < 1 ? "ceil" : "floor")))
      : interpolated(x, axis, positions, settings.antialias ? Math.min(scale, 1) : 1, settings);
  if (settings.transform !== "tf_crop_and_resize") return result;
  return ops.where(alongAxis(isWithin(positions, size), x, axis), result, settings.outside);
}

function resize(node: Node): Value {
  const [x, settings] = [node.input(0), settingsOf(node)];
  const blends = settings.mode !== "nearest" || settings.transform === "tf_crop_and_resize";
  if (blends && !isFloat(x.dtype)) node.decline("it interpolates integers");
  const targets = targetsOf(node, x, settings);
  const keepsShape = targets.every(({ axis, count }) => sameDim(x.shape[axis], count));
  if (keepsShape && targets.some(({ scale = 1 }) => scale !== 1)) node.decline("the runtime may only copy");
  // The last axis first: its entries are copied one by one, so that is done before the others have grown.
  return targets.reduceRight((result, target) => resizeAxis(node, result, target, settings), x);
}

export const RESIZE: Rules = { Resize: resize, Upsample: resize };
