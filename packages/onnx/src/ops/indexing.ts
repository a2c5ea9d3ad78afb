import {
  addDims,
  atMost,
  checkAxis,
  constant,
  type Dim,
  divideDims,
  formatShape,
  inWideFloats,
  ops,
  sameShape,
  sizeOf,
  strided,
  subtractDims,
  type Value,
  withGradient,
} from "@nodegrad/graph/internal";
import { exact, type Node, type Rules } from "../interpret/node.js";
import { alongAxis, axisOf, fixed, fromStart, lastSize, rankedInput } from "./arguments.js";

/** A bound is brought onto a symbolic axis as the example's size calls for. */
function sliceAxis(x: Value, axis: number, from: Dim, to: Dim, step: number): Value {
  const size = x.shape[axis];
  const onto = (bound: Dim, least: Dim, most: Dim): Dim => {
    if (!atMost(0, addDims(bound, size))) return least;
    const position = atMost(bound, -1) ? addDims(bound, size) : bound;
    return atMost(position, most) ? position : most;
  };
  const last = step > 0 ? size : addDims(size, -1);
  const [start, end] = [onto(from, 0, last), onto(to, step > 0 ? 0 : -1, last)];
  const distance = step > 0 ? subtractDims(end, start) : subtractDims(start, end);
  if (atMost(distance, 0)) return ops.narrow(x, axis, 0, 0);
  if (typeof distance === "number" && distance <= Math.abs(step)) return ops.narrow(x, axis, start, 1);
  return strided(x, axis, start, divideDims(addDims(distance, Math.abs(step) - 1), Math.abs(step)), step);
}

/** Indices counted from the start. Looking them up in the positions of their axis checks them. */
export function positionsIn(size: Dim, indices: Value): Value {
  return ops.indexSelect(ops.arange(size, "int64"), 0, fromStart(indices, size));
}

/**
 * x with the axes that tuples of coordinates run over merged into one, and the row of it that each tuple names.
 * The first `batchAxes` axes of both are paired up.
 */
export function rowsOf(node: Node, x: Value, indices: Value, batchAxes: number): [table: Value, rows: Value] {
  const depth = batchAxes + lastSize(indices);
  const batch = x.shape.slice(0, batchAxes);
  if (
    !(
      batchAxes >= 0 &&
      batchAxes < indices.rank &&
      depth <= x.rank &&
      sameShape(batch, indices.shape.slice(0, batchAxes))
    )
  ) {
    throw node.invalid(`cannot index ${formatShape(x.shape)} by ${formatShape(indices.shape)}`);
  }
  if (depth === batchAxes) node.decline("the tuples are empty");
  const layout = indices.shape.slice(0, -1).map((size, axis) => (axis < batchAxes ? size : 1));
  const rows = x.shape
    .slice(batchAxes, depth)
    .reduce<Value>(
      (flat, size, axis) => ops.add(ops.mul(flat, size), positionsIn(size, ops.select(indices, -1, axis))),
      ops.reshape(ops.arange(sizeOf(batch), "int64"), layout),
    );
  return [ops.reshape(x, [sizeOf(x.shape.slice(0, depth)), ...x.shape.slice(depth)]), rows];
}

export const INDEXING: Rules = {
  Slice: exact((node) => {
    const [starts, ends] =
      node.opset < 10 ? [node.ints("starts") ?? [], node.ints("ends") ?? []] : [node.dims(1), node.dims(2)];
    const axes = node.listed("axes", 3) ?? [...starts.keys()];
    const steps = node.listed("steps", 4) ?? starts.map(() => 1);
    if ([ends, axes, steps].some(({ length }) => length !== starts.length) || steps.includes(0)) {
      throw node.invalid("needs as many starts, ends, axes and steps, and no step of 0");
    }
    return axes.reduce(
      (x, axis, index) => sliceAxis(x, checkAxis("Slice", axis, x.shape), starts[index], ends[index], steps[index]),
      node.input(0),
    );
  }),
  Gather: exact((node) => {
    const [x, indices, known] = [node.input(0), node.input(1), node.known(1)];
    const axis = checkAxis("Gather", node.int("axis", 0), x.shape);
    if (known && indices.rank === 0) return ops.select(x, axis, known[0]);
    const [ids, { paddingRow }] = [fromStart(indices, x.shape[axis]), node.training];
    const rows = ops.indexSelect(x, axis, ids);
    if (paddingRow === undefined) return rows;
    const counts = ops.unsqueeze(ops.notEqual(ids, paddingRow), -1);
    return withGradient(rows, [rows], ({ upstream }) =>
      inWideFloats([upstream], ([wide]) => ops.where(counts, wide, 0)),
    );
  }),
  GatherElements: (node) => {
    const x = node.input(0);
    const axis = checkAxis("GatherElements", node.int("axis", 0), x.shape);
    return ops.gather(x, axis, fromStart(node.input(1), x.shape[axis]));
  },
  GatherND: exact((node) => {
    const [table, rows] = rowsOf(node, node.input(0), node.input(1), node.int("batch_dims", 0));
    return ops.indexSelect(table, 0, rows);
  }),
  Compress: exact((node) => {
    const x = node.has("axis") ? node.input(0) : ops.flatten(node.input(0), 0);
    const axis = axisOf(node, x, 0);
    const kept = node
      .numbers(1)
      .flatMap((keeps, index) => (keeps && index < fixed(node, x.shape[axis]) ? [index] : []));
    return ops.indexSelect(x, axis, constant(kept, { shape: [kept.length], dtype: "int32" }));
  }),
  OneHot: exact((node) => {
    const [indices, values] = [ops.cast(node.input(0), "int64"), node.input(2)];
    const [given] = node.dims(1);
    const depth = typeof given === "number" ? Math.trunc(given) : given;
    const axis = axisOf(node, { shape: [...indices.shape, depth] }, -1);
    const labels = ops.unsqueeze(fromStart(indices, depth), axis);
    const isHot = ops.equal(labels, alongAxis(ops.arange(depth, "int64"), labels, axis));
    return ops.where(isHot, ops.select(values, 0, 1), ops.select(values, 0, 0));
  }),
  ReverseSequence: (node) => {
    const [x, time, batch] = [node.input(0), node.int("time_axis", 0), node.int("batch_axis", 1)];
    if (time * batch !== 0 || time + batch !== 1 || x.rank < 2)
      throw node.invalid("needs axes 0 and 1 for time and batch");
    const steps = alongAxis(ops.arange(x.shape[time], "int64"), x, time);
    const lengths = alongAxis(rankedInput(node, 1, 1), x, batch);
    const sources = ops.where(ops.less(steps, lengths), ops.sub(ops.sub(lengths, 1), steps), steps);
    return ops.gather(x, time, ops.broadcastTo(sources, x.shape));
  },
};
