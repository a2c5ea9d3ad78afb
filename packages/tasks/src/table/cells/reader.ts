import { option, quoted } from "../../run/words.js";
import type { Notation } from "../notation.js";
import { type Column, cellError, namedColumns, type Table } from "../table.js";
import { isCurrency } from "./currencies.js";
import { offsetOf } from "./dates.js";
import { GRAMMARS, type Grammars, type Kind, KNOWN_DATES, TIME_OF_DAY } from "./grammars.js";
import { type Convention, type Grammar, type Readings, type Survey, survey } from "./readings.js";
import { unitNamed } from "./units.js";

export type { Kind };
export type DateOrder = NonNullable<Notation["dateOrder"]>;

const DECIMALS = [".", ","] as const;
const DATE_ORDERS = ["dmy", "mdy"] as const;
/** The squares of larger numbers could overflow in a sum. */
const LARGEST = 1e150;

function only<T>(items: Iterable<T>): T | undefined {
  const distinct = [...new Set(items)];
  return distinct.length === 1 ? distinct[0] : undefined;
}

/** Reads a table's columns as numbers or dates. What one cell leaves open, the others may settle. */
export class CellReader {
  readonly table: Table;
  readonly #notation: Notation;
  readonly #grammars: Grammars;
  readonly #surveys = new Map<Grammar, Map<Column, Survey>>();
  /** The columns in which a number is a date. */
  readonly #dates: Set<Column>;
  readonly #elsewhere: Partial<Record<Kind, Set<Convention>>> = {};

  constructor(table: Table, notation: Notation, grammars: Grammars = GRAMMARS) {
    this.table = table;
    this.#notation = notation;
    this.#grammars = grammars;
    this.#dates = namedColumns(table, notation.dates ?? []);
  }

  survey(column: Column, kind: Kind): Survey {
    const grammar = this.#grammar(column, kind);
    const surveys = this.#surveys.get(grammar) ?? new Map<Column, Survey>();
    const found = surveys.get(column) ?? survey(column, this.table.rowNumbers.length, grammar);
    this.#surveys.set(grammar, surveys.set(column, found));
    return found;
  }

  isNamedAsDates(column: Column): boolean {
    return this.#dates.has(column);
  }

