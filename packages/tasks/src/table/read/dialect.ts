import { CsvError, type Options, parse } from "csv-parse/sync";
import { findHeader, type Header, isBetter, isBlank, ROWS_SEARCHED } from "./header.js";
import type { Request } from "./request.js";

/** How a file of delimited text is written. */
export interface Dialect {
  readonly header: Header;
  /** From the header on. */
  readonly bytes: Buffer;
  readonly options: Options & { readonly delimiter: string };
  /** Each row begins with its name, for which the header has no cell. */
  readonly hasRowNames: boolean;
}

const CSV_OPTIONS: Options = {
  record_delimiter: ["\r\n", "\n", "\r"],
  relax_column_count: true,
  relax_quotes: true,
  trim: true,
};
const BYTES_SEARCHED = 4_000_000;
const FEWEST_NAMED_ROWS = 3;
/** A cell between tabs that begins with a quote and does not end with its partner. */
const STRAY_QUOTE = /(?:^|\t) *"(?![^"\t\r\n]*(?:""[^"\t\r\n]*)*" *(?:\t|$))/m;
const QUOTED_FIRST_WORDS = /^ *"[^"\r\n]+" *[^\s"]/m;

/** With where each begins in the bytes. */
function firstRows(bytes: Buffer, options: Options): { rows: string[][]; offsets: number[] } {
  const [rows, offsets]: [string[][], number[]] = [[], [0]];
  const on_record: Options["on_record"] = (cells, info) => {
    rows.push(cells);
    offsets.push(info.bytes);
    return cells;
  };
  try {
    parse(bytes.subarray(0, BYTES_SEARCHED), { ...options, to: ROWS_SEARCHED, on_record });
  } catch (error) {
    // The rows before a fault are enough here. With the right delimiter, the full read names it.
    if (!(error instanceof CsvError)) throw error;
  }
  return { rows, offsets };
}

/** TSV by its standard has no quoting, and a spreadsheet's has. A stray quote among whole lines shows the former. */
function quotesNothing(text: string): boolean {
  const tabsIn = (line: string): number => line.split("\t").length - 1;
  const tabs = tabsIn(text.split(/[\r\n]/, 1)[0].trimEnd());
  if (text.startsWith('"') || !(tabs > 0 ? STRAY_QUOTE : QUOTED_FIRST_WORDS).test(text)) return false;
  const isWhole = (line: string): boolean => tabsIn(line) >= tabs && tabsIn(line.trimEnd()) <= tabs;
  return text.split(/[\r\n]/).every((line) => isWhole(line) || isBlank(line) || line.startsWith("#"));
}

/** As R writes them. An unquoted comma in each row makes it a cell longer too, so commas need more proof. */
function hasRowNames(bytes: Buffer, options: Dialect["options"]): boolean {
  const { rows, offsets } = firstRows(bytes, options);
  const [names = [], ...below] = rows.filter((cells) => !cells.every(isBlank));
  const whole = bytes.length > BYTES_SEARCHED ? below.slice(0, -1) : below;
  if (whole.some((cells) => cells.length !== names.length + 1)) return false;
  if (whole.every((cells) => isBlank(cells[names.length]))) return false;
  if (new Set(whole.map(([name]) => name)).size < whole.length) return false;
  if (offsets.slice(0, 2).every((offset) => bytes[offset] === 0x22)) return true;
  if (whole.length < FEWEST_NAMED_ROWS) return false;
  const counts = [0, 1].some((first) => whole.every(([name], row) => name === String(first + row)));
  return options.delimiter !== "," || (counts && !/(id|index|no|nr|number|row|#)\.?$/i.test(names[0]));
}

/** Finds the delimiter and the header together, since a title above it and decimal commas mislead either alone. */
export function findDialect(text: string, { path, expected }: Request): Dialect {
  const all = Buffer.from(text);
  const attempt = (delimiter: string) => {
    const { rows, offsets } = firstRows(all, { ...CSV_OPTIONS, delimiter });
    const header = findHeader(rows, expected);
    return { delimiter, header, bytes: all.subarray(offsets[header.rowsAbove]), rows };
  };
  let best = (/\.(tsv|tab)(\.gz)?$/i.test(path) ? ["\t", ",", ";", "|"] : [",", ";", "\t", "|"])
    .map(attempt)
    .reduce((best, next) => (isBetter(next.header, best.header) ? next : best));
  // Spaces, which are R's default, are also in titles and texts. They count only where nothing else finds a column.
  if (best.header.named === 0) {
    const spaced = attempt(" ");
    const widths = new Set(spaced.rows.slice(1).map((cells) => cells.length));
    if (spaced.header.named > 0 && spaced.header.rowsAbove === 0 && widths.size === 1 && !widths.has(1)) best = spaced;
  }
  const { delimiter, header, bytes } = best;
  const isPlain = delimiter === "\t" && quotesNothing(bytes.length === all.length ? text : bytes.toString());
  const options = { ...CSV_OPTIONS, delimiter, quote: isPlain ? null : '"' };
  return { header, bytes, options, hasRowNames: hasRowNames(bytes, options) };
}
