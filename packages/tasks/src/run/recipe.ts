import type { Module } from "@nodegrad/layers";
import type { AdamW } from "@nodegrad/optimizers";
import type { Device, Tensor } from "@nodegrad/tensor";
import type { LossResult } from "@nodegrad/train";
import type { ClassificationMetrics } from "../goals/classification.js";
import type { RegressionMetrics } from "../goals/regression.js";
import type { RetrievalMetrics } from "../goals/retrieval.js";
import type { Section } from "../report/html.js";
import type { Batch, Samples } from "./batches.js";
import type { Defaults } from "./options.js";
import type { SplitMethod, SplitSettings } from "./split.js";

export type Scores = ClassificationMetrics | RegressionMetrics | RetrievalMetrics;

/** How a trained model did on the validation samples. */
export interface Assessment {
  readonly scores: Scores;
  readonly beatsBaseline: boolean;
  /** The first figures in the report. */
  readonly figures: readonly { readonly name: string; readonly value: string; readonly note: string }[];
  readonly sections: readonly Section[];
}

/** What is particular to one kind of data. `runRecipe` does the rest. */
export interface Recipe<Model extends Module, Details> {
  /** Goes into run.json, and picks the predictor. */
  readonly name: string;
  /** The public function, for errors. */
  readonly where: string;
  /** Where the model goes, inside the run folder. */
  readonly modelFile: string;
  /** Reads and splits the data. It writes nothing, so a mistake in the data leaves the folder as it was. */
  prepare(context: Context): Promise<Plan<Model, Details>>;
}

export interface Context extends SplitSettings {
  /** Of the run folder's format. A resumed run prepares its data as that version did. */
  readonly version: number;
  readonly device: Device;
  readonly signal: AbortSignal | undefined;
  /** Goes to standard error, under `progress`. */
  say(line: string): void;
  /** Is said, and also goes into the result and the report. */
  warn(message: string): void;
}

export interface Plan<Model extends Module, Details> {
  readonly title: string;
  readonly training: Samples;
  readonly validation: Samples;
  readonly split: SplitMethod;
  /** Changes with whatever the model would see. A run is resumed only with the same one. */
  readonly fingerprint: string;
  /** `batchSize` is the caller's choice, if there was one. */
  defaults(batchSize: number | undefined): Defaults;
  /** Called with the random stream seeded. */
  build(): Model | Promise<Model>;
  /** One with a schedule over all the steps. Without it, the learning rate is constant. */
  optimizer?(learningRate: number, steps: number): AdamW;
  loss(model: Model, batch: Batch): LossResult;
  /** `outputs` runs a function over the validation samples in evaluation mode, and joins its rows in their order. */
  assess(model: Model, outputs: (forward: (batch: Batch) => Tensor) => Promise<Float32Array>): Promise<Assessment>;
  save(model: Model, path: string): Promise<void>;
  /** What the predictor needs, by file name. Each is written as JSON. */
  readonly files: Readonly<Record<string, unknown>>;
  /** For the report, after the assessment. */
  readonly sections: readonly Section[];
  /** Joins the result. */
  readonly details: Details;
}
