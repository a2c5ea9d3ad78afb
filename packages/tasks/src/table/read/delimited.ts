import { Readable } from "node:stream";
import { finished } from "node:stream/promises";
import { setImmediate } from "node:timers/promises";
import { NodegradError } from "@nodegrad/tensor";
import { CsvError, parse } from "csv-parse";
import { counted, quoted } from "../../run/words.js";
import type { Table } from "../table.js";
import { findDialect } from "./dialect.js";
import { Grid } from "./grid.js";
import { isBlank } from "./header.js";
import { PackedTexts } from "./packed-texts.js";
import type { Request } from "./request.js";

const CHUNK_BYTES = 1 << 18;

const QUOTE_FAULTS = new Map([
  ["CSV_QUOTE_NOT_CLOSED", "a quote opens here and never closes"],
  [
    "CSV_NON_TRIMABLE_CHAR_AFTER_CLOSING_QUOTE",
    "a quote opens here, and the cell goes on after the next one. Put the whole cell in quotes, and double those inside it",
  ],
]);

/** With turns of the event loop between them, so that a server keeps answering and a signal is heard. */
async function* chunksOf(bytes: Buffer): AsyncIterable<Buffer> {
  for (let begin = 0; begin < bytes.length; begin += CHUNK_BYTES)
    yield await setImmediate(bytes.subarray(begin, begin + CHUNK_BYTES));
}

/** A row with a cell for each column is data, whatever it begins with. */
function isComment(cells: readonly string[], width: number): boolean {
  return cells[0].startsWith("#") && cells.length < width && cells.slice(1).every(isBlank);
}

function holdsRows(cell: string): boolean {
  return cell.includes("\t") && /[\r\n]/.test(cell);
}

/** CSV and its kin. */
export async function readDelimited(text: string, request: Request): Promise<Table> {
  const { path, signal, warn } = request;
  const { header, bytes, options, hasRowNames } = findDialect(text, request);
  const { delimiter } = options;
  const [comments, joined]: number[][] = [[], []];
  let [grid, row]: [Grid<string> | undefined, number] = [undefined, header.rowsAbove];

  const add = (cells: string[]): void => {
    row++;
    if (!grid) {
      grid = new Grid(path, hasRowNames ? ["", ...cells] : cells, header, request, () => new PackedTexts());
      return;
    }
    const width = grid.names.length;
    if (isComment(cells, width)) return void comments.push(row);
    if (delimiter === "\t" && cells.some(holdsRows)) joined.push(row);
    if (cells.length < width ? !cells.every(isBlank) : !cells.slice(width).every(isBlank))
      throw unevenRow(path, row, cells, grid.names, delimiter);
    // An empty line is a row only where a row has no delimiter.
    if (cells.length > 1 || width === 1) grid.add(row, cells);
  };

  const parser = parse(options);
  parser.on("data", (cells: string[]) => {
    try {
      signal?.throwIfAborted();
      if (!parser.destroyed) add(cells);
    } catch (error) {
      parser.destroy(error as Error);
    }
  });
  await finished(Readable.from(chunksOf(bytes)).pipe(parser)).catch((cause) => {
    if (!(cause instanceof CsvError)) throw cause;
    const name = grid?.names[Number(cause.index)];
    const place = `row ${header.rowsAbove + Number(cause.records) + 1}${name ? `, column ${quoted(name)}` : ""}`;
    const problem = QUOTE_FAULTS.get(cause.code) ?? cause.message;
    throw new NodegradError("BAD_FILE", path, `${place}: ${problem}.`, { cause });
  });
  if (!grid) throw new NodegradError("BAD_FILE", path, "is empty.");
  if (hasRowNames && bytes[0] !== 0x22)
    warn(`The rows of ${path} have one cell more than the header, so each one's first cell is taken as its name.`);
  if (comments.length > 0)
    warn(`Left out ${counted(comments.length, "comment")} in ${path}, such as row ${comments[0]}.`);
  if (joined.length > 0)
    warn(
      `Quotes hold tabs and line breaks in ${counted(joined.length, "row")} of ${path}, such as row ${joined[0]}. If those were rows of their own, put the text with the quote in quotes, and double those inside it.`,
    );
  return (grid as Grid<string>).table(delimiter);
}

function unevenRow(
  source: string,
  row: number,
  cells: readonly string[],
  names: readonly string[],
  delimiter: string,
): NodegradError {
  const sizes = `row ${row} has ${counted(cells.length, "cell")}, and the header names ${counted(names.length, "column")}`;
  const cause =
    cells.length < names.length
      ? `It begins with ${quoted(cells[0])} and ends before column ${quoted(names[cells.length])}. Complete it or remove it.`
      : `Put quotes around any cell that has ${quoted(delimiter)} in it, or name the column that holds ${quoted(cells.findLast((cell) => !isBlank(cell)) ?? "")}.`;
  return new NodegradError("BAD_FILE", source, `${sizes}. ${cause}`);
}
