import type { Cell } from "../table.js";
import { CURRENCIES, isCurrency } from "./currencies.js";
import { readNumber } from "./numbers.js";
import type { Readings } from "./readings.js";

const LONGEST = 64;
const SPELLINGS = new Map(
  Object.entries({ USD: "$ us$ usd dollar", EUR: "€ eur euro", GBP: "£ gbp", INR: "₹ inr" }).flatMap(
    ([code, spellings]) => spellings.split(" ").map((spelling) => [spelling, code]),
  ),
);
const CURRENCY_FIRST =
  /^([(+-]?)([A-Z]{3}(?=\s|\d+[.,]\d)|[A-Z]{1,2}\p{Sc}|[Kk]r|Rs|Rp)(?:(?<=[rsp])\.)?\s*([(+-]?[\d.,].*)$/u;
const UNIT_LAST = /^([^\p{L}:]*[\d)])\s*((?:(?:sq|cu|fl|deg)\.? |° )?[\p{L}°][\p{L}°/·²³]{0,11}[23]?)\.?$/u;
/** No fraction is written as 01.2024. */
const MONTH = /^0[1-9]\.(19|20)\d\d$/;
/** These change what the number means: a magnitude, an ordinal, or half of the day. */
const NO_UNIT = /^([kKMB]|[bm]n|MM|(thousand|million|billion|lakh|crore)s?|st|nd|rd|th|[ap]m|[AP]M)$/;

/** One spelling for a unit, whatever its plural and its case, but for milli and mega. A currency's is its code. */
export function unitNamed(written: string): string {
  if (CURRENCIES.has(written)) return written;
  const lower =
    (/^M\p{L}{1,2}$/u.test(written) ? "M" : written.slice(0, 1).toLowerCase()) + written.slice(1).toLowerCase();
  const singular = lower.replace(/(?<=\p{L}{2})s$/u, "");
  return SPELLINGS.get(singular) ?? singular;
}

/** Most cells are, and this is far quicker than a regular expression. */
function isBare(cell: string): boolean {
  for (let place = 0; place < cell.length; place++) {
    const code = cell.charCodeAt(place);
    if (code < 0x2c || code > 0x3a) return false;
  }
  return true;
}

/** Undefined unless a unit or a currency's code stands beside a number. */
function split(cell: Cell): [amount: string, unit: string] | undefined {
  if (typeof cell === "number" || cell.length > LONGEST || isBare(cell)) return undefined;
  const first = CURRENCY_FIRST.exec(cell.trim());
  if (first && isCurrency(first[2])) return [first[1] + first[3], first[2]];
  const last = UNIT_LAST.exec(cell.trim());
  // 300 K is a temperature, and 300K is 300,000.
  const isUnit = last && (cell.trimEnd().endsWith(" K") || !(NO_UNIT.test(last[2]) || /^e\d$/i.test(last[2])));
  return isUnit ? [last[1], last[2]] : undefined;
}

/** A number, which may have a unit: `65 kg`, `1230.61 EUR` or `CHF 12`. */
export function readAmount(cell: Cell): number | Readings {
  if (typeof cell === "string" && MONTH.test(cell)) return Number.NaN;
  return readNumber(split(cell)?.[0] ?? cell);
}

/** For a cell that `readAmount` reads. Empty for a bare number. */
export function unitOf(cell: Cell): string {
  if (typeof cell === "number" || isBare(cell)) return "";
  const written = split(cell)?.[1] ?? /\p{Sc}/u.exec(cell)?.[0];
  return written ? unitNamed(written) : "";
}
