import { createHash } from "node:crypto";
import { flag } from "@nodegrad/base/internal";
import type { Module } from "@nodegrad/layers";
import type { OnnxModule } from "@nodegrad/onnx";
import { BATCH_SIZE, classifierPlan, type Encoder, HEAD_DEFAULTS } from "../backbone/classifier.js";
import { epochsFor } from "../backbone/schedule.js";
import { assessClasses, LABELS_FILE } from "../goals/classification.js";
import { PREPROCESSING_FILE } from "../run/folder.js";
import type { Context, Plan } from "../run/recipe.js";
import { type RunResult, runRecipe } from "../run/run.js";
import { leaked, splitAsGiven } from "../run/split.js";
import { counted, option, quoted, quotedList } from "../run/words.js";
import { splitClasses } from "../table/goal.js";
import { splitInTime } from "../table/prepare.js";
import type { TableSource } from "../table/read/read.js";
import { findColumn } from "../table/table.js";
import { labelledParts } from "../table/target.js";
import { excerpt, loadEncoder, MODEL_FILE, pooled, tokenize } from "./encoder.js";
import { checkEncoderOptions, type TextOptions } from "./options.js";
import type { Preprocessing } from "./predict.js";
import { readParts, textsOf } from "./rows.js";

const WHERE = "trainText";

export async function train(data: TableSource, options: TextOptions): Promise<RunResult> {
  checkEncoderOptions(WHERE, options, ["text", "target"], ["freeze"]);
  flag(WHERE, "freeze", options.freeze ?? false);
  const prepare = (context: Context) => planFor(data, options, context);
  return runRecipe({ name: "text", where: WHERE, modelFile: MODEL_FILE, prepare }, options);
}

async function readLabelled(data: TableSource, options: TextOptions, context: Context) {
  const readers = await readParts(WHERE, data, [options.text, options.target], options, context);
  const parts = labelledParts(readers, options.target, "classification", context);
  const [main, given] = parts;
  const { table } = main.reader;
  const fixed = given
    ? splitAsGiven(main.rows.length, given.rows.length)
    : options.time === undefined
      ? undefined
      : splitInTime(main, findColumn(table, options.time), context);
  const { labels, ids, split } = splitClasses(parts, fixed, "", context);
  const texts = parts.flatMap(({ reader, rows }) => textsOf(reader.table, options.text, rows));
  const rowNumbers = parts.flatMap(({ reader, rows }) => Array.from(rows, (row) => reader.table.rowNumbers[row]));
  const column = findColumn(table, options.text).name;
  context.say(
    `Read ${counted(main.rows.length, "text")} of ${labels.length} classes from ${table.source}: ${quotedList(labels, 10)}.`,
  );

  const empty = texts.filter((text) => text.trim() === "").length;
  if (empty > 0) context.warn(`${quoted(column)} is empty in ${counted(empty, "row")}.`);
  const repeats = leaked(split, texts).length;
  if (repeats > 0)
    context.warn(`Training has a copy of ${counted(repeats, "validation text")}, which flatters the score.`);
  return { labels, ids, split, texts, rowNumbers, column, target: main.column.name };
}

async function planFor(data: TableSource, options: TextOptions, context: Context): Promise<Plan<Module, object>> {
  const { labels, ids, split, texts, rowNumbers, column, target } = await readLabelled(data, options, context);
  const cure = options.freeze ? undefined : `Set ${option("freeze")}, or name the float32 model.`;
  const loaded = await loadEncoder(WHERE, options, cure, context);
  const { backbone, tokens, example, shape } = loaded;
  const encoded = await tokenize(tokens, texts, context);
  const encoder: Encoder<OnnxModule> = {
    width: shape[shape.length - 1],
    example,
    dynamicAxes: Object.fromEntries(Object.keys(example).map((name) => [name, { 0: "batch", 1: "sequence" }])),
    body: () => backbone,
    features: (body, inputs) => pooled(body, inputs, "mean"),
  };
  const buckets = encoded.ids.map(({ length }) => tokens.bucket(length));
  const classes = {
    count: labels.length,
    ids,
    split,
    batch: (samples: Int32Array) => tokens.batch(Array.from(samples, (sample) => encoded.ids[sample])),
    compare: (a: number, b: number) => buckets[a] - buckets[b],
  };
  const mode = options.freeze ? "once" : "tuned";
  const { logits, ...plan } = await classifierPlan(encoder, classes, mode, context);
  return {
    ...plan,
    title: `Predicting ${target}`,
    fingerprint: createHash("sha256")
      .update(JSON.stringify([loaded.hash, encoded.hash, labels, mode, tokens.maxLength]))
      .update(ids)
      .update(split.validation)
      .digest("hex"),
    defaults: (batchSize = BATCH_SIZE) => {
      const epochs = epochsFor(150, Math.ceil(split.training.length / batchSize), 3, 20);
      return options.freeze ? HEAD_DEFAULTS : { epochs, patience: 3, batchSize, learningRate: 5e-5 };
    },
    assess: async (model, outputs) => {
      const { indices } = plan.validation;
      const [training, actual] = [split.training, indices].map((part) => part.map((sample) => ids[sample]));
      return assessClasses(labels, training, actual, (reduce) => outputs((inputs) => reduce(logits(model, inputs))), {
        headings: ["row", column],
        cells: (place) => [rowNumbers[indices[place]], excerpt(texts[indices[place]])],
      });
    },
    files: {
      ...loaded.files({
        id2label: { ...labels },
        label2id: Object.fromEntries(labels.map((label, id) => [label, id])),
        num_labels: labels.length,
        problem_type: "single_label_classification",
      }),
      [PREPROCESSING_FILE]: { columns: [column], maxLength: tokens.maxLength, pooling: "mean" } satisfies Preprocessing,
      [LABELS_FILE]: labels,
    },
    sections: [],
    details: {},
  };
}
