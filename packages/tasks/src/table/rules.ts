import { categoryOf, looseCategoryOf } from "./categories.js";
import { findRepeats } from "./repeats.js";
import { momentsOf, robustScalingOf } from "./scaling.js";

/** What differs between the run folder's versions. Prediction needs none of it: preprocessing.json describes itself. */
export interface Rules {
  readonly scalingOf: typeof robustScalingOf;
  readonly categoryOf: typeof categoryOf;
  readonly findRepeats: typeof findRepeats;
  /** Whether labels' spellings are merged, NA may be a label, and stray targets are left out. */
  readonly mendsTargets: boolean;
  readonly storesDecimal: boolean;
}

const NEWEST: Rules = { scalingOf: robustScalingOf, categoryOf, findRepeats, mendsTargets: true, storesDecimal: true };

/** A run resumes only with the data and the split that it began with, to the bit. */
const VERSION_1: Rules = {
  scalingOf: momentsOf,
  categoryOf: looseCategoryOf,
  findRepeats: () => ({
    ids: new Set(),
    keys: undefined,
    storable: (_, counts) => {
      const rows = [...counts].reduce((total, [category, count]) => total + (category ? count : 0), 0);
      return rows >= 10 && counts.size > 0.95 * rows ? [] : [...counts.keys()];
    },
  }),
  mendsTargets: false,
  storesDecimal: false,
};

export function rulesOf({ version }: { readonly version: number }): Rules {
  return version === 1 ? VERSION_1 : NEWEST;
}
