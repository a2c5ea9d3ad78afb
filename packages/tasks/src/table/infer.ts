import { counted, figure, option, quoted, quotedList } from "../run/words.js";
import { finderOf, UNKNOWN } from "./categories.js";
import { isCurrency } from "./cells/currencies.js";
import { DAY, writeTime } from "./cells/dates.js";
import { TIME_OF_DAY } from "./cells/grammars.js";
import type { CellReader, Kind } from "./cells/reader.js";
import type { Candidate } from "./codes.js";
import type { Feature } from "./features.js";
import type { Repeats } from "./repeats.js";
import type { Rules } from "./rules.js";
import { tailScalingOf } from "./scaling.js";
import { type Cell, type Column, cellError, checkFlat, type Table } from "./table.js";

/** How a column was read. */
export interface ColumnReading {
  readonly name: string;
  readonly readAs: "number" | "date" | "category" | "target" | "left out";
  /** In words, from the training rows. */
  readonly note: string;
}

export interface Inferred {
  readonly reading: ColumnReading;
  readonly feature?: Feature;
}

type Warn = (message: string) => void;

const MOST_CATEGORIES = 256;
const [WEEK, YEAR] = [7 * DAY, 365.2425 * DAY];
/** With this share of numbers or dates, the other cells are taken for mistakes. */
const NEARLY_ALL = 0.8;
const FEWEST_COUNTED = 10;

/** What a column holds, or undefined for text. `remedy` says how to have a mixed one read as text. */
export function kindOf(reader: CellReader, column: Column, remedy: string, warn: Warn): Kind | undefined {
  checkFlat(reader.table, column);
  if (reader.isNamedAsDates(column)) return "date";
  for (const kind of ["number", "date"] as const) {
    const { readable, unreadable, firstUnreadable, unit } = reader.survey(column, kind);
    if (firstUnreadable === undefined) return kind;
    const unlike = `${reader.fault(column, kind)}, unlike ${counted(readable, "other cell")} there`;
    const error = (ending: string) => cellError(reader.table, column, firstUnreadable, `${unlike}${ending}`);
    // "64GB" beside "1TB", or "2 years" beside "10+ years", are categories if they are few.
    if (unit && !isCurrency(unit) && hasFewValues(reader.table, column)) return undefined;
    if (readable >= NEARLY_ALL * (readable + unreadable)) throw error(`. Correct it, or ${remedy}.`);
    // A warning goes into the report, so it does not quote what may be somebody's address.
    if (readable >= unreadable) {
      const place = `row ${reader.table.rowNumbers[firstUnreadable]}, column ${quoted(column.name)}`;
      warn(`${reader.table.source}: ${place} ${unlike}, so they are all read as text.`);
    }
  }
  return undefined;
}

function hasFewValues({ rowNumbers }: Table, column: Column): boolean {
  const [seen, most] = [new Set<Cell>(), Math.min(20, rowNumbers.length / 3)];
  return rowNumbers.every((_, row) => seen.add(column.at(row)).size <= most);
}

export function leftOut({ name }: Column, note: string): Inferred {
  return { reading: { name, readAs: "left out", note } };
}

/** The kind comes from the whole column, so that it does not depend on the split. */
export function candidateOf(
  reader: CellReader,
  column: Column,
  role: Candidate["role"],
  rules: Rules,
  warn: Warn,
): Candidate {
  checkFlat(reader.table, column);
  const remedy = `name the column in ${option("categorical")} or ${option("ignore")}`;
  const isText = role === "categorical" || (!role && rules.holdsCodes(reader, column));
  return { column, role, kind: isText ? undefined : kindOf(reader, column, remedy, warn) };
}

export interface Training {
  readonly reader: CellReader;
  /** Every statistic comes from these. */
  readonly rows: Int32Array;
  readonly repeats: Repeats;
  readonly rules: Rules;
  readonly warn: Warn;
}

