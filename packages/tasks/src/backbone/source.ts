import { existsSync, statSync } from "node:fs";
import { basename, dirname, join, posix, resolve } from "node:path";
import { filePath } from "@nodegrad/base/internal";
import {
  CONFIG,
  fetchModel,
  firstIn,
  isKnownType,
  type Listener,
  localRepository,
  moduleFilesIn,
  noWeights,
  objectIn,
  PREPROCESSOR_CONFIG,
  PROCESSOR_CONFIG,
  type Repository,
  readConfig,
  SENTENCE_FILES,
  TOKENIZER,
  TOKENIZER_CONFIG,
  WEIGHT_FILES,
  WEIGHTS,
  withRepository,
} from "@nodegrad/models/internal";
import { dataLocationsOf } from "@nodegrad/onnx/internal";
import { currentFolder, PREPROCESSING_FILE } from "../run/folder.js";

/** A pretrained model on this machine. */
export interface Source {
  /** An ONNX file, or one of `WEIGHT_FILES`. */
  readonly model: string;
  /** Where its tokenizer and configuration would be. */
  readonly folder: string;
}

const COMPANIONS = [
  ...[CONFIG, TOKENIZER, TOKENIZER_CONFIG, PREPROCESSOR_CONFIG, PROCESSOR_CONFIG],
  ...[...SENTENCE_FILES, PREPROCESSING_FILE],
];
const GRAPHS = ["onnx/model.onnx", "model.onnx"];

export function isGraph({ model }: Source): boolean {
  return !WEIGHT_FILES.includes(basename(model));
}

/**
 * `from` is a file, a folder or, where no such path is near, a name on Hugging Face. Of two forms it takes the
 * safetensors, unless their architecture is unknown or the caller `prefersGraph`.
 */
export async function findSource(
  where: string,
  from: string | URL,
  listener: Listener,
  prefersGraph = false,
): Promise<Source> {
  const path = filePath(where, from);
  const pick = (repository: Repository): Promise<Source> => sourceIn(repository, prefersGraph);
  if (!existsSync(path)) return withRepository(path, [...GRAPHS, ...WEIGHT_FILES], listener, pick);
  if (statSync(path).isDirectory()) return pick(localRepository(await currentFolder(path)));
  const beside = dirname(resolve(path));
  const isNested =
    basename(beside) === "onnx" && !existsSync(join(beside, CONFIG)) && !existsSync(join(beside, TOKENIZER));
  return { model: path, folder: isNested ? dirname(beside) : beside };
}

async function sourceIn(repository: Repository, prefersGraph: boolean): Promise<Source> {
  const { name, folder } = repository;
  await repository.offer(COMPANIONS);
  const weights = await firstIn(repository, WEIGHT_FILES);
  const isUsable = weights && !prefersGraph && isKnownType((await objectIn(folder, CONFIG))?.model_type);
  const graph = isUsable ? undefined : await firstIn(repository, GRAPHS);
  if (graph) {
    await repository.fetch([graph]);
    await repository.fetch(await dataOf(folder, graph));
  } else if (weights) {
    await readConfig({ from: name, folder });
    await fetchModel(repository, weights);
  } else throw await noWeights(repository, [WEIGHTS, ...GRAPHS]);
  await repository.offer(await moduleFilesIn(folder));
  return { model: join(folder, graph ?? (weights as string)), folder };
}

/** The files that the graph names for its external data. Loading it tells of a bad model, or a name that leads out. */
async function dataOf(folder: string, graph: string): Promise<string[]> {
  const locations = await dataLocationsOf(join(folder, graph)).catch(() => []);
  const isInside = (location: string): boolean => !/^$|^[\\/]|:|(^|[\\/])\.\.([\\/]|$)/.test(location);
  return locations.filter(isInside).map((location) => posix.join(posix.dirname(graph), location));
}
