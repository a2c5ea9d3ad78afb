import { checkOptions, invalidArgument, isRecord, NodegradError } from "@nodegrad/base/internal";
import { normalize } from "@nodegrad/layers";
import type { OnnxModule } from "@nodegrad/onnx";
import { TOKENIZER, TOKENIZER_CONFIG } from "../backbone/source.js";
import { classPrediction, isLabels, LABELS_FILE } from "../goals/classification.js";
import { type OpenedRun, type Prediction, type PredictOptions, warnerOf } from "../predictor.js";
import { type Batch, range } from "../run/batches.js";
import { type FinishedRun, PREPROCESSING_FILE } from "../run/folder.js";
import { collected, inWindows, outputRows } from "../run/predict.js";
import { counted, whole } from "../run/words.js";
import { CellReader } from "../table/cells/reader.js";
import { checkNotation, NOTATION_OPTIONS } from "../table/notation.js";
import { readTable, type TableSource } from "../table/read/read.js";
import { columnsNamed } from "../table/table.js";
import { csvOf } from "../table/write.js";
import { pooled } from "./encoder.js";
import type { Pooling } from "./options.js";
import { MOST_CHARACTERS, TOO_LONG, textsOf } from "./rows.js";
import { Tokens } from "./tokens.js";

/** What preprocessing.json holds. */
export interface Preprocessing {
  /** A table's texts are in the first of these that it has. */
  readonly columns: readonly string[];
  readonly maxLength: number;
  readonly pooling: Pooling;
}

const WHERE = "predict";

function isPreprocessing(value: unknown): value is Preprocessing {
  if (!isRecord(value) || !isLabels(value.columns) || value.columns.length === 0) return false;
  return (
    Number.isInteger(value.maxLength) &&
    Number(value.maxLength) > 1 &&
    (value.pooling === "mean" || value.pooling === "cls")
  );
}

function checkPredictOptions(options: PredictOptions): void {
  checkOptions(WHERE, options, [...NOTATION_OPTIONS, "column", "onWarning"]);
  checkNotation(WHERE, options);
  if (typeof (options.column ?? "") !== "string")
    throw invalidArgument(WHERE, "column", "a column's name", options.column);
}

/** Opens a run of either recipe for texts. */
export async function open(run: FinishedRun, model: OnnxModule): Promise<OpenedRun> {
  const { columns, maxLength, pooling } = await run.json(PREPROCESSING_FILE, isPreprocessing);
  const labels = run.recipe === "text" ? await run.json(LABELS_FILE, isLabels) : undefined;
  if (labels && model.outputs[0]?.shape?.[1] !== labels.length)
    throw new NodegradError("BAD_FILE", run.folder, "its model does not fit its labels.");
  const [definition, config] = [await run.json(TOKENIZER, isRecord), await run.json(TOKENIZER_CONFIG, isRecord)];
  const inputs = model.inputs.map(({ name }) => name);
  const tokens = new Tokens(run.folder, definition, config, maxLength, inputs);
  const forward = labels ? undefined : (batch: Batch) => normalize(pooled(model, batch, pooling));

  async function* predict(texts: readonly string[], options: PredictOptions): AsyncIterable<Prediction> {
    const warn = warnerOf(options);
    let cutOff = 0;
    yield* inWindows(texts, (some) => {
      const encoded = some.map((text) => tokens.encode(text));
      cutOff += encoded.filter(({ isCut }) => isCut).length;
      return predictEncoded(encoded);
    });
    if (cutOff > 0) warn(`The model sees only the first ${whole(maxLength)} tokens of ${counted(cutOff, "text")}.`);
  }

  async function predictEncoded(encoded: readonly ReturnType<Tokens["encode"]>[]): Promise<Prediction[]> {
    const order = Array.from(encoded.keys()).sort((a, b) => encoded[a].ids.length - encoded[b].ids.length);
    const rows = await outputRows(
      model,
      order,
      (batch) => tokens.batch(batch.map((index) => encoded[index].ids)),
      forward,
    );
    const predictions = new Array<Prediction>(encoded.length);
    for (const [place, row] of rows.entries())
      predictions[order[place]] = labels ? classPrediction(labels, row) : { embedding: Array.from(row) };
    return predictions;
  }

  async function predictTable(source: TableSource, options: PredictOptions) {
    const names = options.column === undefined ? columns : [options.column];
    const table = await readTable(
      WHERE,
      "the input",
      source,
      names,
      { warn: warnerOf(options) },
      { ...options, keepsEmptyRows: true },
    );
    if (table.columns.length === 0 && table.rowNumbers.length === 0)
      return { table, predictions: predict([], options) };
    const name = names.find((name) => columnsNamed(table.columns, name).length > 0) ?? names[0];
    return { table, predictions: predict(textsOf(table, name, range(table.rowNumbers.length)), options) };
  }

  return {
    labels,
    predict: async (given, options) => {
      checkPredictOptions(options);
      if (isRecord(given[0])) return collected((await predictTable(given, options)).predictions);
      const texts = Array.from(given, (text, index) => {
        if (typeof text !== "string") throw invalidArgument(WHERE, `text ${index + 1}`, "a string", text);
        if (text.length > MOST_CHARACTERS) throw new NodegradError("TOO_LARGE", WHERE, `text ${index + 1} ${TOO_LONG}`);
        return text;
      });
      return collected(predict(texts, options));
    },
    predictFile: async (path, options) => {
      checkPredictOptions(options);
      const { table, predictions } = await predictTable(path, options);
      return {
        predictions,
        csv: () => csvOf(new CellReader(table, options), predictions, labels ? "label" : "embedding"),
      };
    },
  };
}
