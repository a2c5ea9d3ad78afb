import { quotedList } from "../../run/words.js";
import { isValue } from "../cells/grammars.js";
import { isMissing } from "../cells/readings.js";
import type { Table } from "../table.js";
import { isBlank, ROWS_SEARCHED } from "./header.js";

const LONGEST = 30;
/** What is surely no word in a number's place: a short symbol, brackets, a sign, or a unit's English name. */
const SURELY_A_UNIT = new RegExp(
  `^(\\p{L}{1,3}|mmHg|kcal|[[(].*|.*[\\p{Sc}%°/²³].*|(${Intl.supportedValuesOf("unit").join("|")})s?)$`,
  "u",
);

/** A first row that has no value of its own, and words only where the rows below have values, names their units. */
export function withoutUnitsRow(table: Table, warn: (message: string) => void): Table {
  const { source, columns, rowNumbers } = table;
  const first = rowNumbers.findIndex((_, row) => columns.some((column) => !isBlank(column.at(row))));
  if (first < 0 || columns.some((column) => isValue(column.at(first)))) return table;
  const sample = rowNumbers.slice(first + 1, first + ROWS_SEARCHED);
  const [units, others]: [Map<number, string>, string[]] = [new Map(), []];
  // A dash says that there is no unit. Were it a missing value, the row's blank cells would have one too.
  const hasBlanks = columns.some((column) => isBlank(column.at(first)));
  for (const [index, column] of columns.entries()) {
    const word = String(column.at(first));
    if (isMissing(word) && !(word === "-" && hasBlanks)) continue;
    const below = sample.map((_, place) => column.at(first + 1 + place)).filter((cell) => !isMissing(cell));
    if (word.length > LONGEST || below.includes(word)) return table;
    if (below.length > 0 && below.every(isValue)) units.set(index, word);
    else if (word !== "-") others.push(word);
  }
  // One word among numbers may as well be a mistake in a row of data.
  const words = [...units.values(), ...others];
  if (units.size === 0 || (units.size === 1 && !words.every((word) => SURELY_A_UNIT.test(word)))) return table;
  warn(`Row ${rowNumbers[first]} of ${source} holds units, and is left out: ${quotedList(words, 6)}.`);
  return {
    ...table,
    rowNumbers: rowNumbers.toSpliced(first, 1),
    columns: columns.map((column, index) => ({
      ...column,
      at: (row) => column.at(row < first ? row : row + 1),
      unit: units
        .get(index)
        ?.replace(/^[[(](.*)[\])]$/, "$1")
        .replace(/^-$/, ""),
    })),
  };
}
