import { counted, quoted } from "../run/words.js";
import { finderOf, UNKNOWN } from "./categories.js";
import type { CellReader } from "./cells/reader.js";
import { isAbsent } from "./cells/readings.js";
import type { Feature } from "./features.js";
import { isFarFromTraining } from "./scaling.js";
import type { Column } from "./table.js";

export interface Listener {
  warn(message: string): void;
  /** A warning that is stored in a run must not show the cells. */
  readonly showsCells: boolean;
}

const NEVER_MISSING = "a missing value, unlike any training row,";

/** Warns of a column's cells that are unlike any in training, once for each way in which they are. */
export function tellOfStrangers(
  reader: CellReader,
  column: Column,
  feature: Feature,
  rows: Int32Array,
  listener: Listener,
): void {
  const { source, rowNumbers } = reader.table;
  const tell = (what: string, effect: string, isOne: (row: number) => boolean): void => {
    const found = rows.filter(isOne);
    if (found.length === 0) return;
    const first = `${listener.showsCells ? `${quoted(column.at(found[0]))} in ` : ""}row ${rowNumbers[found[0]]}`;
    const where = `${counted(found.length, "row")} of ${source}, such as ${first}`;
    listener.warn(`Column ${quoted(column.name)} has ${what} in ${where}. ${effect}`);
  };
  if (feature.kind === "category") {
    const [find, effect] = [finderOf(feature.categories), "It counts as an average one."];
    const isUnknown = (row: number): boolean => find(column.at(row)) === UNKNOWN;
    tell("a category that the model does not know", effect, (row) => isUnknown(row) && !isAbsent(column.at(row)));
    tell(NEVER_MISSING, effect, (row) => isUnknown(row) && isAbsent(column.at(row)));
    return;
  }
  const values = reader.values(column, feature.kind, feature);
  reader.checkUnit(column, feature.kind, feature.unit, listener.warn);
  const effect = feature.bulk ? "It counts as a less extreme one." : "The prediction may be far off.";
  tell("a value far from any in training", effect, (row) => isFarFromTraining(values[row], feature));
  if (!feature.flagsMissing) tell(NEVER_MISSING, "It counts as the mean.", (row) => Number.isNaN(values[row]));
}
