// What callers get. A new goal adds its scores and its prediction to these unions.
import type { ClassificationMetrics, ClassPrediction } from "./goals/classification.js";
import type { RegressionMetrics, ValuePrediction } from "./goals/regression.js";
import type { EmbeddingPrediction, RetrievalMetrics } from "./goals/retrieval.js";
import type { TrainingMetrics } from "./run/metrics.js";

export type Scores = ClassificationMetrics | RegressionMetrics | RetrievalMetrics;

/** What metrics.json holds. The scores are those of the best epoch, on the validation samples. */
export type RunMetrics = Scores & TrainingMetrics;

export interface RunResult {
  readonly folder: string;
  readonly metrics: RunMetrics;
  readonly warnings: readonly string[];
}

export type Prediction = (ClassPrediction | ValuePrediction | EmbeddingPrediction) & {
  /** The image's path, from `predictFile`. */
  readonly file?: string;
};
