import { existsSync } from "node:fs";
import { readdir } from "node:fs/promises";
import { join } from "node:path";
import {
  checkOptions,
  filePath,
  flag,
  invalidArgument,
  NodegradError,
  realPathOf,
  statOf,
} from "@nodegrad/base/internal";
import { type DownloadOptions, saveAdapter, savePretrained } from "@nodegrad/models";
import {
  copyCompanions,
  definitionOf,
  listenerFor,
  type PretrainedModel,
  saveCachedOnnx,
  saveGguf,
} from "@nodegrad/models/internal";
import { MANIFEST } from "../run/folder.js";
import { option } from "../run/words.js";
import { findLanguageModel, loadLanguageModel } from "./source.js";

export interface ExportOptions extends DownloadOptions {
  readonly format: "gguf" | "onnx" | "safetensors" | "peft";
  /** A file for GGUF, and otherwise a folder. */
  readonly out: string | URL;
  /** For GGUF: Q8_0 in the place of float16. */
  readonly quantize?: "int8";
  /** Allows writing over a file, or into a folder that has files. Default false. */
  readonly overwrite?: boolean;
}

const WHERE = "exportRun";

const WRITERS: Record<
  ExportOptions["format"],
  (out: string, model: PretrainedModel, quantizes: boolean) => Promise<void>
> = {
  gguf: (out, model, quantizes) => saveGguf(WHERE, out, model, quantizes),
  onnx: (out, model) => saveCachedOnnx(WHERE, out, model),
  safetensors: (out, model) => savePretrained(out, model),
  async peft(out, model) {
    await saveAdapter(out, model);
    await copyCompanions(WHERE, definitionOf(model).origin.folder, out);
  },
};

function refusal(problem: string): NodegradError {
  return new NodegradError("INVALID_ARGUMENT", WHERE, problem);
}

async function checkTarget(out: string, { format, overwrite }: ExportOptions): Promise<void> {
  const found = await statOf(out);
  if (found && found.isDirectory() === (format === "gguf"))
    throw refusal(
      `${out} is a ${format === "gguf" ? "folder, and GGUF is one file" : `file, and ${format} is a folder`}.`,
    );
  if (existsSync(join(out, MANIFEST))) throw refusal(`${out} holds a run. Name another folder.`);
  if (found && format === "gguf" && /\.(safetensors|json)$/i.test(out))
    throw refusal(`${out} is a model's or a run's file. Name another.`);
  const isTaken = found?.isDirectory() ? (await readdir(out)).length > 0 : found?.isFile();
  if (isTaken && !overwrite) throw refusal(`${out} exists already. Name another, or set ${option("overwrite")}.`);
}

export async function write(run: string | URL, options: ExportOptions): Promise<void> {
  checkOptions(WHERE, options, ["format", "out", "quantize", "overwrite", "progress", "signal"]);
  const [path, out, { format, quantize }] = [filePath(WHERE, run), filePath(WHERE, options.out), options];
  if (!Object.hasOwn(WRITERS, format))
    throw invalidArgument(WHERE, "format", `one of ${Object.keys(WRITERS).join(", ")}`, format);
  if (quantize !== undefined && quantize !== "int8") throw invalidArgument(WHERE, "quantize", '"int8"', quantize);
  if (quantize && format !== "gguf") throw refusal(`${option("quantize")} is for GGUF.`);
  flag(WHERE, "overwrite", options.overwrite ?? false);
  await checkTarget(out, options);
  const listener = listenerFor(WHERE, options);
  const source = await findLanguageModel(path, listener);
  if ([path, source.folder].map(realPathOf).includes(realPathOf(out)))
    throw refusal(`${out} holds the model that is being exported. Name another folder.`);
  if (format === "peft" && !source.adapter) throw refusal(`${path} has no adapter. Export it as safetensors.`);
  if (format === "peft" && source.base.quantize)
    listener.say(
      `This adapter was trained on ${source.base.quantize} weights. On the original ones its replies may differ a little.`,
    );
  await WRITERS[format](out, await loadLanguageModel(source), quantize !== undefined);
}
