import { isAbsent } from "./cells/readings.js";
import { type Cell, fold, tidy } from "./table.js";

export const UNKNOWN = -1;
const MOST_SPELLINGS_KEPT = 10_000;

function withoutEnding(text: string): string {
  return text.replace(/(?<=\p{L})\.$/u, "").replace(/^(\d+)[.,]0$/, "$1");
}

/** Stray spaces, a full stop, the ".0" that pandas adds and the case of a boolean make no other category. */
export function categoryOf(cell: Cell): string {
  const text = withoutEnding(tidy(String(cell)));
  return /^(true|false)$/i.test(text) ? text.toLowerCase() : text;
}

/** Also without case, and without the leading zeros that a spreadsheet drops. */
export function looseCategoryOf(cell: Cell): string {
  const text = withoutEnding(fold(String(cell)));
  return /^\d+$/.test(text) ? text.replace(/^0+(?=\d)/, "") : text;
}

/** Finds a cell's place among categories: the one that it spells, or else the only one that it loosely matches. */
export function finderOf(categories: readonly string[]): (cell: Cell) => number {
  const [exact, loose, found] = [new Map<string, number>(), new Map<string, number>(), new Map<Cell, number>()];
  for (const [id, category] of categories.entries()) {
    const key = looseCategoryOf(category);
    exact.set(category, id);
    loose.set(key, loose.has(key) ? UNKNOWN : id);
  }
  return (cell) => {
    const id =
      found.get(cell) ??
      exact.get(categoryOf(cell)) ??
      loose.get(looseCategoryOf(cell)) ??
      (isAbsent(cell) ? exact.get("") : undefined) ??
      UNKNOWN;
    if (found.size < MOST_SPELLINGS_KEPT) found.set(cell, id);
    return id;
  };
}
