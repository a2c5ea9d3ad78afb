import { existsSync, statSync } from "node:fs";
import { basename, dirname, join, resolve } from "node:path";
import { filePath, isRecord, NodegradError } from "@nodegrad/base/internal";
import { readJson } from "../run/folder.js";
import type { Context } from "../run/recipe.js";

/** A pretrained model on this machine. */
export interface Source {
  readonly model: string;
  /** Where its tokenizer and configuration would be. */
  readonly folder: string;
}

export type Json = Readonly<Record<string, unknown>>;

export const CONFIG = "config.json";
export const TOKENIZER = "tokenizer.json";
export const TOKENIZER_CONFIG = "tokenizer_config.json";
export const PREPROCESSOR_CONFIG = "preprocessor_config.json";
const MODELS = ["onnx/model.onnx", "model.onnx"];
const HUB_NAME = /^(\w[\w.-]*\/\w[\w.-]*)(?:@(\w[\w.-]*))?$/;

/** `from` is a file, a folder or, where no such path is near, a name on Hugging Face. */
export async function findSource(
  where: string,
  from: string | URL,
  listener: Pick<Context, "say" | "signal">,
): Promise<Source> {
  const path = filePath(where, from);
  if (existsSync(path)) {
    if (statSync(path).isDirectory()) return inFolder(path);
    const beside = dirname(resolve(path));
    const isNested =
      basename(beside) === "onnx" && !existsSync(join(beside, CONFIG)) && !existsSync(join(beside, TOKENIZER));
    return { model: path, folder: isNested ? dirname(beside) : beside };
  }
  const [, name, revision = "main"] = HUB_NAME.exec(path) ?? [];
  if (!name || /\.onnx$/i.test(name) || existsSync(dirname(name)))
    throw new NodegradError("BAD_FILE", path, "there is no such file or folder.");
  const companions = [CONFIG, TOKENIZER, TOKENIZER_CONFIG, PREPROCESSOR_CONFIG];
  const { snapshotOf } = await import("./hub.js");
  return inFolder(await snapshotOf({ name, revision, models: MODELS, companions }, listener));
}

function inFolder(folder: string): Source {
  const model = MODELS.map((file) => join(folder, file)).find((path) => existsSync(path));
  if (model) return { model, folder };
  throw new NodegradError("BAD_FILE", folder, `has no ${MODELS.join(" or ")}. Name the ONNX file itself.`);
}

/** Undefined if the model came without this file. */
export async function companion({ folder }: Source, name: string): Promise<Json | undefined> {
  const path = join(folder, name);
  const value = await readJson(path);
  if (value === undefined || isRecord(value)) return value;
  throw new NodegradError("BAD_FILE", path, "holds no JSON object.");
}
