import { duration, ProgressBar, type ProgressStream } from "@nodegrad/base/internal";
import type { EpochSummary, Evaluation } from "./summary.js";

/** A bar for each epoch, which leaves one line behind. */
export class Progress {
  readonly #bar: ProgressBar;
  readonly #epochs: number;

  constructor(stream: ProgressStream, epochs: number) {
    this.#bar = new ProgressBar(stream);
    this.#epochs = epochs;
  }

  /** `total` is the epoch's number of steps, if that is known. */
  update(soFar: EpochSummary, total: number | undefined): void {
    if (!this.#bar.isDue(soFar.seconds)) return;
    const share = total ? Math.min(soFar.steps / total, 1) : undefined;
    const position = `${(share && this.#bar.cells(share)) || "step"} ${soFar.steps}${total ? `/${total}` : ""}`;
    const left = share ? [`${duration(soFar.seconds / share - soFar.seconds)} left`] : [];
    this.#bar.show(this.#fields(soFar, [position, ...left]));
  }

  finishEpoch(summary: EpochSummary): void {
    this.#bar.finish(this.#fields(summary, [`${summary.seconds.toFixed(1)} s`]));
  }

  clear(): void {
    this.#bar.clear();
  }

  #fields(
    { epoch, samples, seconds, skipped, validation, ...training }: EpochSummary,
    timing: readonly string[],
  ): string[] {
    const figures = ({ loss, metrics }: Pick<Evaluation, "loss" | "metrics">, prefix: string): string[] =>
      Object.entries({ loss, ...metrics }).map(([name, value]) => `${prefix}${name} ${value.toPrecision(4)}`);
    const heading = `epoch ${String(epoch).padStart(String(this.#epochs).length)}/${this.#epochs}`;
    const extras = [
      ...(validation ? figures(validation, "validation ") : []),
      ...(skipped ? [`${skipped} skipped`] : []),
    ];
    return [heading, ...timing, ...figures(training, ""), ...extras, `${Math.round(samples / seconds)} samples/s`];
  }
}
