import { isMissing } from "./cells/readings.js";
import { type Cell, nameKey } from "./table.js";

/** In how many rows a value must be to be stored as a category. */
const FEWEST_ROWS = { usually: 4, inSmallTable: 2, address: 20, amongIds: 10 };
const SMALL_TABLE = { rows: 40, values: 5 };
const SHARE_AMONG_IDS = 0.05;

const NUMBERED =
  "account|acct|card|case|client|customer|employee|invoice|member|order|patient|policy|record|row|serial|s|sl|sr|ticket|user";
const ID_NAME = new RegExp(
  `^id | (id|key)$|(^| )([gpu]|uu)?id$|^(key|row|rownames|index|idx|no|nr|order|serial|#|unnamed: 0)$|(^| )(${NUMBERED}) ?(id|no|nr|num|number|index|#)$`,
);
const PHONE_NAME = /(^| )(phone|telephone|tel|mobile|fax|ssn|account|card)( ?(no|nr|number))?$/;
const LEAST_PHONE_NUMBER = 1e6;

/** Whole numbers that all differ may as well be prices or years, so only a name can make them ids. */
export function isNamedAsId(name: string, least: number): boolean {
  const words = nameKey(name.replaceAll(/(?<=\p{Ll})(?=\p{Lu})|[.-]/gu, " "));
  return ID_NAME.test(words) || (PHONE_NAME.test(words) && least >= LEAST_PHONE_NUMBER);
}

export function isAddress(value: Cell): boolean {
  return typeof value === "string" && /\S@[^\s@.]+\.\w/.test(value);
}

export interface Recurrence {
  /** Whether each value recurs enough to be a category, and so to be stored in the run. */
  readonly recurs: readonly boolean[];
  /** Whether most rows have a value that does not. */
  readonly isMostlyRare: boolean;
}

/** `counts` are the values' rows. `isCategorical` is the user's word, and then two rows are enough. */
export function recurrenceOf(values: readonly Cell[], counts: Int32Array, isCategorical: boolean): Recurrence {
  const present = counts.map((count, code) => (isMissing(values[code]) ? 0 : count));
  const rowsWhere = (test: (code: number) => boolean): number =>
    present.reduce((total, count, code) => total + (test(code) ? count : 0), 0);
  const rows = rowsWhere(() => true);
  const isSmall = rows < SMALL_TABLE.rows && present.filter(Boolean).length <= SMALL_TABLE.values;
  const fewest = (value: Cell): number => {
    if (isCategorical) return FEWEST_ROWS.inSmallTable;
    return isAddress(value) ? FEWEST_ROWS.address : isSmall ? FEWEST_ROWS.inSmallTable : FEWEST_ROWS.usually;
  };
  const recurs = values.map((value, code) => present[code] === 0 || counts[code] >= fewest(value));
  const isMostlyRare = !isCategorical && 2 * rowsWhere((code) => recurs[code]) < rows;
  if (!isMostlyRare) return { recurs, isMostlyRare };
  // Some ids recur by chance. Only a value that stands far out among them, such as "guest", is a category.
  const standsOut = (code: number): boolean =>
    counts[code] >= Math.max(FEWEST_ROWS.amongIds, SHARE_AMONG_IDS * rows) && !isAddress(values[code]);
  return { recurs: values.map((_, code) => present[code] === 0 || standsOut(code)), isMostlyRare };
}
