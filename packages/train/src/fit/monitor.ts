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

/** Throws if the monitored metric is not among an epoch's. */
export function checkMonitor(summary: EpochSummary, options: Monitoring): void {
  scoresOf([summary], options);
}

/** From 1. Of equal ones, the first. */
export function bestEpochOf(history: readonly EpochSummary[], options: Monitoring): number {
  return scoresOf(history, options).reduce((best, score, at, all) => (score < all[best] ? at : best), 0) + 1;
}

export function hasStalled(history: readonly EpochSummary[], options: Monitoring): boolean {
  if (options.earlyStopping === undefined) return false;
  const { patience, minDelta = 0 } = options.earlyStopping;
  let [best, waited] = [Number.POSITIVE_INFINITY, 0];
  for (const score of scoresOf(history, options))
    [best, waited] = score < best - minDelta ? [score, 0] : [best, waited + 1];
  return waited >= patience;
}
