import { createHash } from "node:crypto";
import { flag } from "@nodegrad/base/internal";
import { type Module, normalize } from "@nodegrad/layers";
import { BATCH_SIZE, classifierPlan, type Encoder, HEAD_DEFAULTS } from "../backbone/classifier.js";
import { epochsFor } from "../backbone/schedule.js";
import { assessClasses, LABELS_FILE } from "../goals/classification.js";
import { copyKey } from "../run/copies.js";
import type { Context, Plan } from "../run/recipe.js";
import { type RunResult, runRecipe } from "../run/run.js";
import { splitAsGiven } from "../run/split.js";
import { counted, option, quoted, quotedList } from "../run/words.js";
import { splitClasses } from "../table/goal.js";
import { splitInTime } from "../table/prepare.js";
import type { TableSource } from "../table/read/read.js";
import { findColumn } from "../table/table.js";
import { labelledParts } from "../table/target.js";
import { type Body, excerpt, loadEncoder, MODEL_FILE, tokenize } from "./encoder.js";
import { checkEncoderOptions, type TextOptions } from "./options.js";
import { SENTENCE } from "./pooling.js";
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
  const texts = parts.flatMap(({ reader, rows }) => textsOf(reader.table, options.text, rows));
  const keys = context.version > 1 ? texts.map(copyKey) : undefined;
  const { labels, ids, split } = splitClasses(parts, fixed, "", context, keys);
  const rowNumbers = parts.flatMap(({ reader, rows }) => Array.from(rows, (row) => reader.table.rowNumbers[row]));
  const column = findColumn(table, options.text).name;
  context.say(
    `Read ${counted(main.rows.length, "text")} of ${labels.length} classes from ${table.source}: ${quotedList(labels, 10)}.`,
  );

  const empty = texts.filter((text) => text.trim() === "").length;
  if (empty > 0) context.warn(`${quoted(column)} is empty in ${counted(empty, "row")}.`);
  return { labels, ids, split, texts, rowNumbers, column, target: main.column.name };
}

async function planFor(data: TableSource, options: TextOptions, context: Context): Promise<Plan<Module, object>> {
  const { labels, ids, split, texts, rowNumbers, column, target } = await readLabelled(data, options, context);
  const cure = options.freeze ? undefined : `Set ${option("freeze")}, or name the float32 model.`;
  const loaded = await loadEncoder(WHERE, options, cure, context);
  const { body, tokens, example, dynamicAxes, width, prompts } = loaded;
  const prompted = texts.map((text) => prompts.default.text + text);
  const { encoded, hash } = await tokenize(tokens, prompted, context);
  const encoder: Encoder<Body> = {
    width,
    example,
    dynamicAxes,
    body: () => body,
    features: (model, inputs) => {
      const vectors = loaded.outputs(model, inputs, prompts.default)[SENTENCE];
      // A graph's own embedding may have length 1, on which a new layer would learn slowly.
      return loaded.conventions.pooling === "model" ? normalize(vectors).mul(Math.sqrt(width)) : vectors;
    },
  };
  const buckets = encoded.map(({ ids }) => tokens.bucket(ids.length));
  const classes = {
    count: labels.length,
    ids,
    split,
    batch: (samples: Int32Array) => tokens.batch(Array.from(samples, (sample) => encoded[sample])),
    compare: (a: number, b: number) => buckets[a] - buckets[b],
  };
  const mode = options.freeze ? "once" : "tuned";
  const { logits, ...plan } = await classifierPlan(encoder, classes, mode, context);
  return {
    ...plan,
    title: `Predicting ${target}`,
    fingerprint: createHash("sha256")
      .update(JSON.stringify([loaded.hash, hash, labels, mode, tokens.maxLength]))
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
      ...loaded.files([column], {
        id2label: { ...labels },
        label2id: Object.fromEntries(labels.map((label, id) => [label, id])),
        num_labels: labels.length,
        problem_type: "single_label_classification",
      }),
      [LABELS_FILE]: labels,
    },
    sections: [],
    details: {},
  };
}
