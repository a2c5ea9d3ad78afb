import { type Content, html, type Section, table } from "../report/html.js";

/** How the report shows validation samples, each by its place among them. */
export interface SampleView {
  readonly headings: readonly string[];
  cells(place: number): readonly Content[] | Promise<readonly Content[]>;
}

const SHOWN = 20;

/** Keeps only the samples with the greatest badness, leaving out those at 0. Of equals, the earlier come first. */
export class WorstMistakes {
  readonly #worst: { readonly place: number; readonly badness: number; readonly verdict: readonly Content[] }[] = [];

  /** `verdict` fills the sample's first columns, and is called only if the sample is among the worst so far. */
  add(place: number, badness: number, verdict: () => readonly Content[]): void {
    if (!(badness > (this.#worst[SHOWN - 1]?.badness ?? 0))) return;
    const rank = this.#worst.findLastIndex((other) => other.badness >= badness) + 1;
    this.#worst.splice(rank, 0, { place, badness, verdict: verdict() });
    this.#worst.splice(SHOWN);
  }

  /** `headings` are those of the verdicts. */
  async section(note: string, headings: readonly string[], view: SampleView): Promise<Section> {
    const rows = await Promise.all(
      this.#worst.map(async ({ place, verdict }) => [...verdict, ...(await view.cells(place))]),
    );
    const heading = "Worst mistakes";
    if (rows.length === 0) return { heading, note: "There were none.", body: html`` };
    return { heading, note, body: table([...headings, ...view.headings], rows) };
  }
}
