import {
  asDType,
  atMost,
  broadcastShapes,
  checkAxis,
  checkShape,
  constant,
  type Dim,
  divideDims,
  isConcrete,
  isFloat,
  ops,
  scalar,
  sizeOf,
  subtractDims,
  type Value,
} from "@nodegrad/graph/internal";
import { exact, type Rules } from "../interpret/node.js";

/** An int64 vector whose elements stay known, also where they are symbolic. */
function vectorOf(dims: readonly Dim[]): Value {
  if (isConcrete(dims)) return constant(dims, { shape: [dims.length], dtype: "int64" });
  const sizes = dims.map((dim) => asDType("Shape", dim, "int64"));
  return ops.stack(sizes, 0);
}

export const SHAPES: Rules = {
  Shape: exact((node) => {
    const { shape } = node.input(0);
    return vectorOf(shape.slice(node.int("start", 0), node.int("end", shape.length)));
  }),
  Size: exact((node) => asDType("Size", sizeOf(node.input(0).shape), "int64")),
  Reshape: exact((node) => {
    const [x, keepsZeros] = [node.input(0), node.flag("allowzero")];
    const shape = node.dims(1).map((size, axis) => (size === 0 && !keepsZeros ? x.shape[axis] : size));
    return ops.reshape(x, shape);
  }),
  Flatten: exact((node) => {
    const [x, axis] = [node.input(0), node.int("axis", 1)];
    if (Math.abs(axis) > x.rank) throw node.invalid(`has axis ${axis} for ${x.rank} axes`);
    return ops.reshape(x, [sizeOf(x.shape.slice(0, axis)), sizeOf(x.shape.slice(axis))]);
  }),
  Squeeze: exact((node) => {
    const x = node.input(0);
    const listed = node.listed("axes", 1) ?? [];
    const axes = listed.length > 0 ? listed : [...x.shape.keys()].filter((axis) => x.shape[axis] === 1);
    const ordered = axes.map((axis) => checkAxis("squeeze", axis, x.shape)).sort((a, b) => b - a);
    return ordered.reduce(ops.squeeze, x);
  }),
  Unsqueeze: exact((node) => {
    const [x, axes] = [node.input(0), node.listed("axes", 1) ?? []];
    const result = [...x.shape, ...axes.map(() => 1)];
    const ordered = axes.map((axis) => checkAxis("unsqueeze", axis, result)).sort((a, b) => a - b);
    return ordered.reduce(ops.unsqueeze, x);
  }),
  Transpose: exact((node) =>
    ops.permute(node.input(0), node.ints("perm") ?? [...node.input(0).shape.keys()].reverse()),
  ),
  Concat: exact((node) => ops.concat(node.inputs(), node.int("axis"))),
  Split: exact((node) => {
    const x = node.input(0);
    const axis = checkAxis("split", node.int("axis", 0), x.shape);
    if (node.int("num_outputs", node.outputCount) !== node.outputCount) node.decline("num_outputs");
    const listed = node.optional(1) ? node.dims(1) : node.ints("split");
    if (listed?.length) return ops.split(x, listed, axis);
    const [whole, count] = [x.shape[axis], node.outputCount];
    const size = typeof whole === "number" ? Math.ceil(whole / count) : divideDims(whole, count);
    const sizes = Array.from({ length: count - 1 }, () => size);
    return ops.split(x, [...sizes, sizes.reduce(subtractDims, whole)], axis);
  }),
  Expand: exact((node) => {
    const x = node.input(0);
    return ops.broadcastTo(x, broadcastShapes("Expand", [x.shape, checkShape("Expand", node.dims(1))]));
  }),
  ConstantOfShape: exact((node) =>
    ops.broadcastTo(ops.reshape(node.tensor("value") ?? scalar(0, "float32"), []), node.dims(0)),
  ),
  Range: (node) => {
    const [[start], [limit], [step]] = [node.dims(0), node.dims(1), node.numbers(2)];
    if (step === 0) throw node.invalid("has a step of 0");
    node.ignore("stash_type");
    const { dtype } = node.input(0);
    const distance = step > 0 ? subtractDims(limit, start) : subtractDims(start, limit);
    if (typeof distance !== "number" && isFloat(dtype) && !Number.isInteger(step)) node.decline("a fraction of a size");
    const count =
      typeof distance === "number"
        ? Math.ceil(distance / Math.abs(step))
        : divideDims(subtractDims(distance, 1 - Math.abs(step)), Math.abs(step));
    const steps = ops.arange(atMost(1, count) ? count : 0, dtype);
    return start === 0 && step === 1 ? steps : ops.add(ops.mul(steps, step), start);
  },
};
