import { existsSync, statSync } from "node:fs";
import { basename, dirname, join, resolve } from "node:path";
import { filePath, isRecord, NodegradError } from "@nodegrad/base/internal";
import type { Listener } from "../hub/snapshot.js";
import { currentFolder, PREPROCESSING_FILE, readJson } from "../run/folder.js";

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
export const PROCESSOR_CONFIG = "processor_config.json";
export const MODULES = "modules.json";
export const SENTENCE_CONFIG = "sentence_bert_config.json";
export const PROMPTS_CONFIG = "config_sentence_transformers.json";
export const MODULE_WEIGHTS = "model.safetensors";
const COMPANIONS = [
  ...[CONFIG, TOKENIZER, TOKENIZER_CONFIG, PREPROCESSOR_CONFIG, PROCESSOR_CONFIG],
  ...[MODULES, SENTENCE_CONFIG, PROMPTS_CONFIG, PREPROCESSING_FILE],
];
const MODELS = ["onnx/model.onnx", "model.onnx"];
const HUB_NAME = /^(\w[\w.-]*\/\w[\w.-]*)(?:@(\w[\w.+-]*(?:\/\w[\w.+-]*)*))?$/;

/** `from` is a file, a folder or, where no such path is near, a name on Hugging Face. */
export async function findSource(where: string, from: string | URL, listener: Listener): Promise<Source> {
  const path = filePath(where, from);
  if (existsSync(path)) {
    if (statSync(path).isDirectory()) return inFolder(await currentFolder(path));
    const beside = dirname(resolve(path));
    const isNested =
      basename(beside) === "onnx" && !existsSync(join(beside, CONFIG)) && !existsSync(join(beside, TOKENIZER));
    return { model: path, folder: isNested ? dirname(beside) : beside };
  }
  const [, name, revision = "main"] = HUB_NAME.exec(path.replaceAll(/%2F/gi, "/")) ?? [];
  if (!name || /\.onnx$/i.test(name) || existsSync(dirname(name)))
    throw new NodegradError("BAD_FILE", path, "there is no such file or folder.");
  const { snapshotOf } = await import("../hub/snapshot.js");
  const folder = await snapshotOf({ name, revision, models: MODELS, companions: COMPANIONS }, listener);
  const companions = (await modulesIn(folder)).flatMap(({ path }) =>
    path === "" ? [] : [`${path}/${CONFIG}`, `${path}/${MODULE_WEIGHTS}`],
  );
  if (companions.length > 0)
    await snapshotOf({ name, revision: basename(folder), models: MODELS, companions }, listener);
  return inFolder(folder);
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

/** The steps of a sentence-transformers model, each with the folder of its files. */
export async function modulesIn(folder: string): Promise<{ type: string; path: string }[]> {
  const file = join(folder, MODULES);
  const modules = (await readJson(file)) ?? [];
  const isInside = (path: unknown) => typeof path === "string" && /^(\w[\w.-]*\/?)?$/.test(path);
  if (Array.isArray(modules) && modules.every((each) => typeof each?.type === "string" && isInside(each.path)))
    return modules;
  throw new NodegradError("BAD_FILE", file, "is no list of modules, each with a type and a folder beside it.");
}
