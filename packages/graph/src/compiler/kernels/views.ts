// Values that only rearrange another, as an offset and strides into that one.
import type { Value } from "../../ir/value.js";
import { chunkOp } from "../../ops/movement/chunk.js";
import { broadcastOp, reshape, reshapeOp, transposeOp } from "../../ops/movement/reshape.js";
import { narrowOp } from "../../ops/movement/slice.js";
import { addDims, type Dim, exampleOf, multiplyDims, sameDim } from "../../types/dim.js";
import { type Shape, sizeOf } from "../../types/shape.js";
import { forEachOp, type Pass, patterns } from "../passes/patterns.js";

export interface View {
  readonly base: Value;
  readonly offset: Dim;
  readonly strides: readonly Dim[];
}

/**
 * What a reader needs to be fast: any strides; a stride of 1 on the last axis; on either of the last two; or for
 * "stream", that no other axis has a stride of 1 unless the last one stays where it is.
 */
export type Need = "any" | "rows" | "matrix" | "stream";

/** Longer chains are rare, and would make this quadratic. */
const LONGEST_CHAIN = 12;

export function isMovement(node: Value): boolean {
  return [reshapeOp, transposeOp, broadcastOp, narrowOp, chunkOp].some((op) => op.matches(node));
}

export function denseStrides(shape: Shape): Dim[] {
  return shape.map((_, axis) => sizeOf(shape.slice(axis + 1)));
}

/** The shortest runs of axes that a reshape turns into one another. Axes of size 1 are in none. */
export function reshapedRuns(from: Shape, to: Shape): [from: number[], to: number[]][] {
  const shapes = [from, to];
  const waiting = shapes.map((shape) => [...shape.keys()].filter((axis) => shape[axis] !== 1));
  const runs: [number[], number[]][] = [];
  while (waiting[0].length > 0 && waiting[1].length > 0) {
    const run: [number[], number[]] = [waiting[0].splice(0, 1), waiting[1].splice(0, 1)];
    const count = (side: number): Dim => sizeOf(run[side].map((axis) => shapes[side][axis]));
    while (!sameDim(count(0), count(1)) && waiting[0].length + waiting[1].length > 0) {
      const side =
        waiting[1].length === 0 || (waiting[0].length > 0 && exampleOf(count(0)) <= exampleOf(count(1))) ? 0 : 1;
      run[side].push(...waiting[side].splice(0, 1));
    }
    runs.push(run);
  }
  return runs;
}

export function broadcastStrides(strides: readonly Dim[], from: Shape, to: Shape): Dim[] {
  const added = to.length - from.length;
  return to.map((_, axis) => (axis < added || from[axis - added] === 1 ? 0 : strides[axis - added]));
}

function reshapeStrides(strides: readonly Dim[], from: Shape, to: Shape): Dim[] | undefined {
  const result: Dim[] = to.map(() => 0);
  for (const [old, made] of reshapedRuns(from, to)) {
    if (!old.slice(1).every((axis, at) => sameDim(strides[old[at]], multiplyDims(strides[axis], from[axis]))))
      return undefined;
    made.reduceRight(
      (stride, axis) => {
        result[axis] = stride;
        return multiplyDims(stride, to[axis]);
      },
      strides[old[old.length - 1]],
    );
  }
  return result;
}

/** The view of `node`, from that of its input. */
function moved(view: View, node: Value): View | undefined {
  const [{ strides }, from] = [view, node.inputs[0].shape];
  const order = transposeOp.attributesOf(node);
  if (order) return { ...view, strides: order.map((axis) => strides[axis]) };
  if (broadcastOp.matches(node)) return { ...view, strides: broadcastStrides(strides, from, node.shape) };
  if (reshapeOp.matches(node)) {
    const reshaped = reshapeStrides(strides, from, node.shape);
    return reshaped && { ...view, strides: reshaped };
  }
  const last = node.rank - 1;
  const { axis, start } = narrowOp.attributesOf(node) ?? {
    axis: last,
    start: multiplyDims(chunkOp.attributesOf(node)?.index ?? 0, node.shape[last]),
  };
  return { ...view, offset: addDims(view.offset, multiplyDims(start, strides[axis])) };
}

function meets({ strides }: View, shape: Shape, need: Need): boolean {
  const isRun = (axis: number): boolean => shape.at(axis) === 1 || strides.at(axis) === 1;
  if (need === "rows") return isRun(-1);
  if (need === "matrix") return isRun(-1) || isRun(-2);
  const [last = 1, ...others] = strides.filter((_, axis) => shape[axis] !== 1).toReversed();
  return need === "any" || last === 0 || last === 1 || !others.includes(1);
}

/** Into the earliest value that will do. At worst that is x itself. */
export function viewOf(x: Value, need: Need): View {
  const chain = [x];
  while (isMovement(chain[0]) && chain.length <= LONGEST_CHAIN) chain.unshift(chain[0].inputs[0]);
  for (let start = 0; ; start++) {
    const whole: View = { base: chain[start], offset: 0, strides: denseStrides(chain[start].shape) };
    const view = chain
      .slice(start + 1)
      .reduce<View | undefined>((before, node) => before && moved(before, node), whole);
    if (view && (chain[start] === x || meets(view, x.shape, need))) return view;
  }
}

/** Transposes that undo one another, or that move only axes of size 1, are a reshape. */
export const dropIdleMoves: Pass = patterns(
  forEachOp(["transpose", "reshape"], (node) => {
    if (node.shape.includes(0)) return undefined;
    const { base, strides } = viewOf(node, "any");
    const dense = denseStrides(node.shape);
    const isDense = strides.every((stride, axis) => node.shape[axis] === 1 || sameDim(stride, dense[axis]));
    if (base !== node && isDense && sameDim(sizeOf(base.shape), sizeOf(node.shape))) return reshape(base, node.shape);
    return undefined;
  }),
);
