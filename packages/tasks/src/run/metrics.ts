import type { EpochSummary } from "@nodegrad/train";
import type { SplitMethod } from "./split.js";

/** What metrics.json holds beside the scores. */
export interface TrainingMetrics {
  readonly split: { readonly method: SplitMethod; readonly training: number; readonly validation: number };
  readonly bestEpoch: number;
  readonly history: readonly {
    readonly epoch: number;
    readonly loss: number;
    readonly validationLoss: number;
    readonly seconds: number;
  }[];
}

export function historyOf(epochs: readonly EpochSummary[]): Pick<TrainingMetrics, "bestEpoch" | "history"> {
  const history = epochs.map(({ epoch, loss, validation, seconds }) => ({
    epoch,
    loss,
    validationLoss: validation?.loss ?? Number.NaN,
    seconds,
  }));
  const score = ({ validationLoss }: (typeof history)[number]) =>
    Number.isNaN(validationLoss) ? Infinity : validationLoss;
  return { bestEpoch: history.reduce((best, next) => (score(next) < score(best) ? next : best)).epoch, history };
}
