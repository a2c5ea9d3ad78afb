import { categoryOf } from "./categories.js";
import type { Kind, Labelled } from "./cells/reader.js";
import { isMissing } from "./cells/readings.js";
import { type Cell, type Column, columnsNamed, findColumn } from "./table.js";

/** A column that is neither ignored nor the target. Without a kind it is text. */
export interface Candidate {
  readonly column: Column;
  readonly kind: Kind | undefined;
  readonly role: "categorical" | "time" | undefined;
}

/** A column as its different values, and each sample's place among them. */
export interface Coded extends Candidate {
  /** Of fractions and dates, only the first few thousand. A later one has a hash for its code. */
  readonly values: readonly Cell[];
  readonly codes: Int32Array;
}

const MOST_LISTED = 8192;
const FLOAT = new Float64Array(1);
const HALVES = new Int32Array(FLOAT.buffer);

export function coded(candidate: Candidate, parts: readonly Labelled[]): Coded {
  const { kind } = candidate;
  const codes = new Int32Array(parts.reduce((total, { rows }) => total + rows.length, 0));
  const [found, spellings] = [new Map<Cell, number>(), new Map<Cell, number>()];
  const codeOf = (value: Cell): number => found.get(value) ?? found.set(value, found.size).size - 1;
  // One fraction is always listed, to show that the numbers are not all whole.
  let hasFraction = false;
  const codeOfNumber = (value: number): number => {
    if (found.size < MOST_LISTED || (kind === "number" && Number.isInteger(value))) return codeOf(value);
    if (kind === "number" && !hasFraction) {
      hasFraction = true;
      return codeOf(value);
    }
    FLOAT[0] = value;
    return found.get(value) ?? Math.imul(HALVES[0], 0x9e3779b1) ^ HALVES[1];
  };
  const codeOfText = (cell: Cell): number => {
    const code = spellings.get(cell) ?? codeOf(kind && isMissing(cell) ? "" : categoryOf(cell));
    spellings.set(cell, code);
    return code;
  };
  let sample = 0;
  for (const [index, { reader, rows }] of parts.entries()) {
    // Validation data need not have a column that the model turns out not to use.
    const { name } = candidate.column;
    if (index > 0 && columnsNamed(reader.table.columns, name).length === 0) break;
    const column = index === 0 ? candidate.column : findColumn(reader.table, name);
    const numbers = kind && reader.survey(column, kind).values;
    for (const row of rows)
      codes[sample++] =
        numbers && !Number.isNaN(numbers[row]) ? codeOfNumber(numbers[row]) : codeOfText(column.at(row));
  }
  return { ...candidate, values: [...found.keys()], codes };
}

/** Two hashes of 32 bits for each sample, to which columns are added one at a time. */
export class RowHashes {
  readonly #halves: readonly [Int32Array, Int32Array];

  constructor(samples: number, from?: RowHashes) {
    this.#halves = from
      ? [from.#halves[0].slice(), from.#halves[1].slice()]
      : [new Int32Array(samples), new Int32Array(samples)];
  }

  add(codes: Int32Array): void {
    const [first, second] = this.#halves;
    const mixed = (hash: number, code: number, odd: number): number => {
      const product = Math.imul(hash ^ (code + 2), odd);
      return Math.imul(product ^ (product >>> 15), odd);
    };
    for (let sample = 0; sample < codes.length; sample++) {
      first[sample] = mixed(first[sample], codes[sample], 0x9e3779b1);
      second[sample] = mixed(second[sample], codes[sample], 0x85ebca6b);
    }
  }

  keys(): Float64Array {
    const [first, second] = this.#halves;
    return new Float64Array(first.length).map((_, sample) => first[sample] * 2 ** 21 + (second[sample] >>> 11));
  }
}
