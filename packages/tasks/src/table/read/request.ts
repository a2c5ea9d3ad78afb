import type { Notation } from "../notation.js";

export interface Listener {
  readonly signal?: AbortSignal;
  warn(message: string): void;
}

export interface ReadOptions extends Pick<Notation, "encoding" | "sheet"> {
  /** For prediction, which answers every row. */
  readonly keepsEmptyRows?: boolean;
}

/** What the reader of each format is asked for. */
export interface Request extends Listener, ReadOptions {
  readonly path: string;
  /** Names of columns, by which the header is told from a title. */
  readonly expected: readonly string[];
}
