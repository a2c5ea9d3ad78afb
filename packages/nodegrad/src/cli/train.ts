import { join } from "node:path";
import { acquireDefaultDevice, type DeviceLike, trySetDefaultDevice } from "@nodegrad/device";
import {
  type EmbeddingsOptions,
  type ImagesOptions,
  type RunOptions,
  type RunResult,
  type TableOptions,
  type TextOptions,
  trainEmbeddings,
  trainImages,
  trainTable,
  trainText,
} from "@nodegrad/tasks";
import { headline, listenForStop } from "@nodegrad/tasks/internal";
import { NodegradError } from "@nodegrad/tensor";
import { type Command, Option } from "commander";
import { numbers, positiveNumber, repeated, wholeNumber, withNotation } from "./options.js";
import { printJson, printLine, Stopped } from "./output.js";

const FROM = "a pretrained model: an ONNX file, its folder, or its name on Hugging Face";
const CUT = "the model's tensor to take as features; `nodegrad inspect` lists them";
const FREEZE = "train only a new last layer, which is much quicker";
const TABLE = "CSV, TSV, JSON Lines, .xlsx or Parquet";

export function addTrain(program: Command): void {
  const train = program.command("train").description("train a model, and write a run folder");
  const table = train
    .command("table")
    .description("predict one column of a table from the others")
    .argument("<file>", TABLE)
    .requiredOption("--target <column>", "the column to predict")
    .addOption(
      new Option("--task <task>", "by default, by what the target holds").choices(["classification", "regression"]),
    )
    .option("--ignore <columns>", "columns that the model must not see, with commas between", repeated)
    .option("--categorical <columns>", "columns to read as categories, such as postal codes", repeated)
    .option("--validation <file>", "validate on this table, and hold out no rows")
    .option("--time <column>", "hold out the latest rows by this column");
  asRecipe<TableOptions>(withNotation(table), trainTable);

  const images = train
    .command("images")
    .description("classify images")
    .argument("<folder>", "has a folder of JPEG, PNG or WebP files for each class")
    .option("--from <model>", `${FROM} (default: a small new network)`)
    .option("--cut <tensor>", CUT)
    .option("--freeze", FREEZE)
    .option("--size <pixels>", "the side of the square that the model sees", wholeNumber(1))
    .option("--mean <r,g,b>", "what the backbone takes off pixels from 0 to 1", numbers)
    .option("--deviation <r,g,b>", "what it then divides them by", numbers)
    .option("--no-augment", "neither shift nor mirror the training images")
    .option("--no-mirror", "shift them only, as for digits and letters")
    .option("--validation <folder>", "validate on these images, and hold out none");
  asRecipe<ImagesOptions>(images, trainImages);

  const text = train
    .command("text")
    .description("classify the texts in one column of a table")
    .requiredOption("--text <column>", "the column of texts")
    .requiredOption("--target <column>", "the column of labels")
    .option("--freeze", FREEZE);
  asRecipe<TextOptions>(withEncoder(text), trainText);

  const embeddings = train
    .command("embeddings")
    .description("teach a text encoder to find each query's document")
    .requiredOption("--query <column>", "the column of queries")
    .requiredOption("--document <column>", "the column of the documents that answer them")
    .option("--pooling <how>", "such as mean, cls or lasttoken (default: as the encoder's folder says, or mean)");
  asRecipe<EmbeddingsOptions>(withEncoder(embeddings), trainEmbeddings);
}

function withEncoder(command: Command): Command {
  return withNotation(command)
    .argument("<file>", TABLE)
    .requiredOption("--from <model>", `${FROM}, such as Xenova/all-MiniLM-L6-v2`)
    .option("--cut <tensor>", CUT)
    .option("--max-length <tokens>", "where texts are cut off (default: the encoder's own, or 128)", wholeNumber(1))
    .option("--validation <file>", "validate on this table, and hold out no rows")
    .option("--time <column>", "hold out the latest rows by this column");
}

/** Adds what all recipes take, and passes the command's options to the recipe's function by name. */
function asRecipe<Options extends RunOptions>(
  command: Command,
  recipe: (data: string, options: Options) => Promise<RunResult>,
): void {
  command
    .requiredOption("--out <folder>", "where the model, its metrics and its report go")
    .option("--validation-fraction <share>", "how much to hold out (default: 0.2)", positiveNumber)
    .option("--epochs <count>", "the most passes over the data", wholeNumber(1))
    .option("--patience <count>", "stop after so many epochs without a gain", wholeNumber(1))
    .option("--batch-size <count>", "samples in each update", wholeNumber(1))
    .option("--learning-rate <rate>", "AdamW's", positiveNumber)
    .option("--accumulation <count>", "cut each batch into parts that run in turn", wholeNumber(1))
    .option("--replicas <count>", "cut each batch into parts that run at once", wholeNumber(1))
    .option("--seed <number>", "fixes the split and the training (default: 0)", wholeNumber(0))
    .option("--device <name>", "cpu, cuda:0 or webgpu (default: the best free GPU, or the CPU)")
    .option("--resume", "go on with the run in the folder, if it has one")
    .option("--overwrite", "replace the run in the folder")
    .option("--quiet", "show only warnings and the result")
    .option("--json", "print the result, or the error, as JSON")
    .action(async (data: string, { json, quiet, device, ...options }) => {
      takeDevice(device);
      const stop = listenForStop();
      const result = await recipe(data, { ...options, progress: !quiet, signal: stop.signal })
        .catch((error: unknown) => {
          const signal = stop.close();
          throw signal && error === stop.signal.reason ? new Stopped(signal) : error;
        })
        .finally(stop.close);
      if (json) return printJson(result);
      if (quiet) for (const warning of result.warnings) console.error(`Warning: ${warning}`);
      printLine(`Held-out ${headline(result.metrics)}, at epoch ${result.metrics.bestEpoch}.`);
      printLine(`Report: ${join(result.folder, "report.html")}`);
    });
}

function takeDevice(name: DeviceLike | undefined): void {
  if (name !== undefined && !trySetDefaultDevice(name, { lock: String(name).startsWith("cuda") }))
    throw new NodegradError(
      "BUSY",
      String(name),
      "another process has locked it. `nodegrad devices` lists the others.",
    );
  acquireDefaultDevice();
}
