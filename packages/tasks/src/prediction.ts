// What a recipe's predictor takes and gives.
import { invalidArgument } from "@nodegrad/base/internal";
import type { Prediction } from "./results.js";
import type { Notation } from "./table/notation.js";

export interface PredictOptions extends Notation {
  /** For a model of texts, the column that holds them. Default: the one that it was trained on. */
  readonly column?: string;
  /** For embeddings, which of the encoder's prompts the texts get. Default: that of their column. */
  readonly role?: "query" | "document";
  /** Hears of what did not stop the prediction, such as a category that training never saw. Default: a process warning. */
  readonly onWarning?: (message: string) => void;
}

/** What each recipe makes of its run folder. */
export interface OpenedRun {
  readonly labels: readonly string[] | undefined;
  predict(inputs: readonly unknown[], options: PredictOptions): Promise<Prediction[]>;
  predictFile(path: string, options: PredictOptions): Promise<FilePredictions>;
}

/** They are computed as they are read, so read only one of the two, once. */
export interface FilePredictions {
  readonly predictions: AsyncIterable<Prediction>;
  /** The inputs beside their predictions, in pieces. */
  csv(): AsyncIterable<string>;
}

const MOST_REMEMBERED = 1000;
const emitted = new Set<string>();

/** A server that gets the same request again does not log it again. */
function emitOnce(message: string): void {
  if (emitted.has(message)) return;
  if (emitted.size === MOST_REMEMBERED) emitted.clear();
  emitted.add(message);
  process.emitWarning(message, "NodegradWarning");
}

export function warnerOf({ onWarning = emitOnce }: PredictOptions): (message: string) => void {
  if (typeof onWarning !== "function") throw invalidArgument("predict", "onWarning", "a function", onWarning);
  return onWarning;
}
