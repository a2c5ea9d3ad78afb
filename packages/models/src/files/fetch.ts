import { NodegradError } from "@nodegrad/base/internal";
import { firstIn, type Repository } from "../hub/repository.js";
import { weightFilesIn } from "./checkpoint.js";
import {
  ADAPTER_CONFIG,
  CONFIG,
  GENERATION_CONFIG,
  OLDER_TOKENIZER_FILES,
  PREPROCESSOR_CONFIG,
  PROCESSOR_CONFIG,
  TOKENIZER,
  TOKENIZER_FILES,
  WEIGHTS,
  WEIGHTS_INDEX,
} from "./names.js";
import { moduleFilesIn, SENTENCE_FILES } from "./sentence.js";

export const WEIGHT_FILES = [WEIGHTS, WEIGHTS_INDEX];
/** What goes with the weights wherever they are saved. */
export const COMPANIONS = [...TOKENIZER_FILES, GENERATION_CONFIG, PREPROCESSOR_CONFIG, PROCESSOR_CONFIG];

const PICKLE = `its weights are only a Python pickle, which can run code and is never opened. Name a revision or a copy that has ${WEIGHTS}: the hub's conversions are pull requests, such as NAME@refs/pr/1.`;
const OTHER_FORMS: Readonly<Record<string, string>> = {
  "pytorch_model.bin": PICKLE,
  "pytorch_model.bin.index.json": PICKLE,
  [ADAPTER_CONFIG]: "it is an adapter. Load the model that it is for, and then use loadAdapter.",
  "onnx/model.onnx": `it has an ONNX file and no ${WEIGHTS}. Use loadOnnx, or name the model that it was exported from.`,
};

/** Why a repository has no weights to load. `wanted` are the files that would do. */
export async function noWeights(repository: Repository, wanted: readonly string[]): Promise<NodegradError> {
  const other = await firstIn(repository, Object.keys(OTHER_FORMS));
  if (other) return new NodegradError("UNSUPPORTED", repository.name, OTHER_FORMS[other]);
  return new NodegradError("BAD_FILE", repository.name, `has no ${wanted.join(" or ")}.`);
}

export async function fetchTokenizer(repository: Repository): Promise<void> {
  await repository.offer([CONFIG, ...TOKENIZER_FILES]);
  if (!(await repository.has(TOKENIZER))) await repository.offer(OLDER_TOKENIZER_FILES);
}

/** `weights` is the one of `WEIGHT_FILES` that the repository has. */
export async function fetchModel(repository: Repository, weights: string): Promise<void> {
  await fetchTokenizer(repository);
  await repository.offer([...COMPANIONS, ...SENTENCE_FILES]);
  await repository.offer(await moduleFilesIn(repository.folder));
  await repository.fetch([weights]);
  await repository.fetch(await weightFilesIn(repository.folder));
}
