import type { Cell, Column } from "../table.js";
import { isCurrency } from "./currencies.js";

/**
 * What a text means under each of two conventions: a decimal point or comma, and the day or the month first. NaN where
 * that convention cannot read it.
 */
export type Readings = readonly [number, number];
export type Convention = 0 | 1;

const ABSENT = /^(|na|#?n\/a|n\.a\.|nan|nat|<na>|null|\\n)$/i;
/** A spreadsheet's error in any language: #DIV/0!, #NAME?, #WERT!, #¡REF!, #NV, Err:502, or a cell too narrow to show. */
const FORMULA_ERROR = /^(#[¡¿]?[\p{Lu}/0]{3,12}[!?]|#(NV|N\/[BD]|GETTING_DATA|#{3,})|Err:\d{3})$/u;
const PLACEHOLDERS = [
  /none|nil|missing|unknown|undefined|n[./][ad]\.?|\((blank|null|empty|none)\)|#(div\/0|error|n\/a n\/a)|\?|\.{1,3}|…/,
  // An accountant's dash, alone or with its currency or unit.
  /\(?(\p{L}{0,2}\p{Sc}|\p{L}{3}\s)?\s*\(?[-–—]{1,3}\)?(\s*\p{Sc}|\s+\p{L}{1,3})?/u,
  // The empty dates of MySQL, SAP and Excel.
  /(0000[-/.]00[-/.]00|00[-/.]00[-/.]0000|(0?0[/.]0?1|0?1\/0?0)[/.]1900|1900-01-00)([ t][0:.z]+)?/,
  // What a division by zero or an overflow leaves.
  /[+-]?(inf(inity)?|∞|nan|1\.#(inf|ind|qnan)|1[.,]797\d*e\+?308)/,
];
const PLACEHOLDER = new RegExp(`^(${PLACEHOLDERS.map(({ source }) => source).join("|")})$`, "iu");
const LONGEST_PLACEHOLDER = 40;
/** The greatest float64, which GIS and C# write for no data. */
const NO_DATA = 1.797e308;

/** Empty, or what programs write for that. */
export function isAbsent(cell: Cell): boolean {
  return typeof cell === "string" && (ABSENT.test(cell.trim()) || FORMULA_ERROR.test(cell.trim()));
}

/** Among numbers or dates, words such as "none" mean missing too. Among labels they are labels. */
export function isMissing(cell: Cell): boolean {
  if (typeof cell === "number") return Math.abs(cell) >= NO_DATA;
  const text = cell.trim();
  return isAbsent(text) || (text.length <= LONGEST_PLACEHOLDER && PLACEHOLDER.test(text));
}

/** How cells of one kind are written. */
export interface Grammar {
  /** NaN if the cell is of another kind. */
  read(cell: Cell): number | Readings;
  /** For a cell that was read. Empty if it has none. */
  unitOf(cell: Cell): string;
  isMissing(cell: Cell): boolean;
}

/** One pass over a column, as numbers or as dates. */
export interface Survey {
  /** NaN where a cell is missing, unreadable or ambiguous. */
  readonly values: Float64Array;
  readonly readable: number;
  readonly unreadable: number;
  readonly firstUnreadable: number | undefined;
  /** The rows that have two meanings. */
  readonly ambiguous: readonly number[];
  /** Those that some cell can only be read in. */
  readonly conventions: ReadonlySet<Convention>;
  /** The commonest, which may be empty. A cell in another unit is unreadable. */
  readonly unit: string;
}

export function isRead(value: number | Readings): boolean {
  return typeof value === "number" ? !Number.isNaN(value) : !(Number.isNaN(value[0]) && Number.isNaN(value[1]));
}

export function survey(column: Column, rows: number, grammar: Grammar): Survey {
  const units = new Map<string, number>();
  let bare = 0;
  const values = new Float64Array(rows).fill(Number.NaN);
  const [ambiguous, conventions]: [number[], Set<Convention>] = [[], new Set()];
  let [missing, unreadable, firstUnreadable]: [number, number, number | undefined] = [0, 0, undefined];
  for (let row = 0; row < rows; row++) {
    const cell = column.at(row);
    let value = grammar.read(cell);
    const unit = isRead(value) ? grammar.unitOf(cell) : undefined;
    if (unit) units.set(unit, (units.get(unit) ?? 0) + 1);
    else if (unit === "") bare++;
    if (typeof value !== "number") {
      const [first, second] = value;
      if (Number.isNaN(first) !== Number.isNaN(second)) conventions.add(Number.isNaN(first) ? 1 : 0);
      else if (!Object.is(first, second)) {
        ambiguous.push(row);
        continue;
      }
      value = Number.isNaN(first) ? second : first;
    }
    if (Math.abs(value) < NO_DATA) values[row] = value;
    else if (grammar.isMissing(cell)) missing++;
    else [unreadable, firstUnreadable] = [unreadable + 1, firstUnreadable ?? row];
  }
  // A currency is often written in some rows only.
  if (bare > 0 && ![...units.keys()].every(isCurrency)) units.set("", bare);
  const [unit] = [...units].reduce((most, next) => (next[1] > most[1] ? next : most), ["", 0]);
  if (units.size <= 1)
    return { values, readable: rows - missing - unreadable, unreadable, firstUnreadable, ambiguous, conventions, unit };
  const fitting = isCurrency(unit) ? [unit, ""] : [unit];
  const read = (cell: Cell) => (fitting.includes(grammar.unitOf(cell)) ? grammar.read(cell) : Number.NaN);
  return survey(column, rows, { ...grammar, read });
}
