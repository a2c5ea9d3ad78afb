import { range } from "../run/batches.js";
import { groupsOf } from "../run/split.js";
import { finderOf } from "./categories.js";
import type { Labelled } from "./cells/reader.js";
import { isMissing } from "./cells/readings.js";
import { type Candidate, type Coded, coded, RowHashes } from "./codes.js";
import { isNamedAsId, recurrenceOf } from "./ids.js";
import type { Cell, Column } from "./table.js";

/** What repeats in a table: values, which tell categories from ids, and whole rows. */
export interface Repeats {
  readonly ids: ReadonlySet<Column>;
  /** Those of a column's categories that may be stored. `counts` are from the training rows. */
  storable(column: Column, counts: ReadonlyMap<string, number>): string[];
  /** Equal for samples that are copies. Undefined if there are none, or equal rows are separate observations. */
  readonly keys: Float64Array | undefined;
}

/** More different numbers than this are measurements, in which rows seldom agree by chance. */
const MOST_LEVELS = 32;
/** So are fractions with this many values, unless one such column may follow from a category, as a price does. */
const FEWEST_FRACTIONS = 10;
const FEWEST_DIFFERENT_ROWS = 5;
const [FEW_COMBINATIONS, MOST_COMBINATIONS] = [32, 256];
const NEARLY_FULL = 0.9;
const ROWS_PER_COMBINATION = 10;
/** With so many possible rows for each actual one, few rows are equal by coincidence. */
const SPARSE = 20;

/** A column of text, or of numbers that may be ids, as the model would see it if the table had only `samples`. */
function judged({ column, kind, role, values, codes }: Coded, samples: Int32Array) {
  const counts = new Int32Array(values.length);
  for (const sample of samples) counts[codes[sample]]++;
  const { recurs, isMostlyRare } = recurrenceOf(values, counts, role === "categorical");
  const kept = values.filter((_, code) => recurs[code] && counts[code] > 0).map(String);
  if (isMostlyRare && (kind || kept.every(isMissing)))
    return { column, isId: true, kept: [], codes: new Int32Array(0) };
  if (kind) return { column, isId: false, kept: values.map(String), codes };
  const seenAs = values.map(finderOf(kept));
  return { column, isId: false, kept, codes: codes.map((code) => seenAs[code]) };
}

/**
 * A table of a few categories repeats its rows by nature. Holding out every row of a combination would keep the model from
 * ever learning it, and new data has the same combinations. `sizes` are the columns' numbers of values.
 */
function repeatsByNature(
  groups: ReturnType<typeof groupsOf>,
  sizes: { readonly numbers: readonly number[]; readonly categories: readonly number[] },
  isDiscrete: boolean,
  targets: () => Int32Array,
): boolean {
  const { ids, count } = groups;
  if (count < FEWEST_DIFFERENT_ROWS) return true;
  const all = [...sizes.numbers, ...sizes.categories].filter((size) => size > 1);
  // In a larger grid, a score on rows that training has seen holds for new data only if that has hardly any others.
  const isSmall = count <= FEW_COMBINATIONS || all.length <= 2;
  const fillsGrid = isSmall
    ? 2 * count >= product(all)
    : count <= MOST_COMBINATIONS && count >= NEARLY_FULL * product(all);
  if (isDiscrete && fillsGrid && ids.length >= 2 * count) return true;
  if (ids.length < ROWS_PER_COMBINATION * count) return false;
  // One category may decide all else. It is an id if the other columns have room to tell the rows apart without it.
  const isOneCategory = sizes.categories.includes(count) && (isSmall || product(all) / count < SPARSE * count);
  if (isDiscrete && isOneCategory) return true;
  if (!isSmall && areMultiplied(groups)) return false;
  // Copies would agree in their targets too.
  const [codes, firsts, disagreeing] = [targets(), new Int32Array(count).fill(-1), new Set<number>()];
  for (const [sample, group] of ids.entries()) {
    if (firsts[group] < 0) firsts[group] = codes[sample];
    else if (firsts[group] !== codes[sample]) disagreeing.add(group);
  }
  return 2 * disagreeing.size > count;
}

