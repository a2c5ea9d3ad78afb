// These and their dependencies load at their first call, so that importing the package stays quick.
import type { DownloadOptions } from "@nodegrad/models";
import type { Inspection } from "./inspect.js";
import type { ExportOptions } from "./language/export.js";
import type { GeneratorOptions, TextGenerator } from "./language/generator.js";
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

/**
 * Opens a language model to write text: a run of `trainLanguage`, a model's folder, or its name on Hugging Face.
 *
 * @example
 * const { text } = await (await loadGenerator("runs/sql")).generate("How many players are from Spain?");
 */
export async function loadGenerator(from: string | URL, options: GeneratorOptions = {}): Promise<TextGenerator> {
  return (await import("./language/generator.js")).load(from, options);
}

/**
 * Writes a run of `trainLanguage` for llama.cpp, transformers.js, transformers or PEFT.
 *
 * @example
 * await exportRun("runs/sql", { format: "gguf", out: "sql.gguf" });
 */
export async function exportRun(run: string | URL, options: ExportOptions): Promise<void> {
  return (await import("./language/export.js")).write(run, options);
}
