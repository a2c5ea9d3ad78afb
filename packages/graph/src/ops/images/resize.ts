import { checkOptions, flag, invalidArgument } from "@nodegrad/base/internal";
import type { Value } from "../../ir/value.js";
import { addDims, type Dim, divideDims, multiplyDims, sameDim, specialize } from "../../types/dim.js";
import { formatShape, isDim, type Shape, shapeMismatch } from "../../types/shape.js";
import { asDType, requireFloat } from "../core/promotion.js";
import { add, div, maximum, minimum, mul, sub } from "../elementwise/arithmetic.js";
import { cast } from "../elementwise/cast.js";
import { floor } from "../elementwise/rounding.js";
import { arange } from "../movement/arange.js";
import { selectOp } from "../movement/indexing.js";
import { broadcastTo, reshape } from "../movement/reshape.js";

export interface ResizeOptions {
  /** The new size of each axis after batch and channels, or one for all. */
  readonly size?: Dim | Shape;
  /** Instead of `size`: the new sizes are the old times this, rounded down. */
  readonly scale?: number | readonly number[];
  /** Default "nearest". "linear" is bilinear for images, and "cubic" bicubic. */
  readonly mode?: Interpolation;
  /** For "linear" and "cubic": the centres of the corner pixels stay in place, and not the outer edges. Default false. */
  readonly alignCorners?: boolean;
}

const MODES = ["nearest", "linear", "cubic"] as const;
export type Interpolation = (typeof MODES)[number];

/** As PyTorch's `interpolate`, without antialiasing. */
export function resize(x: Value, options: ResizeOptions): Value {
  checkOptions("resize", options, ["size", "scale", "mode", "alignCorners"]);
  const { size, scale, mode = "nearest" } = options;
  const alignCorners = flag("resize", "alignCorners", options.alignCorners ?? false);
  if (!MODES.includes(mode)) throw invalidArgument("resize", "mode", `one of ${MODES.join(", ")}`, mode);
  if (mode === "nearest" && alignCorners)
    throw invalidArgument("resize", "with alignCorners, mode", "linear or cubic", mode);
  if (mode !== "nearest") requireFloat("resize", "the input", x);
  const old = x.shape.slice(2);
  if (old.length === 0 || old.includes(0)) {
    throw shapeMismatch(
      "resize",
      `the input must be [batch, channels, …] with something to resize, but is ${formatShape(x.shape)}.`,
    );
  }
  if ((size === undefined) === (scale === undefined))
    throw invalidArgument("resize", "the options", "given size or scale, not both", options);
  const given = size ?? scale;
  const each: readonly unknown[] = Array.isArray(given) ? given : old.map(() => given);
  const sizes = each.map((entry, axis) => (size === undefined ? scaled(old[axis] ?? 0, entry) : entry));
  if (sizes.length !== old.length || !sizes.every((entry) => isDim(entry) && specialize(entry) > 0)) {
    throw invalidArgument(
      "resize",
      size === undefined ? "scale" : "size",
      `positive, and leave at least 1 of each of ${formatShape(old)}`,
      given,
    );
  }
  return (sizes as Dim[]).reduce(
    (result, count, index) =>
      resizeAxis(
        result,
        index + 2,
        count,
        size === undefined ? (each[index] as number) : undefined,
        mode,
        alignCorners,
      ),
    x,
  );
}

function scaled(size: Dim, scale: unknown): Dim {
  if (typeof scale !== "number") return Number.NaN;
  if (typeof size === "number") return Math.floor(size * scale);
  // A float is a whole number over a power of two.
  const denominator = Number.isInteger(1 / scale) ? 1 / scale : 2 ** 20;
  return divideDims(multiplyDims(size, Math.round(scale * denominator)), denominator);
}

function resizeAxis(
  x: Value,
  axis: number,
  count: Dim,
  scale: number | undefined,
  mode: Interpolation,
  alignCorners: boolean,
): Value {
  const size = x.shape[axis];
  if (sameDim(size, count) && (scale ?? 1) === 1) return x;
  const times = scale ?? specialize(count) / specialize(size);
  if (mode === "nearest" && Number.isInteger(times) && sameDim(count, multiplyDims(size, times))) {
    const spread = broadcastTo(reshape(x, x.shape.toSpliced(axis + 1, 0, 1)), x.shape.toSpliced(axis + 1, 0, times));
    return reshape(spread, x.shape.with(axis, count));
  }
  // In the precision that PyTorch uses, so that a position on a boundary falls to the same side.
  const dtype = x.dtype === "float64" && mode !== "nearest" ? "float64" : "float32";
  const [targets, number] = [arange(count, dtype), (dim: Dim): Value => asDType("resize", dim, dtype)];
  if (alignCorners) {
    const step = div(number(addDims(size, -1)), maximum(number(addDims(count, -1)), 1));
    return sampleAxis(x, axis, mul(targets, step), mode);
  }
  const step = scale === undefined ? div(number(size), number(count)) : number(1 / scale);
  return sampleAxis(x, axis, mode === "nearest" ? mul(targets, step) : sub(mul(add(targets, 0.5), step), 0.5), mode);
}

/** The coefficient of the cubic kernel, as in PyTorch. */
const SHARPNESS = -0.75;

/** The values at a vector of fractional positions along an axis. "nearest" rounds down, and the edges are repeated. */
function sampleAxis(x: Value, axis: number, positions: Value, mode: Interpolation): Value {
  const below = floor(positions);
  const tap = (offset: number): Value =>
    selectOp([x, minimum(maximum(add(cast(below, "int32"), offset), 0), addDims(x.shape[axis], -1))], axis);
  if (mode === "nearest") return tap(0);
  const t = reshape(cast(sub(positions, below), x.dtype), [
    positions.shape[0],
    ...x.shape.slice(axis + 1).map(() => 1),
  ]);
  const rest = sub(1, t);
  if (mode === "linear") return add(mul(tap(0), rest), mul(tap(1), t));
  // Keys's kernel, at distances up to 1 and from 1 to 2.
  const near = (d: Value): Value => add(mul(mul(d, d), sub(mul(d, SHARPNESS + 2), SHARPNESS + 3)), 1);
  const far = (d: Value, other: Value): Value => mul(mul(d, SHARPNESS), mul(other, other));
  const weights = [far(t, rest), near(t), near(rest), far(rest, t)];
  return weights.map((weight, index) => mul(tap(index - 1), weight)).reduce((a, b) => add(a, b));
}
