import type { Cell } from "../table.js";
import { isTimeAlone, readDate, readKnownDate, readPlainDate } from "./dates.js";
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

/** Whether it is a number or a date. */
export function isValue(cell: Cell): boolean {
  return isRead(readAmount(cell)) || isRead(readDate(cell));
}

/** For a column that is known to hold dates. Where those are numbers, 0 stands for none. */
export const KNOWN_DATES: Grammar = {
  ...GRAMMARS.date,
  read: readKnownDate,
  isMissing: (cell) => isMissing(cell) || /^0+([.,]0)?$/.test(String(cell)),
};

const DATE_IN_VERSION_1 =
  /^\s*(?:[a-z]+,?\s+)?(?:\d+[-/.]\d+[-/.]\d|\d\d?\.\s?\d\d?\.\s?\d{4}|\d{4}-\d\d(?!\d)|\d\d?\S{0,2}[-\s][a-z]+\.?,?[-\s]\d|[a-z]+\.?\s+\d\d?\S{0,3}\s+\d{4})/i;
const MISSING_IN_VERSION_1 = /^(|na|#?n\/a|n\.a\.|nan|nat|<na>|null|\\n|none|nil|missing|unknown|[-–—?.]|--)$/i;
const version1 = {
  unitOf: () => "",
  isMissing: (cell: Cell) => MISSING_IN_VERSION_1.test(String(cell).trim()),
};

/** Version 1 of the run folder took units, months, times and error values for text. Its runs resume with the same columns. */
export const GRAMMARS_OF_VERSION_1: Grammars = {
  number: { ...version1, read: readNumber },
  date: { ...version1, read: (cell) => (DATE_IN_VERSION_1.test(String(cell)) ? readPlainDate(cell) : Number.NaN) },
};

/** A model of version 1 takes all that is read today but, as in its training, passes over currency signs. */
export function grammarsForModel(version: number): Grammars {
  if (version > 1) return GRAMMARS;
  return {
    ...GRAMMARS,
    number: { ...GRAMMARS.number, unitOf: (cell) => (isRead(readNumber(cell)) ? "" : unitOf(cell)) },
  };
}
