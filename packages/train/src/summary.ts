import { isDeepStrictEqual } from "node:util";
import { evaluate, type Formula } from "./step/formula.js";

/** What the loss function would give for all the batches at once, as far as it is made of means. */
export interface Evaluation {
  readonly loss: number;
  /** Whatever else the loss function returned. */
  readonly metrics: Readonly<Record<string, number>>;
  /** Counted along axis 0, over all ranks. */
  readonly samples: number;
}

/** What one epoch of `fit` did. */
export interface EpochSummary extends Evaluation {
  /** From 1. */
  readonly epoch: number;
  readonly steps: number;
  /** How many of the steps changed nothing, because they were not finite. They are left out of the means. */
  readonly skipped: number;
  readonly seconds: number;
  readonly validation?: Evaluation;
}

/** A scalar over some batches: its values times their samples, added up, and if it has a formula, the same of its terms. */
export type Sum = [
  name: string,
  total: number,
  samples: number,
  terms?: { readonly formula: Formula; readonly totals: readonly number[]; readonly weighted: readonly number[] },
];

/** It is plain data, as it goes into checkpoints. */
export interface Tally {
  readonly sums: Sum[];
  samples: number;
}

export function emptyTally(): Tally {
  return { sums: [], samples: 0 };
}

export function addToTally(tally: Tally, { sums, samples }: Tally): Tally {
  tally.samples += samples;
  for (const sum of sums) {
    const [name, total, count, terms] = sum;
    const at = tally.sums.findIndex(
      (other) => other[0] === name && isDeepStrictEqual(other[3]?.formula, terms?.formula),
    );
    if (at < 0) {
      tally.sums.push(sum);
      continue;
    }
    const [, before, counted, earlier] = tally.sums[at];
    const plus = (key: "totals" | "weighted"): number[] =>
      terms?.[key].map((term, i) => term + (earlier?.[key][i] ?? 0)) ?? [];
    tally.sums[at] = [name, before + total, counted + count];
    if (terms) tally.sums[at][3] = { formula: terms.formula, totals: plus("totals"), weighted: plus("weighted") };
  }
  return tally;
}

export function joinTallies(tallies: readonly Tally[]): Tally {
  return tallies.reduce(addToTally, emptyTally());
}

/** Batches whose formulas differ, as after a change of a coefficient, are joined by their samples. */
export function meansOf({ sums, samples }: Tally): Evaluation {
  const byName = new Map<string, [total: number, samples: number]>();
  for (const [name, plain, count, terms] of sums) {
    const total = terms
      ? count *
        evaluate(terms.formula, (leaf, at) => (leaf === "total" ? terms.totals[at] : terms.weighted[at] / count))
      : plain;
    const [before, counted] = byName.get(name) ?? [0, 0];
    byName.set(name, [before + total, counted + count]);
  }
  const means = Array.from(byName, ([name, [total, count]]) => [name, total / count] as const);
  const { loss = Number.NaN, ...metrics } = Object.fromEntries(means);
  return { loss, metrics, samples };
}