export function inferFeature({ column, kind, role }: Candidate, training: Training): Inferred {
  const { reader, rows, repeats, rules, warn } = training;
  if (repeats.ids.has(column)) return leftOutAsId(column, kind, warn);
  if (!kind) return inferCategories(column, training);

  const { name } = column;
  const all = reader.values(column, kind);
  const values = new Float64Array(rows.length).map((_, place) => all[rows[place]]);
  const present = values.filter((value) => !Number.isNaN(value));
  if (present.length === 0) return leftOut(column, "empty");
  const [scaling, missing] = [rules.scalingOf(present), values.length - present.length];
  if (scaling.scale === 0 && missing === 0) return leftOut(column, "the same in every training row");

  const unit = rules.storesNotation ? reader.unit(column, kind) : undefined;
  const common = { ...scaling, scale: scaling.scale || 1, flagsMissing: missing > 0, unit };
  const [low, high] = scaling.bulk ?? [
    present.reduce((a, b) => Math.min(a, b)),
    present.reduce((a, b) => Math.max(a, b)),
  ];
  const near = scaling.scale === 0 ? present : present.filter((value) => value >= low && value <= high);
  const gaps =
    (near.length < present.length ? `; ${counted(present.length - near.length, "cell")} far outside` : "") +
    (missing > 0 ? `; ${counted(missing, "cell")} missing` : "");
  if (kind === "number") {
    if (role !== "time" && high - low < all.length && areAllDifferentAndWhole(present))
      warn(
        `Column ${quoted(name)} has a whole number for each row, as years or days do. If it only numbers the rows, name it in ${option("ignore")}.`,
      );
    const decimal = rules.storesNotation ? reader.decimalOf(column) : undefined;
    const note = `${figure(low)} to ${figure(high)}${unit ? ` in ${quoted(unit)}` : ""}, mean ${figure(scaling.mean)}${gaps}`;
    return {
      feature: { name, kind, ...common, tail: tailScalingOf(present, scaling), decimal },
      reading: { name, readAs: kind, note },
    };
  }
  if (unit === TIME_OF_DAY) {
    const note = `${writeTime(low)} to ${writeTime(high)}${gaps}`;
    return {
      feature: { name, kind, ...common, periods: high < DAY ? [DAY] : [] },
      reading: { name, readAs: kind, note },
    };
  }
  const isLocal = rules.storesNotation || undefined;
  const written = isLocal ? reader.localTimes(column, all) : all;
  const times = Float64Array.from(
    rows.filter((row) => all[row] >= low && all[row] <= high),
    (row) => written[row],
  );
  // A cycle is of use only if training sees all of it, at more than one phase.
  const periods = [YEAR, WEEK, DAY].filter(
    (period) => high - low >= period && times.some((time) => (time - times[0]) % period !== 0),
  );
  const dateOrder = reader.dateOrder(column);
  const [from, to] = [low, high].map((time) => new Date(time).toISOString().slice(0, 10));
  const note = `${from} to ${to}${dateOrder ? `, ${dateOrder === "dmy" ? "day" : "month"} first` : ""}${gaps}`;
  return { feature: { name, kind, ...common, periods, dateOrder, isLocal }, reading: { name, readAs: kind, note } };
}

function areAllDifferentAndWhole(values: Float64Array): boolean {
  if (values.length < FEWEST_COUNTED || !values.every(Number.isInteger)) return false;
  return values.toSorted().every((value, place, sorted) => value !== sorted[place - 1]);
}

function leftOutAsId(column: Column, kind: Kind | undefined, warn: Warn): Inferred {
  const what = kind ? "an id" : "an id or free text";
  const remedy = kind
    ? "If it is a quantity, rename it."
    : `If it has categories, name it in ${option("categorical")}.`;
  warn(`Column ${quoted(column.name)} looks like ${what}, as its values barely repeat. It is left out. ${remedy}`);
  return leftOut(column, what);
}

function inferCategories(column: Column, { rows, repeats, rules, warn }: Training): Inferred {
  const { name } = column;
  const [spellings, counts] = [new Map<Cell, number>(), new Map<string, number>()];
  for (const row of rows) {
    const cell = column.at(row);
    spellings.set(cell, (spellings.get(cell) ?? 0) + 1);
  }
  for (const [cell, count] of spellings) {
    const category = rules.categoryOf(cell);
    counts.set(category, (counts.get(category) ?? 0) + count);
  }
  if (counts.size === 1) return leftOut(column, "the same in every training row");
  const missing = counts.get("") ?? 0;
  const storable = repeats.storable(column, counts);
  if (!storable.some(Boolean)) return leftOutAsId(column, undefined, warn);
  // A rare spelling counts for the category that it will be taken as.
  const [find, totals] = [finderOf(storable), storable.map((category) => counts.get(category) ?? 0)];
  const stored = new Set(storable);
  for (const [spelling, count] of counts)
    if (!stored.has(spelling) && find(spelling) !== UNKNOWN) totals[find(spelling)] += count;
  const kept = storable
    .map((category, id) => [category, totals[id]] as const)
    .sort((a, b) => b[1] - a[1])
    .slice(0, MOST_CATEGORIES);
  if (kept.length < storable.length)
    warn(
      `Column ${quoted(name)} has ${counted(counts.size, "category", "categories")}. Only the ${MOST_CATEGORIES} commonest are told apart.`,
    );
  const [categories, shares] = [kept.map(([category]) => category), kept.map(([, count]) => count / rows.length)];
  const note =
    quotedList(categories.filter(Boolean), 4) +
    (storable.length < counts.size ? `; ${counted(counts.size - storable.length, "rare value")}` : "") +
    (missing > 0 ? `; ${counted(missing, "cell")} missing` : "");
  return { feature: { name, kind: "category", categories, shares }, reading: { name, readAs: "category", note } };
}
