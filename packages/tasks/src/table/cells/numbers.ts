import type { Cell } from "../table.js";
import type { Readings } from "./readings.js";

const INTEGER = /^-?\d+$/;
const UNGROUPED = /^-?(?:0\.\d+|\d+\.(?:\d\d?|\d{4,}))$/;
/** In thousands, or in lakhs and crores. */
const WITH_POINT = /^(?=\.?\d)(?:[1-9]\d{0,2}(?:,\d{3})+|[1-9]\d?(?:,\d\d)+,\d{3}|\d*)(?:\.\d*)?(?:e[+-]?\d+)?$/i;
const SPACED = /^\d{1,3}(?:[\s'’]\d{3})+(?!\d)/;
const DECORATED = /^([+-]?)\s?(?:\p{Sc}\s*)?([+-]?)([\d.,][\d.,\s'’e+-]*?)\s?(\p{Sc}|%)?$/iu;
const FULL_WIDTH = /[！-～]/g;
const LONGEST = 400;

function withPoint(digits: string): number {
  return WITH_POINT.test(digits) ? Number(digits.replaceAll(",", "")) : Number.NaN;
}

/** With a decimal point, and with a decimal comma. A currency sign is dropped, 5% is 0.05, and (5) is -5. */
export function readNumber(cell: Cell): number | Readings {
  if (typeof cell === "number" || INTEGER.test(cell)) return Number(cell);
  if (UNGROUPED.test(cell)) return [Number(cell), Number.NaN];
  if (cell.length > LONGEST) return Number.NaN;
  const narrow = cell.replaceAll(FULL_WIDTH, (character) => character.normalize("NFKC"));
  const match = DECORATED.exec(
    narrow
      .trim()
      .replaceAll("−", "-")
      .replace(/^(\p{Sc}\s*)?\((.+)\)$/u, "-$2"),
  );
  if (!match || (match[1] && match[2])) return Number.NaN;
  const digits = match[3].replace(SPACED, (groups) => groups.replaceAll(/\D/g, ""));
  const swapped = digits.replaceAll(/[.,]/g, (mark) => (mark === "." ? "," : "."));
  const divisor = (match[1] + match[2] === "-" ? -1 : 1) * (match[4] === "%" ? 100 : 1);
  return [withPoint(digits) / divisor, withPoint(swapped) / divisor];
}
