import { NodegradError } from "@nodegrad/tensor";
import { unzipSync, zipSync } from "fflate";
import readSheets from "read-excel-file/node";
import { counted, option, quoted, quotedList } from "../../run/words.js";
import { DAY, writeDate, writeTime } from "../cells/dates.js";
import { type Cell, checkSize, nameKey, type Table } from "../table.js";
import { checkBytes } from "./file.js";
import { Grid } from "./grid.js";
import { findHeader, isBlank, ROWS_SEARCHED } from "./header.js";
import type { Request } from "./request.js";

interface Sheet {
  readonly name: string;
  readonly rows: readonly Cell[][];
}

/** Day 0 of Excel's serial numbers, on which a time without a date falls. */
const EPOCH = Date.UTC(1899, 11, 30);
const SHEET_PART = /worksheets\/[^/]+\.xml$/;
/** The address of a cell that is not empty. */
const FILLED_CELL = /[<:]c (?:[^<>:]*? )?r="([A-Z]+)(\d+)"[^<>:/]*>/g;
/** Programs that write a formula without calculating it leave out its value. An empty text has t="str". */
const FORMULA_WITHOUT_VALUE = /<c r="(\w+)"(?![^<>]*t="str")[^<>]*><f[^<>]*>[^<]*<\/f>(?:<v ?\/>|<v><\/v>)?<\/c>/;

/** The parts that hold cells, unpacked here because the library would take any size, and pad a sheet to its last cell. */
function checkedParts(bytes: Buffer, { path, warn }: Request): Record<string, Uint8Array> {
  let size = 0;
  const parts = unzipSync(bytes, {
    filter: ({ name, originalSize }) => {
      if (!/^xl\/.*\.(xml|rels)$/.test(name) || /pivotCache|calcChain/.test(name)) return false;
      size += originalSize;
      checkBytes(path, size);
      return true;
    },
  });
  if (!parts["xl/workbook.xml"]) {
    const problem =
      "is a zip archive and no .xlsx workbook. Unpack it or, if it is .ods, .xlsb or .numbers, save it as .xlsx.";
    throw new NodegradError("BAD_FILE", path, problem);
  }
  for (const [name, part] of Object.entries(parts)) {
    if (!SHEET_PART.test(name)) continue;
    const xml = new TextDecoder().decode(part);
    let [rows, columns] = [0, 0];
    for (const [, letters, row] of xml.matchAll(FILLED_CELL)) {
      const column = Array.from(letters).reduce((total, letter) => 26 * total + letter.charCodeAt(0) - 64, 0);
      [rows, columns] = [Math.max(rows, Number(row)), Math.max(columns, column)];
    }
    checkSize(path, rows, columns);
    // The library would read a date that is stored as ISO text in this machine's time zone.
    if (xml.includes(' t="d"')) parts[name] = Buffer.from(xml.replaceAll(/ t="d"(?=[^<>]{0,40}><v>)/g, ' t="str"'));
    const formula = FORMULA_WITHOUT_VALUE.exec(xml);
    if (formula)
      warn(
        `Formulas in ${path}, such as in ${formula[1]}, were never calculated, and count as empty cells. Open and save it in a spreadsheet program.`,
      );
  }
  return parts;
}

/** Dates become text, as in CSV. A column whose dates all lie at Excel's beginning holds times or durations. */
function cellsOf(rows: readonly (readonly unknown[])[]): Cell[][] {
  const holdsDates = (rows[0] ?? []).map((_, column) =>
    rows.some((row) => row[column] instanceof Date && row[column].getTime() >= EPOCH + 366 * DAY),
  );
  const cellOf = (value: unknown, column: number): Cell => {
    if (typeof value === "boolean") return value ? "TRUE" : "FALSE";
    if (!(value instanceof Date)) return typeof value === "number" ? value : String(value ?? "");
    // The library rounds a day's fraction down, which makes 15:35:59.999 of 15:36.
    const time = value.getTime() + Number((value.getTime() + 1) % 1000 === 0);
    if (!holdsDates[column]) return writeTime(time - EPOCH);
    return time === EPOCH ? "" : writeDate(time);
  };
  const margin = rows[0]?.findIndex((_, column) => rows.some((row) => row[column] !== null));
  return rows.map((row) => row.map(cellOf).slice(margin));
}

async function sheetsOf(bytes: Buffer, request: Request): Promise<Sheet[]> {
  try {
    const sheets = await readSheets(zipSync(checkedParts(bytes, request), { level: 0 }));
    return sheets.map(({ sheet, data }) => ({ name: sheet, rows: cellsOf(data) }));
  } catch (cause) {
    if (cause instanceof NodegradError) throw cause;
    throw new NodegradError("BAD_FILE", request.path, `is a damaged workbook: ${(cause as Error).message}.`, { cause });
  }
}

/** The one that is named, the only one with cells, or the one with the most expected columns. */
function chooseSheet(sheets: readonly Sheet[], { path, sheet: wanted, expected, warn }: Request): Sheet {
  const namesOf = (some: readonly Sheet[]): string => quotedList(some.map(({ name }) => name));
  if (wanted !== undefined) {
    const named =
      sheets.find(({ name }) => name === wanted) ?? sheets.find(({ name }) => nameKey(name) === nameKey(wanted));
    if (named) return named;
    throw new NodegradError(
      "BAD_FILE",
      path,
      `there is no sheet ${quoted(wanted)}. The sheets are ${namesOf(sheets)}.`,
    );
  }
  const filled = sheets.filter(({ rows }) => rows.length > 0);
  if (filled.length === 0) throw new NodegradError("BAD_FILE", path, "is empty.");
  if (filled.length === 1) return filled[0];
  // A sheet that describes the columns also holds their names, but not in its header.
  const counts = filled.map(({ rows }) => {
    const { named, isBelowRows } = findHeader(rows.slice(0, ROWS_SEARCHED), expected);
    return isBelowRows ? 0 : named;
  });
  const most = Math.max(1, ...counts);
  const fitting = filled.filter((_, index) => counts[index] === most);
  if (fitting.length !== 1) {
    const problem = `has the sheets ${namesOf(filled)}. Set ${option("sheet")} to the one with the table.`;
    throw new NodegradError("BAD_FILE", path, problem);
  }
  warn(`Of ${counted(filled.length, "sheet")} in ${path}, only ${namesOf(fitting)} has the columns, and is read.`);
  return fitting[0];
}

/** One sheet of an .xlsx workbook. A formula gives the value that was saved with it, and an error is an empty cell. */
export async function readWorkbook(bytes: Buffer, request: Request): Promise<Table> {
  const sheets = await sheetsOf(bytes, request);
  const { name, rows } = chooseSheet(sheets, request);
  const source = sheets.length > 1 ? `${request.path}, sheet ${quoted(name)}` : request.path;
  if (rows.length === 0) throw new NodegradError("BAD_FILE", source, "is empty.");
  const header = findHeader(rows.slice(0, ROWS_SEARCHED), request.expected);
  const grid = new Grid(source, rows[header.rowsAbove], header, request, (): Cell[] => []);
  let firstBeside: number | undefined;
  for (let row = header.rowsAbove + 1; row < rows.length; row++) {
    grid.add(row + 1, rows[row].slice(0, grid.names.length));
    if (!rows[row].slice(grid.names.length).every(isBlank)) firstBeside ??= row + 1;
  }
  if (firstBeside !== undefined)
    request.warn(`Left out the cells of ${source} that are right of the header's last name, as in row ${firstBeside}.`);
  return grid.table(",");
}
