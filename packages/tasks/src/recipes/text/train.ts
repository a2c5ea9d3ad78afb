import { createHash } from "node:crypto";
import { flag } from "@nodegrad/base/internal";
import { type Module, normalize } from "@nodegrad/layers";
import { BATCH_SIZE, classifierJob, type Encoder, HEAD_DEFAULTS } from "../../backbone/classifier.js";
import { adapted, usesLora } from "../../backbone/options.js";
import { epochsFor } from "../../backbone/schedule.js";
import type { ClassificationMetrics } from "../../goals/classification.js";
import { assessClasses, LABELS_FILE } from "../../goals/classification.js";
import { excerpt } from "../../report/excerpt.js";
import { copyKey } from "../../run/copies.js";
import type { Context, Job } from "../../run/job.js";
import { splitAsGiven } from "../../run/split.js";
import { counted, option, quoted, quotedList } from "../../run/words.js";
import { splitClasses } from "../../table/goal.js";
import type { TableSource } from "../../table/read/read.js";
import { findColumn } from "../../table/table.js";
import { labelledParts } from "../../table/target.js";
import { splitInTime } from "../../table/time.js";
import { type Body, loadEncoder, tokenize } from "../../text/encoder.js";
import { lengthGroup } from "../../text/lengths.js";
import { checkEncoderOptions } from "../../text/options.js";
import { SENTENCE } from "../../text/pooling.js";
import { readParts, textsOf } from "../../text/rows.js";
import type { TextOptions } from "./options.js";

export { MODEL_FILE } from "../../text/encoder.js";

const WHERE = "trainText";

export function check(options: TextOptions): void {
  checkEncoderOptions(WHERE, options, ["text", "target"], ["freeze"]);
  flag(WHERE, "freeze", options.freeze ?? false);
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

export async function prepare(
  data: TableSource,
  options: TextOptions,
  context: Context,
): Promise<Job<Module, ClassificationMetrics>> {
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
    body: () => adapted(body, options),
    features: (model, inputs) => {
      const vectors = loaded.outputs(model, inputs, prompts.default)[SENTENCE];
      // A graph's own embedding may have length 1, on which a new layer would learn slowly.
      return loaded.conventions.pooling === "model" ? normalize(vectors).mul(Math.sqrt(width)) : vectors;
    },
  };
  const groups = encoded.map(lengthGroup);
  const classes = {
    count: labels.length,
    ids,
    split,
    batch: (samples: Int32Array) => tokens.batch(Array.from(samples, (sample) => encoded[sample])),
    compare: (a: number, b: number) => groups[a] - groups[b],
  };
  const mode = options.freeze ? "once" : usesLora(options) ? "adapted" : "tuned";
  const { logits, ...job } = await classifierJob(encoder, classes, mode, context);
  return {
    ...job,
    title: `Predicting ${target}`,
    fingerprint: createHash("sha256")
      .update(JSON.stringify([loaded.hash, hash, labels, mode, tokens.maxLength]))
      .update(ids)
      .update(split.validation)
      .digest("hex"),
    defaults: (batchSize = BATCH_SIZE) => {
      const epochs = epochsFor(150, Math.ceil(split.training.length / batchSize), 3, 20);
      return options.freeze
        ? HEAD_DEFAULTS
        : { epochs, patience: 3, batchSize, learningRate: mode === "adapted" ? 1e-3 : 5e-5 };
    },
    assess: async (model, outputs) => {
      const { indices } = job.validation;
      const [training, actual] = [split.training, indices].map((part) => part.map((sample) => ids[sample]));
      return assessClasses(
        labels,
        training,
        actual,
        outputs((inputs) => logits(model, inputs)),
        {
          headings: ["row", column],
          cells: (place) => [rowNumbers[indices[place]], excerpt(texts[indices[place]])],
        },
      );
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
