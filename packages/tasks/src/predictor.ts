import { checkOptions, filePath, invalidArgument, NodegradError } from "@nodegrad/base/internal";
import { loadOnnx, type OnnxModule } from "@nodegrad/onnx";
import type { DeviceLike } from "@nodegrad/tensor";
import { deviceOrDefault } from "@nodegrad/tensor/internal";
import type { ClassPrediction } from "./goals/classification.js";
import type { ValuePrediction } from "./goals/regression.js";
import type { EmbeddingPrediction } from "./goals/retrieval.js";
import { FinishedRun } from "./run/folder.js";
import { collected } from "./run/predict.js";
import type { Notation } from "./table/notation.js";

export type Prediction = (ClassPrediction | ValuePrediction | EmbeddingPrediction) & {
  /** The image's path, from `predictFile`. */
  readonly file?: string;
};

/** A table's row, a text or a row that has one, or an image file's bytes. */
export type PredictorInput = object | string;

export interface PredictorOptions {
  /** Default: `defaultDevice()`. */
  readonly device?: DeviceLike;
}

export interface PredictOptions extends Notation {
  /** For a model of texts, the column that holds them. Default: the one that it was trained on. */
  readonly column?: string;
  /** For embeddings, which of the encoder's prompts the texts get. Default: that of their column. */
  readonly role?: "query" | "document";
  /** Hears of what did not stop the prediction, such as a category that training never saw. Default: a process warning. */
  readonly onWarning?: (message: string) => void;
}

/** A trained model with its preprocessing. Calls may overlap. */
export interface Predictor {
  /** The classes in the model's order. Undefined for regression and embeddings. */
  readonly labels: readonly string[] | undefined;
  predict(inputs: readonly PredictorInput[], options?: PredictOptions): Promise<Prediction[]>;
  predict(input: PredictorInput, options?: PredictOptions): Promise<Prediction>;
  /**
   * One prediction for each row of a file, or for an image or each one in a folder. It is apart from `predict`, so that
   * a request's text is never taken for a path.
   */
  predictFile(path: string | URL, options?: PredictOptions): Promise<Prediction[]>;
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

type Opener = (run: FinishedRun, model: OnnxModule) => Promise<OpenedRun>;

const WHERE = "loadPredictor";

const OPENERS = new Map<string, () => Promise<{ open: Opener }>>([
  ["table", () => import("./table/predict.js")],
  ["images", () => import("./images/predict.js")],
  ["text", () => import("./text/predict.js")],
  ["embeddings", () => import("./text/predict.js")],
]);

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

export async function openRun(folder: string | URL, options: PredictorOptions): Promise<OpenedRun> {
  checkOptions(WHERE, options, ["device"]);
  return FinishedRun.read(filePath(WHERE, folder), (run) => openFinished(run, options));
}

async function openFinished(run: FinishedRun, options: PredictorOptions): Promise<OpenedRun> {
  const opener = OPENERS.get(run.recipe);
  if (!opener) {
    const problem = `it is a run of the recipe "${run.recipe}", which this release lacks. Update nodegrad.`;
    throw new NodegradError("UNSUPPORTED", run.folder, problem);
  }
  const model = (await loadOnnx(run.modelPath)).to(deviceOrDefault(WHERE, options.device));
  return (await opener()).open(run, model);
}

export async function load(folder: string | URL, options: PredictorOptions): Promise<Predictor> {
  const opened = await openRun(folder, options);
  function predict(inputs: readonly PredictorInput[], options?: PredictOptions): Promise<Prediction[]>;
  function predict(input: PredictorInput, options?: PredictOptions): Promise<Prediction>;
  async function predict(input: PredictorInput, options: PredictOptions = {}): Promise<Prediction | Prediction[]> {
    return Array.isArray(input) ? opened.predict(input, options) : (await opened.predict([input], options))[0];
  }
  return {
    labels: opened.labels && Object.freeze([...opened.labels]),
    predict,
    predictFile: async (path, options = {}) =>
      collected((await opened.predictFile(filePath("predictFile", path), options)).predictions),
  };
}
