import { invalidArgument } from "@nodegrad/base/internal";
import type { EpochSummary } from "../summary.js";
import type { FitOptions } from "./options.js";

type Monitoring = Pick<FitOptions, "monitor" | "earlyStopping">;

/** For each epoch, a score that is lower when better. NaN is the worst. */
function scoresOf(history: readonly EpochSummary[], { monitor }: Monitoring): number[] {
  const { metric = "loss", best = "lowest" } = monitor ?? {};
  return history.map((summary) => {
    const { loss, metrics } = summary.validation ?? summary;
    const values = new Map(Object.entries({ loss, ...metrics }));
    const value = values.get(metric) ?? (summary.samples === 0 ? Number.NaN : undefined);
    if (value === undefined)
      throw invalidArgument("fit", "monitor.metric", `one of ${[...values.keys()].join(", ")}`, metric);
    return Number.isNaN(value) ? Number.POSITIVE_INFINITY : best === "lowest" ? value : -value;
  });
}

export function isLastTheBest(history: readonly EpochSummary[], options: Monitoring): boolean {
  const scores = scoresOf(history, options);
  return scores.slice(0, -1).every((score) => scores[scores.length - 1] < score);
}

export function hasStalled(history: readonly EpochSummary[], options: Monitoring): boolean {
  if (options.earlyStopping === undefined) return false;
  const { patience, minDelta = 0 } = options.earlyStopping;
  let [best, waited] = [Number.POSITIVE_INFINITY, 0];
  for (const score of scoresOf(history, options))
    [best, waited] = score < best - minDelta ? [score, 0] : [best, waited + 1];
  return waited >= patience;
}
