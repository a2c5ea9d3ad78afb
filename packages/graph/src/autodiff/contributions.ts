import { type Contribution, type Rows, type Slab, Value } from "../ir/value.js";
import { inWideFloats } from "../ops/core/promotion.js";
import { add } from "../ops/elementwise/arithmetic.js";
import { scatterSlices } from "../ops/movement/indexing.js";
import { full } from "../ops/movement/reshape.js";
import { concat } from "../ops/movement/slice.js";
import { addDims, type Dim, exampleOf, subtractDims } from "../types/dim.js";
import { isConcrete, type TensorType } from "../types/shape.js";

/** The whole gradient of a value, from what each of its uses gave. */
export function addContributions(type: TensorType, contributions: readonly Contribution[]): Value {
  const terms = contributions.filter((contribution) => contribution instanceof Value);
  const rows = contributions.filter((contribution) => "rows" in contribution);
  if (rows.length > 0) {
    const joined = joinRows(rows);
    terms.push(scatterSlices(full(type.shape, 0, type.dtype), 0, joined.rows, joined.values));
  }
  for (const run of disjointRuns(contributions.filter((contribution) => "slab" in contribution)))
    terms.push(joinSlabs(type, run));
  if (terms.length <= 1) return terms[0] ?? full(type.shape, 0, type.dtype);
  return inWideFloats(terms, (wide) => wide.reduce((a, b) => add(a, b)));
}

export function joinRows(contributions: readonly Rows[]): Rows {
  const join = (part: keyof Rows): Value =>
    concat(
      contributions.map((contribution) => contribution[part]),
      0,
    );
  return { rows: join("rows"), values: join("values") };
}

function endOf({ axis, start, slab }: Slab): Dim {
  return addDims(start, slab.shape[axis]);
}

/** Slabs that can lie side by side in one tensor, so that the gradient of a split into n parts is one pass, not n. */
function disjointRuns(slabs: readonly Slab[]): Slab[][] {
  const runs: Slab[][] = [];
  for (const slab of slabs.toSorted((a, b) => exampleOf(a.start) - exampleOf(b.start))) {
    const run = runs.find((earlier) => {
      const last = earlier[earlier.length - 1];
      const gap = subtractDims(slab.start, endOf(last));
      return last.axis === slab.axis && isConcrete([gap]) && exampleOf(gap) >= 0;
    });
    if (run) run.push(slab);
    else runs.push([slab]);
  }
  return runs;
}

function joinSlabs({ shape, dtype }: TensorType, run: readonly Slab[]): Value {
  const { axis } = run[0];
  const zeros = (from: Dim, to: Dim): Value => full(shape.with(axis, subtractDims(to, from)), 0, dtype);
  const parts = run.flatMap((part, index) => [zeros(index ? endOf(run[index - 1]) : 0, part.start), part.slab]);
  return concat([...parts, zeros(endOf(run[run.length - 1]), shape[axis])], axis);
}
