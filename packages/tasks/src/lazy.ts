// These and their dependencies load at their first call, so that importing the package stays quick.
import type { DownloadOptions } from "@nodegrad/models";
import type { Inspection } from "./inspect.js";
import type { Predictor, PredictorOptions } from "./predictor.js";

/**
 * Describes a model for one who would fine-tune it. It takes what a recipe's `from` takes, and shows downloads only with
 * `progress`.
 *
 * @example
 * const { inputs, cuts, untrainable } = await inspectModel("model.onnx");
 */
export async function inspectModel(from: string | URL, options: DownloadOptions = {}): Promise<Inspection> {
  return (await import("./inspect.js")).inspect(from, options);
}

/**
 * Opens a finished run, with the preprocessing that it was trained with.
 *
 * @example
 * const predictor = await loadPredictor("runs/churn");
 * const { label, probability } = await predictor.predict({ plan: "basic", seats: 3 });
 */
export async function loadPredictor(folder: string | URL, options: PredictorOptions = {}): Promise<Predictor> {
  return (await import("./predictor.js")).load(folder, options);
}
