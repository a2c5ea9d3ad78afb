import { invalidArgument } from "@nodegrad/base/internal";

/** Needed only where a table's own cells do not settle it. */
export interface Notation {
  /** The decimal mark in numbers such as 1,234 and 1.234. */
  readonly decimal?: "." | ",";
  /** Whether 01/02/2024 has the day or the month first. */
  readonly dateOrder?: "dmy" | "mdy";
}

export const NOTATION_OPTIONS = ["decimal", "dateOrder"] as const;

export function checkNotation(where: string, { decimal = ".", dateOrder = "dmy" }: Notation): void {
  if (decimal !== "." && decimal !== ",") throw invalidArgument(where, "decimal", '"." or ","', decimal);
  if (dateOrder !== "dmy" && dateOrder !== "mdy")
    throw invalidArgument(where, "dateOrder", '"dmy" or "mdy"', dateOrder);
}
