// What sentence-transformers keeps beside a model.
import { join, posix } from "node:path";
import { NodegradError, readJson } from "@nodegrad/base/internal";
import { CONFIG, WEIGHTS } from "./names.js";

export const MODULES = "modules.json";
export const SENTENCE_CONFIG = "sentence_bert_config.json";
export const PROMPTS_CONFIG = "config_sentence_transformers.json";
export const SENTENCE_FILES = [MODULES, SENTENCE_CONFIG, PROMPTS_CONFIG];

/** The steps of a sentence-transformers model, each with the folder of its files. */
export async function modulesIn(folder: string): Promise<{ type: string; path: string }[]> {
  const file = join(folder, MODULES);
  const modules = (await readJson(file)) ?? [];
  const isInside = (path: unknown) => typeof path === "string" && /^(\w[\w.-]*\/?)?$/.test(path);
  if (Array.isArray(modules) && modules.every((each) => typeof each?.type === "string" && isInside(each.path)))
    return modules;
  throw new NodegradError("BAD_FILE", file, "is no list of modules, each with a type and a folder beside it.");
}

/** The files that those steps may have. */
export async function moduleFilesIn(folder: string): Promise<string[]> {
  const modules = (await modulesIn(folder)).filter(({ path }) => path !== "");
  return modules.flatMap(({ path }) => [CONFIG, WEIGHTS].map((file) => posix.join(path, file)));
}
