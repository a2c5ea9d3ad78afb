import type { Cell } from "../table.js";
import { isTimeAlone, readDate, readKnownDate } from "./dates.js";
import { readNumber } from "./numbers.js";
import { type Grammar, isMissing, isRead } from "./readings.js";
import { readAmount, unitOf } from "./units.js";

export type Kind = "number" | "date";
export type Grammars = Readonly<Record<Kind, Grammar>>;

/** The unit of a date that has no day, so that it is never taken for one in 1970. */
export const TIME_OF_DAY = "time of day";

const dayOrTime = (cell: Cell): string => (isTimeAlone(cell) ? TIME_OF_DAY : "");

export const GRAMMARS: Grammars = {
  number: { read: readAmount, unitOf, isMissing },
  date: { read: readDate, unitOf: dayOrTime, isMissing },
};

/** For a column that is known to hold dates. */
export const KNOWN_DATES: Grammar = { ...GRAMMARS.date, read: readKnownDate };

const DATE_IN_VERSION_1 =
  /^\s*(?:[a-z]+,?\s+)?(?:\d+[-/.]\d+[-/.]\d|\d\d?\.\s?\d\d?\.\s?\d{4}|\d{4}-\d\d(?!\d)|\d\d?\S{0,2}[-\s][a-z]+\.?,?[-\s]\d|[a-z]+\.?\s+\d\d?\S{0,3}\s+\d{4})/i;
const version1 = {
  unitOf: () => "",
  isMissing: (cell: Cell) => isMissing(cell) && !/^\s*(#(?!n\/a)|[+-]?inf|0)|\p{Sc}/iu.test(String(cell)),
};

/** Version 1 of the run folder took units, months, times and error values for text. Its runs resume with the same columns. */
export const GRAMMARS_OF_VERSION_1: Grammars = {
  number: { ...version1, read: readNumber },
  date: { ...version1, read: (cell) => (DATE_IN_VERSION_1.test(String(cell)) ? readDate(cell) : Number.NaN) },
};

/** A model of version 1 takes all that is read today but, as in its training, passes over currency signs. */
export function grammarsForModel(version: number): Grammars {
  if (version > 1) return GRAMMARS;
  return {
    ...GRAMMARS,
    number: { ...GRAMMARS.number, unitOf: (cell) => (isRead(readNumber(cell)) ? "" : unitOf(cell)) },
  };
}
