import { categoryOf, looseCategoryOf } from "./categories.js";
import { GRAMMARS, GRAMMARS_OF_VERSION_1, type Grammars } from "./cells/grammars.js";
import { holdsCodes } from "./ids.js";
import { findRepeats } from "./repeats.js";
import { momentsOf, robustScalingOf } from "./scaling.js";
import { holdsTotals } from "./totals.js";

/** What differs between the run folder's versions. Prediction needs none of it: preprocessing.json describes itself. */
export interface Rules {
  readonly grammars: Grammars;
  readonly scalingOf: typeof robustScalingOf;
  readonly categoryOf: typeof categoryOf;
  readonly findRepeats: typeof findRepeats;
  readonly holdsCodes: typeof holdsCodes;
  readonly holdsTotals: typeof holdsTotals;
  /** Whether labels' spellings are merged, NA may be a label, and stray targets are left out. */
  readonly mendsTargets: boolean;
  /** Whether a feature has its column's decimal mark and unit, and follows its local time. */
  readonly storesNotation: boolean;
}

const NEWEST: Rules = {
  grammars: GRAMMARS,
  scalingOf: robustScalingOf,
  categoryOf,
  findRepeats,
  holdsCodes,
  holdsTotals,
  mendsTargets: true,
  storesNotation: true,
};

/** A run resumes only with the data and the split that it began with, to the bit. */
const VERSION_1: Rules = {
  grammars: GRAMMARS_OF_VERSION_1,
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
  holdsCodes: () => false,
  holdsTotals: () => true,
  mendsTargets: false,
  storesNotation: false,
};

export function rulesOf({ version }: { readonly version: number }): Rules {
  return version === 1 ? VERSION_1 : NEWEST;
}
