import { option } from "../../run/words.js";
import type { Notation } from "../notation.js";
import { type Column, cellError, type Table } from "../table.js";
import { readDate } from "./dates.js";
import { readNumber } from "./numbers.js";
import { type Convention, type Readings, type Survey, survey } from "./readings.js";

export type Kind = "number" | "date";
export type DateOrder = NonNullable<Notation["dateOrder"]>;

const READERS = { number: readNumber, date: readDate };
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
  readonly #surveys = { number: new Map<Column, Survey>(), date: new Map<Column, Survey>() };
  readonly #elsewhere: Partial<Record<Kind, Set<Convention>>> = {};

  constructor(table: Table, notation: Notation) {
    this.table = table;
    this.#notation = notation;
  }

  survey(column: Column, kind: Kind): Survey {
    const found = this.#surveys[kind].get(column) ?? survey(column, this.table.rowNumbers.length, READERS[kind]);
    this.#surveys[kind].set(column, found);
    return found;
  }

  /** Every row's value, with NaN where it is missing. `trained` serves where this table does not show its own notation. */
  values(column: Column, kind: Kind, trained: Notation = {}): Float64Array {
    const { values, firstUnreadable, ambiguous } = this.survey(column, kind);
    if (firstUnreadable !== undefined) {
      const example = kind === "date" ? ", such as 2024-12-31" : "";
      throw cellError(
        this.table,
        column,
        firstUnreadable,
        `is not a ${kind}${example}. Correct it, or empty the cell.`,
      );
    }
    const order = kind === "date" ? this.dateOrder(column, trained.dateOrder) : undefined;
    for (const row of ambiguous) {
      const readings = READERS[kind](column.at(row)) as Readings;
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
