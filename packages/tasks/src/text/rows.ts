import { NodegradError } from "@nodegrad/tensor";
import type { Context } from "../run/job.js";
import { whole } from "../run/words.js";
import { CellReader } from "../table/cells/reader.js";
import { readTable, type TableSource } from "../table/read/read.js";
import { rulesOf } from "../table/rules.js";
import { cellError, checkFlat, findColumn, type Table } from "../table/table.js";
import type { EncoderOptions } from "./options.js";

const MOST_ROWS = 1_000_000;
export const MOST_CHARACTERS = 1_000_000;
export const TOO_LONG = `is over ${whole(MOST_CHARACTERS)} characters long, the limit for a text.`;

/** The data and, if it was given, the validation data. They have both `columns`, which differ. */
export async function readParts(
  where: string,
  data: TableSource,
  columns: readonly [string, string],
  options: EncoderOptions,
  context: Context,
): Promise<CellReader[]> {
  const open = async (name: string, source: TableSource): Promise<CellReader> => {
    const table = await readTable(where, name, source, columns, context, options);
    if (table.rowNumbers.length === 0) throw new NodegradError("BAD_FILE", table.source, "has no rows.");
    if (table.rowNumbers.length > MOST_ROWS)
      throw new NodegradError("TOO_LARGE", table.source, `has over ${whole(MOST_ROWS)} rows, the limit for texts.`);
    if (findColumn(table, columns[0]) === findColumn(table, columns[1]))
      throw new NodegradError("INVALID_ARGUMENT", where, "the same column is named twice. Name two different ones.");
    return new CellReader(table, options, rulesOf(context).grammars);
  };
  const main = await open("the data", data);
  return options.validation === undefined ? [main] : [main, await open("the validation data", options.validation)];
}

export function textsOf(table: Table, name: string, rows: Int32Array): string[] {
  const column = findColumn(table, name);
  checkFlat(table, column);
  return Array.from(rows, (row) => {
    const text = String(column.at(row));
    if (text.length > MOST_CHARACTERS) throw cellError(table, column, row, TOO_LONG);
    return text;
  });
}