/** Whether all rows come in multiples of one number, as when a file is appended to itself. Chance does not do that. */
function areMultiplied({ ids, count }: ReturnType<typeof groupsOf>): boolean {
  const sizes = new Int32Array(count);
  for (const group of ids) sizes[group]++;
  const divisorOf = (a: number, b: number): number => (b === 0 ? a : divisorOf(b, a % b));
  return sizes.reduce(divisorOf) > 1;
}

function product(sizes: readonly number[]): number {
  return sizes.reduce((total, size) => total * Math.max(size, 1), 1);
}

function isFraction(value: Cell): boolean {
  return value !== "" && !Number.isInteger(value);
}

/** The least and greatest of values that are all whole numbers or missing. */
function wholeRange(values: readonly Cell[]): [number, number] | undefined {
  const numbers = values.filter((value) => value !== "") as number[];
  if (numbers.length === 0 || numbers.some(isFraction)) return undefined;
  return [numbers.reduce((a, b) => Math.min(a, b)), numbers.reduce((a, b) => Math.max(a, b))];
}

/** It looks at all of the first part's rows, since the split depends on it. `isDrawn` says that the split is random. */
export function findRepeats(candidates: readonly Candidate[], parts: readonly Labelled[], isDrawn: boolean): Repeats {
  const [main, total] = [range(parts[0].rows.length), parts.reduce((sum, { rows }) => sum + rows.length, 0)];
  const [measured, numbers, doubtful]: [RowHashes, number[], Coded[]] = [new RowHashes(total), [], []];
  let fractional = 0;
  for (const candidate of candidates) {
    const column = coded(candidate, parts);
    const ends = column.kind === "number" && !column.role ? wholeRange(column.values) : undefined;
    // A column that numbers the rows tells no copies apart, whatever it is called.
    const isCounter =
      isDrawn && ends && column.values.length === total && ends[1] - ends[0] < parts[0].reader.table.rowNumbers.length;
    if (!column.kind || (ends && (column.column.isIndex || isNamedAsId(column.column.name, ends[0]))))
      doubtful.push(column);
    else if (!isCounter) {
      measured.add(column.codes);
      numbers.push(column.values.length);
      if (column.values.length >= FEWEST_FRACTIONS && column.values.some(isFraction)) fractional++;
    }
  }
  const hasMeasurements = fractional > (doubtful.length > 0 ? 1 : 0) || numbers.some((size) => size > MOST_LEVELS);
  const targets = () => coded({ column: parts[0].column, kind: undefined, role: undefined }, parts).codes;
  const copiesBy = (columns: readonly ReturnType<typeof judged>[]) => {
    const hashes = new RowHashes(total, measured);
    for (const { codes } of columns) hashes.add(codes);
    const [keys, categories] = [hashes.keys(), columns.map(({ kept }) => kept.length)];
    const groups = groupsOf(keys.subarray(0, main.length));
    if (groups.count === total || repeatsByNature(groups, { numbers, categories }, !hasMeasurements, targets))
      return undefined;
    return { keys, groups };
  };

  let columns = doubtful.map((column) => judged(column, main));
  let copies = copiesBy(columns);
  if (copies && copies.groups.count < main.length) {
    // Copies make an id look like a category, so values are counted again without them. Where rows have little to differ
    // in, that would take a true category for an id.
    const { ids, count } = copies.groups;
    const different = new Int32Array(count);
    for (const sample of main) different[ids[sample]] = sample;
    columns = doubtful.map((column, index) => {
      const { isId, kept } = columns[index];
      const isSuspect = hasMeasurements || kept.length === count;
      return isSuspect && !isId && column.role !== "categorical" ? judged(column, different) : columns[index];
    });
    copies = copiesBy(columns);
  }
  const kept = new Map(columns.map(({ column, kept }) => [column, new Set(kept)]));
  const isSparse = product([...numbers, ...columns.map(({ kept }) => kept.length)]) >= SPARSE * total;
  return {
    ids: new Set(columns.flatMap(({ column, isId }) => (isId ? [column] : []))),
    storable: (column, counts) => [...counts.keys()].filter((category) => kept.get(column)?.has(category)),
    keys: isDrawn || isSparse ? copies?.keys : undefined,
  };
}
