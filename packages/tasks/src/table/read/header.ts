import { type Cell, nameKey } from "../table.js";

export type Row = readonly Cell[];

export interface Header {
  readonly rowsAbove: number;
  /** How many of the expected columns it names. */
  readonly named: number;
  /** A row above it has its shape, so it may be a row of data that holds a column's name. */
  readonly isBelowRows: boolean;
  /** The weightiest first. */
  readonly merits: readonly number[];
}

export const ROWS_SEARCHED = 100;
const NO_HEADER: Header = { rowsAbove: 0, named: 0, isBelowRows: false, merits: [-1] };

export function isBlank(cell: Cell): boolean {
  return typeof cell === "string" && cell.trim() === "";
}

export function isBetter(a: Pick<Header, "merits">, b: Pick<Header, "merits">): boolean {
  return (a.merits.map((value, index) => value - b.merits[index]).find((difference) => difference !== 0) ?? 0) > 0;
}

/** The likeliest header among a file's first rows. */
export function findHeader(rows: readonly Row[], expected: readonly string[]): Header {
  const wanted = new Set(expected.map(nameKey));
  const filled = rows.map((cells) => cells.filter((cell) => !isBlank(cell)).length);
  const widths = rows.flatMap((cells, index) => (filled[index] > 0 ? [cells.length] : []));
  let best = NO_HEADER;
  for (const [index, cells] of rows.entries()) {
    if (filled[index] === 0) continue;
    const named = new Set(cells.map((cell) => nameKey(String(cell))).filter((name) => wanted.has(name))).size;
    const alike = widths.filter((width) => width === cells.length).length;
    // A title fills few cells. A table may have just one column if no more are asked for.
    const isFull = filled[index] > Math.max(...filled) / 2 && (filled[index] > 1 || named > 0);
    // Under a wrong delimiter every row is one cell, and a title that is a column's name would head them all.
    const splitsMost = cells.length > 1 && alike > widths.length / 2;
    const merits = [named, Number(isFull), Number(splitsMost), alike, named > 0 ? 0 : cells.length];
    if (!isBetter({ merits }, best)) continue;
    const isBelowRows = rows
      .slice(0, index)
      .some((above, place) => above.length === cells.length && filled[place] >= filled[index]);
    best = { rowsAbove: index, named, isBelowRows, merits };
  }
  return best;
}
