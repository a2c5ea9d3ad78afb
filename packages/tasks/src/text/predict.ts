import { checkOptions, invalidArgument, isRecord, NodegradError } from "@nodegrad/base/internal";
import type { Encoded } from "@nodegrad/models/internal";
import { TOKENIZER, TOKENIZER_CONFIG } from "@nodegrad/models/internal";
import type { OnnxModule } from "@nodegrad/onnx";
import { compile, type Tensor } from "@nodegrad/tensor";
import { type OpenedRun, type PredictOptions, warnerOf } from "../prediction.js";
import type { Prediction } from "../results.js";
import { type Batch, range } from "../run/batches.js";
import { type FinishedRun, PREPROCESSING_FILE } from "../run/folder.js";
import { collected, inWindows, outputRows, type PredictionColumns } from "../run/predict.js";
import { counted, option } from "../run/words.js";
import { CellReader } from "../table/cells/reader.js";
import { checkNotation, NOTATION_OPTIONS } from "../table/notation.js";
import { readTable, type TableSource } from "../table/read/read.js";
import { columnsNamed } from "../table/table.js";
import { csvOf } from "../table/write.js";
import { isPreprocessing, type Preprocessing, type Role } from "./preprocessing.js";
import { MOST_CHARACTERS, TOO_LONG, textsOf } from "./rows.js";
import { Tokens } from "./tokens.js";

const WHERE = "predict";

function checkPredictOptions(options: PredictOptions): void {
  checkOptions(WHERE, options, [...NOTATION_OPTIONS, "column", "role", "onWarning"]);
  checkNotation(WHERE, options);
  if (typeof (options.column ?? "") !== "string")
    throw invalidArgument(WHERE, "column", "a column's name", options.column);
  if (![undefined, "query", "document"].includes(options.role))
    throw invalidArgument(WHERE, "role", '"query" or "document"', options.role);
}

/** What a recipe makes of its model's outputs. */
export interface TextHead<Predicted extends Prediction> {
  readonly labels: readonly string[] | undefined;
  /** Whether queries and documents have prompts of their own. */
  readonly hasRoles: boolean;
  readonly columns: PredictionColumns<Predicted>;
  /** One row for each text. `skipped` tokens of each are the prompt's. */
  forward(batch: Batch, preprocessing: Preprocessing, skipped: number): Tensor;
  decode(row: Float32Array): Predicted;
}

/** Opens a run whose inputs are texts, or a table's column of them. */
export async function openTexts<Predicted extends Prediction>(
  run: FinishedRun,
  model: OnnxModule,
  head: TextHead<Predicted>,
): Promise<OpenedRun> {
  const preprocessing = await run.json(PREPROCESSING_FILE, isPreprocessing);
  const { columns, maxLength, prompts = {} } = preprocessing;
  const [definition, config] = [await run.json(TOKENIZER, isRecord), await run.json(TOKENIZER_CONFIG, isRecord)];
  const inputs = model.inputs.map(({ name }) => name);
  // Version 1 knew only one side.
  const sides = run.version === 1 && { padding_side: "right", truncation_side: "right" };
  const layout = { maxLength, inputs, version: run.version };
  const tokens = await Tokens.open(run.folder, { definition, config: { ...config, ...sides } }, layout);
  const forwards = new Map<number, (batch: Batch) => Tensor>();

  /** A text of no known role gets the default prompt, or else that of the documents. */
  function promptFor(role: Role | undefined, options: PredictOptions) {
    const name = !head.hasRoles || (!role && prompts.default) ? "default" : (role ?? "document");
    if (!role && name === "document" && prompts.query !== prompts.document)
      warnerOf(options)(`The texts are embedded as documents. Queries have another prompt, so set ${option("role")}.`);
    return tokens.prompt(preprocessing, name);
  }

  async function* predict(
    texts: readonly string[],
    options: PredictOptions,
    role = options.role,
  ): AsyncIterable<Predicted> {
    const [warn, prompt] = [warnerOf(options), await promptFor(role, options)];
    let truncated = 0;
    yield* inWindows(texts, async (some) => {
      const encoded = await tokens.encode(some.map((text) => prompt.text + text));
      truncated += encoded.filter(({ isTruncated }) => isTruncated).length;
      return predictEncoded(encoded, prompt.skipped);
    });
    if (truncated > 0) warn(`The model sees only ${tokens.seen} of ${counted(truncated, "text")}.`);
  }

  async function predictEncoded(encoded: readonly Encoded[], skipped: number): Promise<Predicted[]> {
    const forward = forwards.get(skipped) ?? compile((batch: Batch) => head.forward(batch, preprocessing, skipped));
    forwards.set(skipped, forward);
    const order = Array.from(encoded.keys()).sort((a, b) => encoded[a].ids.length - encoded[b].ids.length);
    const rows = await outputRows(model, order, (batch) => tokens.batch(batch.map((index) => encoded[index])), forward);
    const predictions = new Array<Predicted>(encoded.length);
    for (const [place, row] of rows.entries()) predictions[order[place]] = head.decode(row);
    return predictions;
  }

  async function predictTable(source: TableSource, options: PredictOptions) {
    const usual = options.role === "query" ? columns.toReversed() : columns;
    const names = options.column === undefined ? usual : [options.column];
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
    const [found] = columnsNamed(table.columns, name);
    const own = (["document", "query"] as const).find(
      (_, at) => columns[at] && columnsNamed(table.columns, columns[at])[0] === found,
    );
    const texts = textsOf(table, name, range(table.rowNumbers.length));
    return { table, predictions: predict(texts, options, options.role ?? own) };
  }

  return {
    labels: head.labels,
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
        csv: () => csvOf(new CellReader(table, options), predictions, head.columns),
      };
    },
  };
}
