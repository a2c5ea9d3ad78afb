import type { Value } from "../../ir/value.js";
import { mean, sum } from "../reductions/reduce.js";
import { countedMean } from "./counted-mean.js";

export type Reduction = "mean" | "sum" | "none";

/** The mean divides by `count` if there is one, and otherwise by the number of losses. */
export function reduceLosses(losses: Value, reduction: Reduction, count?: Value): Value {
  if (reduction === "none") return losses;
  if (reduction === "sum") return sum(losses);
  return count ? countedMean(sum(losses), count) : mean(losses);
}
