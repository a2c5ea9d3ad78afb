import { range } from "../run/batches.js";
import { isValue } from "./cells/grammars.js";
import { isMissing } from "./cells/readings.js";
import { readAmount } from "./cells/units.js";
import type { Column, Table } from "./table.js";

const TOTAL = /^\s*((grand\s+)?totals?|sum):?\s*$/i;
/** A spreadsheet adds up before it rounds for display. */
const ROUNDING = 0.01;

/** Under either decimal mark, since the column has not been read yet. */
function addsUp(column: Column, last: number): boolean {
  return [0, -1].some((convention) => {
    const valueAt = (row: number): number => [readAmount(column.at(row))].flat().at(convention) || 0;
    const total = valueAt(last);
    if (total === 0) return false;
    const terms = Float64Array.from(range(last), valueAt).filter(Boolean);
    return terms.length > 1 && Math.abs(terms.reduce((sum, term) => sum + term) / total - 1) <= ROUNDING;
  });
}

/** Total is also a company, and Sum a surname. The word must stand among numbers or dates, or beside sums alone. */
export function holdsTotals({ columns }: Table, label: Column, last: number): boolean {
  const above = label.at(range(last).findLast((row) => !isMissing(label.at(row))) ?? last);
  if (isValue(above)) return true;
  const others = columns.filter((column) => column !== label && !isMissing(column.at(last)));
  return others.every((column) => isValue(column.at(last))) && others.some((column) => addsUp(column, last));
}

/** Leaves out a last row that begins with "Total", where no other does, before it can make a column look mixed. */
export function withoutTotal(table: Table, warn: (message: string) => void, isTotal = holdsTotals): Table {
  const { source, columns, rowNumbers, delimiter } = table;
  const last = rowNumbers.length - 1;
  if (last < 2 || delimiter === undefined) return table;
  const label = columns.find((column) => String(column.at(last)).trim() !== "");
  if (!label || !TOTAL.test(String(label.at(last)))) return table;
  if (range(last).some((row) => TOTAL.test(String(label.at(row)))) || !isTotal(table, label, last)) return table;
  warn(`Row ${rowNumbers[last]} of ${source} is a total, and is left out.`);
  return { ...table, rowNumbers: rowNumbers.slice(0, -1) };
}