  /** Why the column's first unreadable cell is so: "is not a number", or "is not in kg". */
  fault(column: Column, kind: Kind): string {
    const { unit, firstUnreadable = 0 } = this.survey(column, kind);
    if (unit === TIME_OF_DAY) return "is not a time of day";
    const readings = [this.#grammar(column, kind).read(column.at(firstUnreadable))].flat();
    if (!readings.some(Number.isFinite)) return `is not a ${kind}`;
    return kind === "date" ? "has no day" : unit ? `is not in ${unit}` : "is not a bare number";
  }

  /** That of the column's cells, or else of the row of units. */
  unit(column: Column, kind: Kind): string | undefined {
    return this.survey(column, kind).unit || (kind === "number" && column.unit ? unitNamed(column.unit) : undefined);
  }

  /** Refuses a column in another unit than training's. A bare number is taken to be in that one. */
  checkUnit(column: Column, kind: Kind, trained: string | undefined, warn: (message: string) => void): void {
    const [unit, { readable, values }] = [this.unit(column, kind), this.survey(column, kind)];
    if (unit === trained || readable === 0 || (kind === "number" && !unit)) return;
    const row = Math.max(values.findIndex(Number.isFinite), 0);
    const error = (problem: string) => cellError(this.table, column, row, problem);
    if (kind === "date") throw error(`is not a ${trained ?? "date"}, as the column was in training.`);
    if (trained) throw error(`is in ${unit}, and training was in ${trained}. Convert the column.`);
    if (unit && !isCurrency(unit) && !column.unit)
      warn(error(`is taken without ${quoted(unit)}, since training had bare numbers.`).message);
  }

  /** Every row's time as its own clock shows it, given what `values` returned. */
  localTimes(column: Column, instants: Float64Array): Float64Array {
    return instants.map((instant, row) => instant + offsetOf(column.at(row)));
  }

  /** Every row's value, with NaN where it is missing. `trained` serves where this table does not show its own notation. */
  values(column: Column, kind: Kind, trained: Notation = {}): Float64Array {
    if (kind === "date" && this.survey(column, kind).unreadable > 0) this.#dates.add(column);
    const { values, firstUnreadable, ambiguous } = this.survey(column, kind);
    if (firstUnreadable !== undefined) {
      const fault = this.fault(column, kind).replace(/a date$/, "$&, such as 2024-12-31");
      throw cellError(this.table, column, firstUnreadable, `${fault}. Correct it, or empty the cell.`);
    }
    const order = kind === "date" ? this.dateOrder(column, trained.dateOrder) : undefined;
    for (const row of ambiguous) {
      const readings = this.#grammar(column, kind).read(column.at(row)) as Readings;
      const decimal = kind === "number" ? this.#decimal(column, row, trained.decimal) : undefined;
      if (!order && !decimal) throw cellError(this.table, column, row, ambiguity(kind, readings));
      values[row] = readings[order === "mdy" || decimal === "," ? 1 : 0];
    }
    const huge = values.findIndex((value) => Math.abs(value) > LARGEST);
    if (huge >= 0) throw cellError(this.table, column, huge, `is too large: the limit is ${LARGEST}.`);
    return values;
  }

  /** Undefined if the column has no dates such as 31/12/2024, or nothing tells their order. */
  dateOrder(column: Column, trained?: DateOrder): DateOrder | undefined {
    const { ambiguous, conventions } = this.survey(column, "date");
    const shown = only(Array.from(conventions, (convention) => DATE_ORDERS[convention]));
    if (conventions.size > 0) return shown ?? this.#notation.dateOrder;
    if (ambiguous.length === 0) return undefined;
    const elsewhere = () => only(Array.from(this.#conventionsOfTable("date"), (convention) => DATE_ORDERS[convention]));
    return this.#notation.dateOrder ?? elsewhere() ?? trained;
  }

  /** The mark that the table's numbers show, if they agree. */
  decimalOfTable(): Notation["decimal"] {
    return (
      this.#notation.decimal ??
      only(Array.from(this.#conventionsOfTable("number"), (convention) => DECIMALS[convention]))
    );
  }

  #grammar(column: Column, kind: Kind): Grammar {
    return kind === "date" && this.#dates.has(column) ? KNOWN_DATES : this.#grammars[kind];
  }

  /** The mark that a column shows, or else its table. */
  decimalOf(column: Column): Notation["decimal"] {
    const shown = only(Array.from(this.survey(column, "number").conventions, (convention) => DECIMALS[convention]));
    return this.#notation.decimal ?? shown ?? this.decimalOfTable();
  }

  #decimal(column: Column, row: number, trained: Notation["decimal"]): Notation["decimal"] {
    if (this.#notation.decimal) return this.#notation.decimal;
    const { conventions } = this.survey(column, "number");
    if (conventions.size > 0) return only(Array.from(conventions, (convention) => DECIMALS[convention]));
    // In JSON and between commas, 1.234 is the usual way to write a fraction. Another column can only cast doubt on it.
    const isUsual = (this.table.delimiter ?? ",") === "," && String(column.at(row)).includes(".");
    // A lone column has no commas between its cells to speak against the training data.
    const isLone = this.table.columns.length === 1 && this.table.delimiter !== undefined;
    if (isLone && trained) return trained;
    if (isUsual) return (this.decimalOfTable() ?? trained) === "," ? undefined : ".";
    // Semicolons go with decimal commas. A file that is unlike the training data in that may come from another country.
    const isForeign = this.table.delimiter === (trained === "," ? "," : ";");
    return this.decimalOfTable() ?? (isForeign ? undefined : trained);
  }

  #conventionsOfTable(kind: Kind): Set<Convention> {
    this.#elsewhere[kind] ??= new Set(
      this.table.columns.flatMap((column) => {
        const { unreadable, conventions } = this.survey(column, kind);
        return unreadable === 0 ? [...conventions] : [];
      }),
    );
    return this.#elsewhere[kind];
  }
}

function ambiguity(kind: Kind, readings: Readings): string {
  const [first, second] = readings.map((value) =>
    kind === "date" ? new Date(value).toISOString().slice(0, 10) : value,
  );
  const advice = kind === "date" ? `${option("dateOrder")} to "dmy" or "mdy"` : `${option("decimal")} to "." or ","`;
  return `could be ${first} or ${second}, and the other cells do not settle it. Set ${advice}.`;
}

/** The rows of a table that have a target. */
export interface Labelled {
  readonly reader: CellReader;
  readonly column: Column;
  readonly rows: Int32Array;
}
