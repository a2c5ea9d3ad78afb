import { NodegradError } from "@nodegrad/base/internal";
import { defineOp, type Op, type Value } from "../../ir/value.js";
import { atMost, type Dim, sameDim, specialize, subtractDims } from "../../types/dim.js";
import { DTYPES } from "../../types/dtypes.js";
import { checkAxis, formatShape, formatType, sameShape, shapeMismatch, sizeOf } from "../../types/shape.js";
import { check, type Sized, sized } from "../core/markers.js";
import { requireSameDType } from "../core/promotion.js";
import { cast } from "../elementwise/cast.js";
import { greaterEqual, less, logicalOr, where } from "../elementwise/compare.js";
import { broadcastTo, full, reshape } from "./reshape.js";
import { narrow, padAxis } from "./slice.js";

const SELECT: Omit<Op<number>, "name"> = {
  takesComplex: true,
  infer: ([x, indices], axis) => ({ shape: x.shape.toSpliced(axis, 1, ...indices.shape), dtype: x.dtype }),
  lower: (onnx, { inputs: [x, indices], attributes: axis }) => onnx.move("Gather", x, [indices], { axis }),
};

/** Whole slices along an axis, which the shape of the indices replaces. Unchecked. */
export const selectOp = defineOp<number>({
  ...SELECT,
  name: "indexSelect",
  gradient: ({ upstream, inputs: [x, indices], attributes: axis }) =>
    scatterSlices(full(x.shape, 0, x.dtype), axis, indices, upstream),
});

const sparseLookupOp = defineOp<number>({
  ...SELECT,
  name: "sparseLookup",
  gradient: ({ upstream, inputs: [x, indices] }) => {
    const count = sizeOf(indices.shape);
    return { rows: reshape(indices, [count]), values: reshape(upstream, x.shape.with(0, count)) };
  },
});

/** Adds slices into x along an axis: the adjoint of `selectOp`. Unchecked. */
export function scatterSlices(x: Value, axis: number, indices: Value, values: Value): Value {
  const count = sizeOf(indices.shape);
  const slices = reshape(values, x.shape.with(axis, count));
  const along = x.shape.map((_, other) => (other === axis ? count : 1));
  return scatterAddOp([x, broadcastTo(reshape(indices, along), slices.shape), slices], axis);
}

/** `height` rows of zeros, with row i of `values` added into row `rows[i]`. */
export function scatterAddRows(at: string, height: Dim, rows: Value, values: Value): Value {
  const problem = sized`row {value} at position {position} is outside the height of ${height}.`;
  const zeros = full(values.shape.with(0, height), 0, values.dtype);
  return scatterSlices(zeros, 0, checkedIndices(at, rows, height, problem), values);
}

/** Single elements along an axis. Unchecked. */
export const gatherOp = defineOp<number>({
  name: "gather",
  infer: ([x, indices]) => ({ shape: indices.shape, dtype: x.dtype }),
  lower: (onnx, { inputs, attributes: axis }) => onnx.node("GatherElements", inputs, { axis }),
  gradient: ({ upstream, inputs: [x, indices], attributes: axis }): Value =>
    scatterAddOp([full(x.shape, 0, x.dtype), indices, upstream], axis),
});

export const scatterAddOp = defineOp<number>({
  name: "scatterAdd",
  infer: ([x]) => x,
  // Not ScatterND, whose threads race on a repeated index and lose updates.
  lower: (onnx, { inputs: [x, indices, terms], attributes: axis, dtype }) => {
    const operands = [onnx.widened(x), indices, onnx.widened(terms)];
    return onnx.narrowed(onnx.node("ScatterElements", operands, { axis, reduction: "add" }), dtype);
  },
  gradient: ({ upstream, inputs: [, indices], attributes: axis, index }): Value =>
    index === 0 ? upstream : gatherOp([upstream, indices], axis),
});

/** As int32, which every provider has kernels for, unless they are wider already. */
export function requireIntegers(at: string, name: string, x: Value): Value {
  if (DTYPES[x.dtype].kind === "integer") return x.dtype === "int64" ? x : cast(x, "int32");
  const advice = 'Make them with { dtype: "int64" }, or convert them with cast("int64").';
  throw new NodegradError("DTYPE_MISMATCH", at, `${name} must be integers, but got ${formatType(x)}. ${advice}`);
}

