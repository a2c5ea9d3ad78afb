// Fused ops share one flat index, whatever reshapes lie between them. It is divided into axes only where some operand's
// strides demand it.
import { type Dim, divideDims, exampleOf, multiplyDims, sameDim } from "../../types/dim.js";
import type { Shape } from "../../types/shape.js";
import { MOST_RANK } from "../kernels/call.js";

/** From a step of `inner` in the flat index on, up to the next run's, each such step moves by `stride`. */
export interface Run {
  readonly inner: Dim;
  readonly stride: Dim;
}

/** The steps at which axes begin, from 1 up. Each divides the next. */
export type Cuts = readonly Dim[];

/** From the innermost out. Axes that continue one another are one run. */
export function runsOf(shape: Shape, strides: readonly Dim[]): Run[] {
  const runs: Run[] = [];
  let [inner, next]: [Dim, Dim | undefined] = [1, undefined];
  for (let axis = shape.length - 1; axis >= 0; axis--) {
    if (shape[axis] === 1) continue;
    if (next === undefined || !sameDim(strides[axis], next)) runs.push({ inner, stride: strides[axis] });
    [inner, next] = [multiplyDims(inner, shape[axis]), multiplyDims(strides[axis], shape[axis])];
  }
  return runs.length > 0 ? runs : [{ inner: 1, stride: 0 }];
}

function divides(a: Dim, b: Dim): boolean {
  return sameDim(multiplyDims(divideDims(b, a), a), b);
}

/** Undefined if no shape has both. */
export function joinCuts(a: Cuts, b: Cuts): Cuts | undefined {
  const added = b.filter((cut) => !a.some((known) => sameDim(known, cut)));
  if (added.length === 0) return a;
  const all = [...a, ...added].sort((x, y) => exampleOf(x) - exampleOf(y) || (divides(x, y) ? -1 : 1));
  return all.length <= MOST_RANK && all.slice(1).every((cut, at) => divides(all[at], cut)) ? all : undefined;
}

export function shapeOf(cuts: Cuts, count: Dim): Dim[] {
  return cuts.map((cut, at) => divideDims(cuts[at + 1] ?? count, cut)).toReversed();
}

export function stridesOf(cuts: Cuts, runs: readonly Run[]): Dim[] {
  let run = runs[0];
  return cuts
    .map((cut) => {
      run = runs.find(({ inner }) => sameDim(inner, cut)) ?? run;
      return multiplyDims(run.stride, divideDims(cut, run.inner));
    })
    .toReversed();
}
