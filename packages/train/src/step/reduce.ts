import { SelectedRows, Tensor, zeros } from "@nodegrad/tensor";
import type { Work } from "@nodegrad/tensor/internal";
import type { Ranks } from "../ranks.js";

/** For each path, the terms whose sum is its gradient. */
export type Terms = Map<string, (Tensor | SelectedRows)[]>;

/** For each path that a rank has a gradient for: whether any of it is dense, and how many sparse rows it has. */
export type Outline = [path: string, isDense: boolean, rows: number][];

export function outlineOf(terms: Terms): Outline {
  const rowsIn = (term: Tensor | SelectedRows): number => (term instanceof Tensor ? 0 : term.shape[0]);
  return Array.from(terms, ([path, list]) => [
    path,
    list.some((term) => term instanceof Tensor),
    list.reduce((sum, term) => sum + rowsIn(term), 0),
  ]);
}

/** Sparse if all its terms are. */
export function addTerms(terms: readonly (Tensor | SelectedRows)[]): Tensor | SelectedRows {
  if (terms.every((term) => term instanceof SelectedRows)) return terms.reduce((a, b) => a.add(b));
  return terms.map((term) => (term instanceof Tensor ? term : term.toDense())).reduce((a, b) => a.add(b));
}

/** Every rank's terms, added up. `likeOf` gives a tensor with the type and the device of a path's dense gradient. */
export function* addOverRanks(
  ranks: Ranks,
  terms: Terms,
  outlines: readonly Outline[],
  likeOf: (path: string) => Tensor,
): Work<Terms> {
  const byRank = outlines.map((outline) => new Map(outline.map(([path, isDense, rows]) => [path, { isDense, rows }])));
  const totals: Terms = new Map();
  for (const path of new Set(outlines.flat().map(([name]) => name))) {
    const [own, like] = [terms.get(path) ?? [], likeOf(path)];
    const entries = byRank.map((outline) => outline.get(path));
    const isDense = entries.some((entry) => entry?.isDense);
    totals.set(path, [
      isDense
        ? denseSum(own, like)
        : inSlot(
            own,
            like,
            entries.map((entry) => entry?.rows ?? 0),
            ranks.rank,
          ),
    ]);
  }
  yield* ranks.sum(
    [...totals.values()].flatMap(([total]) => (total instanceof Tensor ? [total] : [total.rows, total.value])),
  );
  return totals;
}

/** In the first replica's own buffer, where there is one. */
function denseSum(terms: readonly (Tensor | SelectedRows)[], { shape, dtype, device }: Tensor): Tensor {
  const [first] = terms;
  if (!(first instanceof Tensor)) return addTerms([zeros(shape, { dtype, device }), ...terms]) as Tensor;
  return terms.length === 1 ? first : first.assign(addTerms(terms) as Tensor);
}

/** Room for every rank's rows, with this rank's in its place and zeros elsewhere, so that a sum joins them. */
function inSlot(
  terms: readonly (Tensor | SelectedRows)[],
  like: Tensor,
  counts: readonly number[],
  rank: number,
): SelectedRows {
  const total = (some: readonly number[]): number => some.reduce((a, b) => a + b, 0);
  const { shape, dtype, device } = like;
  const [rows, value] = [
    zeros([total(counts)], { dtype: "int32", device }),
    zeros(shape.with(0, total(counts)), { dtype, device }),
  ];
  if (counts[rank] > 0) {
    const [own, start] = [addTerms(terms) as SelectedRows, total(counts.slice(0, rank))];
    rows.slice(start, start + counts[rank]).assign(own.rows.cast("int32"));
    value.slice(start, start + counts[rank]).assign(own.value);
  }
  return new SelectedRows({ rows, height: shape[0], value });
}
