import { existsSync } from "node:fs";
import { readFile } from "node:fs/promises";
import { join } from "node:path";
import {
  checkOptions,
  filePath,
  flag,
  invalidArgument,
  NodegradError,
  realPathOf,
  remove,
  writeAtomically,
} from "@nodegrad/base/internal";
import { isAtOrUnder, stateOf, tensorsByAnyPath, whileMerged } from "@nodegrad/layers/internal";
import type { Tensor } from "@nodegrad/tensor";
import { writeSafetensors } from "@nodegrad/tensor/internal";
import { baseOf, definitionOf } from "./definition/definition.js";
import { PretrainedModel } from "./definition/model.js";
import { BASE, TASKS } from "./definition/tasks.js";
import { COMPANIONS } from "./files/fetch.js";
import { withFloats } from "./files/floats.js";
import { ADAPTER_CONFIG, CONFIG, OLDER_TOKENIZER_FILES, WEIGHTS } from "./files/names.js";
import { storedName } from "./files/paths.js";
import { moduleFilesIn, SENTENCE_FILES } from "./files/sentence.js";
import { isBuiltIn } from "./registry.js";

export interface SavePretrainedOptions {
  /** Allows replacing the folder that the model was loaded from. Default false. */
  readonly overwriteSource?: boolean;
}

const WHERE = "savePretrained";

/** Each tensor once, and the config that describes them. */
function checkpointOf(model: PretrainedModel): { fields: Record<string, unknown>; tensors: Map<string, Tensor> } {
  const [{ architecture, config, task, output }, base, state] = [definitionOf(model), baseOf(model), stateOf(model)];
  const tensors = new Map(Array.from(state, ([path, tensor]) => [storedName(path), tensor]));
  const { torch_dtype: older, auto_map: _, ...stated } = config.stated;
  const [{ dtype }] = model.parameters().values();
  // A type that was registered under another's name has classes of its own.
  const family = /^(\w+?)(For[A-Z]\w+|Model)$/.exec(String([config.get("architectures")].flat()[0]))?.[1];
  const name = isBuiltIn(config.get("model_type")) ? architecture.name : (family ?? architecture.name);
  const className = architecture.className?.(task, base) ?? name + TASKS[task].endings[0];
  const fields: Record<string, unknown> = {
    ...stated,
    architectures: [className],
    dtype,
    ...(older ? { torch_dtype: dtype } : {}),
  };
  if (output && !TASKS[task].hasLabels) {
    fields.tie_word_embeddings = !state.has(`${output}.weight`);
    // An untied output layer does not share its bias either.
    for (const [path, tensor] of fields.tie_word_embeddings ? [] : tensorsByAnyPath(model))
      if (isAtOrUnder(path, output)) tensors.set(path, tensor);
  }
  architecture.saving?.(fields, tensors, base);
  return { fields, tensors };
}

/** Gives a folder the tokenizer or processor of another, and takes away the files of an earlier one, which would win. */
export async function copyCompanions(
  where: string,
  source: string,
  target: string,
  more: readonly string[] = [],
): Promise<void> {
  const names = [...COMPANIONS, ...OLDER_TOKENIZER_FILES, ...more];
  const present = names.filter((name) => existsSync(join(source, name)));
  for (const name of present.length > 0 ? names : [])
    if (present.includes(name)) await writeAtomically(where, join(target, name), [await readFile(join(source, name))]);
    else await remove(join(target, name));
}

/**
 * Writes a folder that transformers and `loadPretrained` load: the weights as they are at the call, with any adapters
 * merged, the config, and the tokenizer or processor that the model came with.
 *
 * @example await savePretrained("tuned", model);
 */
export async function savePretrained(
  folder: string | URL,
  model: PretrainedModel,
  options: SavePretrainedOptions = {},
): Promise<void> {
  const target = filePath(WHERE, folder);
  if (!(model instanceof PretrainedModel)) throw invalidArgument(WHERE, "the model", "one from loadPretrained", model);
  checkOptions(WHERE, options, ["overwriteSource"]);
  const source = definitionOf(model).origin.folder;
  const isSource = realPathOf(join(target, WEIGHTS)) === realPathOf(join(source, WEIGHTS));
  if (!flag(WHERE, "overwriteSource", options.overwriteSource ?? false) && isSource) {
    const problem = `the model was loaded from ${target}. Choose another folder, or replace it with { overwriteSource: true }.`;
    throw new NodegradError("INVALID_ARGUMENT", WHERE, problem);
  }
  if (existsSync(join(target, ADAPTER_CONFIG))) {
    const problem = `${target} holds an adapter, which transformers would add to these weights. Choose another folder.`;
    throw new NodegradError("INVALID_ARGUMENT", WHERE, problem);
  }
  const { fields, tensors } = whileMerged(model, () => checkpointOf(model));
  await writeSafetensors(WHERE, join(target, WEIGHTS), tensors, { metadata: { format: "pt" } });
  const config = withFloats(fields, definitionOf(model).floatFields);
  await writeAtomically(WHERE, join(target, CONFIG), [Buffer.from(`${config}\n`)]);
  const ofSentences = model.task === BASE ? [...SENTENCE_FILES, ...(await moduleFilesIn(source))] : [];
  if (!isSource) await copyCompanions(WHERE, source, target, ofSentences);
}
