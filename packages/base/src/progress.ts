export interface ProgressStream {
  readonly isTTY?: boolean;
  readonly columns?: number;
  write(text: string): unknown;
}

const BAR_CELLS = 20;
const REDRAW_SECONDS = 0.1;
/** Off a terminal, long work still shows that it is alive. */
const LOG_SECONDS = 10;
const ERASE_LINE = "\r\x1b[2K";

export function duration(seconds: number): string {
  if (seconds < 100) return `${Math.ceil(seconds)} s`;
  return seconds < 6000 ? `${Math.round(seconds / 60)} min` : `${(seconds / 3600).toFixed(1)} h`;
}

/** On a terminal, a line of fields that is redrawn in place. Anywhere else, plain lines. */
export class ProgressBar {
  readonly #stream: ProgressStream;
  #shownAt = 0;

  constructor(stream: ProgressStream) {
    this.#stream = stream;
  }

  /** Whether it is time to show the line again, so many seconds into the work. If so, the wait begins anew. */
  isDue(seconds: number): boolean {
    if (seconds - this.#shownAt < (this.#stream.isTTY ? REDRAW_SECONDS : LOG_SECONDS)) return false;
    this.#shownAt = seconds;
    return true;
  }

  /** The bar for a share from 0 to 1. A log gets none. */
  cells(share: number): string | undefined {
    const filled = Math.round(Math.min(share, 1) * BAR_CELLS);
    return this.#stream.isTTY ? "█".repeat(filled) + "░".repeat(BAR_CELLS - filled) : undefined;
  }

  show(fields: readonly string[]): void {
    const [line, columns] = [fields.join("  "), this.#stream.columns || 80];
    // A line that wraps could not be erased, so its last fields are dropped.
    const fitted = line.length < columns ? line : line.slice(0, Math.max(line.lastIndexOf("  ", columns - 1), 0));
    this.#stream.write(this.#stream.isTTY ? ERASE_LINE + fitted : `${line}\n`);
  }

  /** Leaves a line behind. The seconds then count from 0 again. */
  finish(fields: readonly string[]): void {
    this.clear();
    this.#shownAt = 0;
    this.#stream.write(`${fields.join("  ")}\n`);
  }

  clear(): void {
    if (this.#stream.isTTY) this.#stream.write(ERASE_LINE);
  }
}