/** Indices that are safe to use. If one is outside 0 to size - 1, the run fails with `problem`. */
export function checkedIndices(at: string, indices: Value, size: Dim, problem: Sized): Value {
  if (size === 0 && sizeOf(indices.shape) !== 0) {
    throw new NodegradError("INDEX_OUT_OF_RANGE", at, "the axis is empty, so no index is in range.");
  }
  const beyond = typeof size === "number" && indices.dtype === "int32" ? Math.min(size, 2 ** 31 - 1) : size;
  const invalid = logicalOr(less(indices, 0), greaterEqual(indices, beyond));
  return where(invalid, 0, check(indices, invalid, { code: "INDEX_OUT_OF_RANGE", where: at, problem }));
}

function indicesInto(at: string, x: Value, axis: number, indices: Value): Value {
  const size = x.shape[axis];
  const problem = sized`index {value} at position {position} is outside axis ${axis} of ${x.shape} (0 to ${subtractDims(size, 1)}).`;
  return checkedIndices(at, requireIntegers(at, "the indices", indices), size, problem);
}

export function indexSelect(x: Value, along: number, indices: Value): Value {
  const axis = checkAxis("indexSelect", along, x.shape);
  return selectOp([x, indicesInto("indexSelect", x, axis, indices)], axis);
}

/** Rows of a table. With `sparse`, the table's gradient can be had as those rows alone. */
export function embedding(table: Value, ids: Value, sparse: boolean): Value {
  if (table.rank !== 2)
    throw shapeMismatch("embedding", `the table must be [rows, features], but is ${formatShape(table.shape)}.`);
  const rows = specialize(table.shape[0]);
  const problem = `id {value} at position {position} is outside the table's ${rows} rows (0 to ${rows - 1}).`;
  const checked = checkedIndices("embedding", requireIntegers("embedding", "the ids", ids), table.shape[0], problem);
  return (sparse ? sparseLookupOp : selectOp)([table, checked], 0);
}

/** The other axes along which the indices are shorter than x. They may not be longer. */
function shorterAxes(at: string, x: Value, axis: number, indices: Value): number[] {
  const differing = [...x.shape.keys()].filter(
    (other) => other !== axis && !sameDim(x.shape[other], indices.shape[other] ?? 0),
  );
  if (indices.rank === x.rank && differing.every((other) => atMost(indices.shape[other], x.shape[other])))
    return differing;
  const problem = `the indices are ${formatShape(indices.shape)} and the tensor is ${formatShape(x.shape)}. They need as many axes, and may be longer only along axis ${axis}.`;
  throw shapeMismatch(at, problem, x.shape, indices.shape);
}

export function gather(x: Value, along: number, indices: Value): Value {
  const axis = checkAxis("gather", along, x.shape);
  const used = shorterAxes("gather", x, axis, indices).reduce(
    (part, other) => narrow(part, other, 0, indices.shape[other]),
    x,
  );
  return gatherOp([used, indicesInto("gather", x, axis, indices)], axis);
}

/** The adjoint of `gather`: x, with each term added at its index along an axis. */
export function scatterAdd(x: Value, along: number, indices: Value, terms: Value): Value {
  const axis = checkAxis("scatterAdd", along, x.shape);
  requireSameDType("scatterAdd", { "the tensor": x, "the terms": terms });
  if (!sameShape(indices.shape, terms.shape)) {
    const problem = `the indices are ${formatShape(indices.shape)} and the terms are ${formatShape(terms.shape)}. They must be equal.`;
    throw shapeMismatch("scatterAdd", problem, indices.shape, terms.shape);
  }
  const shorter = shorterAxes("scatterAdd", x, axis, indices);
  const lengthen = (part: Value): Value =>
    shorter.reduce((padded, other) => padAxis(padded, other, 0, subtractDims(x.shape[other], part.shape[other])), part);
  return scatterAddOp([x, lengthen(indicesInto("scatterAdd", x, axis, indices)), lengthen(terms)], axis);
}

/** The adjoint of `indexSelect`: x, with each slice added at its index along an axis. */
export function indexAdd(x: Value, along: number, indices: Value, slices: Value): Value {
  const axis = checkAxis("indexAdd", along, x.shape);
  requireSameDType("indexAdd", { "the tensor": x, "the slices": slices });
  const expected = x.shape.toSpliced(axis, 1, ...indices.shape);
  if (sameShape(slices.shape, expected))
    return scatterSlices(x, axis, indicesInto("indexAdd", x, axis, indices), slices);
  const problem = `for indices ${formatShape(indices.shape)} into ${formatShape(x.shape)} the slices must be ${formatShape(expected)}, but are ${formatShape(slices.shape)}.`;
  throw shapeMismatch("indexAdd", problem, expected, slices.shape);
}
