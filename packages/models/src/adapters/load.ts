import { join } from "node:path";
import { checkOptions, filePath, invalidArgument, NodegradError } from "@nodegrad/base/internal";
import { formatShape } from "@nodegrad/graph/internal";
import { Module } from "@nodegrad/layers";
import {
  addAdapters,
  dropAdapters,
  isInputsFirst,
  LORA,
  type LoraHost,
  type LoraSettings,
  tensorsByAnyPath,
} from "@nodegrad/layers/internal";
import { loadSafetensors, parameter, type Tensor } from "@nodegrad/tensor";
import { isParameter, setFrozen } from "@nodegrad/tensor/internal";
import { Config } from "../definition/config.js";
import { ADAPTER_CONFIG, ADAPTER_WEIGHTS, objectIn } from "../files/names.js";
import { fieldAt, layerPathOf, listed, pathsByTensor, storedName } from "../files/paths.js";
import { withRepository } from "../hub/open.js";
import { type DownloadOptions, listenerFor } from "../hub/options.js";
import { adaptableLayers, adaptersIn, isReshaped, PREFIX, renamed } from "./format.js";

const WHERE = "loadAdapter";
const MATRIX = /^(.*)\.lora_(?:embedding_([AB])|([AB])\.weight)$/;
/** Variants of LoRA that compute something else. */
const VARIANTS = [
  "layer_replication",
  "alora_invocation_tokens",
  "trainable_token_indices",
  "target_parameters",
  "arrow_config",
  "use_bdlora",
];

async function readAdapter(
  from: string | URL,
  options: DownloadOptions,
): Promise<{ config: Config; tensors: Map<string, Tensor> }> {
  const folder = await withRepository(
    filePath(WHERE, from),
    [ADAPTER_WEIGHTS],
    listenerFor(WHERE, options),
    async (repository) => {
      if (!(await repository.has(ADAPTER_WEIGHTS))) {
        const pickle = (await repository.has("adapter_model.bin"))
          ? ", only a Python pickle, which can run code and is never opened"
          : "";
        throw new NodegradError("BAD_FILE", repository.name, `has no ${ADAPTER_WEIGHTS}${pickle}.`);
      }
      await repository.fetch([ADAPTER_CONFIG, ADAPTER_WEIGHTS]);
      return repository.folder;
    },
  );
  const stated = await objectIn(folder, ADAPTER_CONFIG);
  if (!stated) throw new NodegradError("BAD_FILE", folder, `has no ${ADAPTER_CONFIG}.`);
  const config = new Config(join(folder, ADAPTER_CONFIG), stated, { r: 8, lora_alpha: 8 });
  config.choice("peft_type", ["LORA"]);
  config.require({
    use_dora: false,
    use_qalora: false,
    lora_bias: false,
    ...Object.fromEntries(VARIANTS.map((name) => [name, undefined])),
  });
  if (/^(pissa|olora|corda|loftq|lora_ga)/.test(String(config.get("init_lora_weights"))))
    throw config.refusal(
      "init_lora_weights",
      "Such an adapter is for changed weights. Have PEFT convert it as it saves.",
    );
  return { config, tensors: (await loadSafetensors(join(folder, ADAPTER_WEIGHTS))).tensors };
}

/** A key of `alpha_pattern` is a regular expression for the end of a layer's path. */
function settingsFor(config: Config, name: string, rank: number): LoraSettings {
  const patterns = config.within("alpha_pattern");
  const matches = (pattern: string): boolean => {
    try {
      return new RegExp(`^(.*\\.)?(${pattern})$`).test(name);
    } catch {
      throw patterns.refusal(pattern);
    }
  };
  const key = Object.keys(patterns.stated).find(matches);
  const alpha = key === undefined ? config.number("lora_alpha") : patterns.number(key);
  return {
    rank,
    scale: alpha / (config.flag("use_rslora") ? Math.sqrt(rank) : rank),
    dropout: config.share("lora_dropout", 0),
  };
}

/** Our paths, by each name that an adapter may have for them. */
function byName(model: Module, paths: Iterable<string>): Map<string, string> {
  return new Map(
    [...paths].flatMap((path) =>
      [storedName(path), renamed(model, storedName(path))].map((name) => [name, path] as const),
    ),
  );
}

function fitsWeight([a, b]: readonly (Tensor | undefined)[], { shape, size }: Tensor, isTransposed: boolean): boolean {
  const [rank = 0] = a?.shape ?? [];
  const outputs = isTransposed ? shape[1] : shape[0];
  return rank > 0 && a?.size === (rank * size) / outputs && b?.shape[0] === outputs && b.size === outputs * rank;
}

/**
 * Gives a model the adapters and the head in a folder or a repository of PEFT's, in the place of any adapters that it
 * has. The rest is frozen, as by `addLora`. Unless every tensor fits, it throws and changes nothing.
 *
 * @example await loadAdapter("adapter", await loadPretrained(base, { task: "text-classification", labels }));
 */
export async function loadAdapter<M extends Module>(
  from: string | URL,
  model: M,
  options: DownloadOptions = {},
): Promise<M> {
  if (!(model instanceof Module)) throw invalidArgument(WHERE, "the model", "a Module", model);
  checkOptions(WHERE, options, ["progress", "signal"]);
  const { config, tensors } = await readAdapter(from, options);
  const [layers, own] = [adaptableLayers(model), tensorsByAnyPath(model)];
  const [layerPaths, tensorPaths] = [byName(model, layers.keys()), byName(model, own.keys())];
  const [matrices, whole, problems] = [new Map<string, Tensor[]>(), new Map<string, Tensor>(), [] as string[]];
  const chosen = new Map<string, LoraSettings>();
  for (const [key, tensor] of tensors) {
    if (key.includes(".original_module.")) continue;
    const name = key.startsWith(PREFIX) ? key.slice(PREFIX.length) : key;
    const [, layer, ofTable, side = ofTable] = MATRIX.exec(name) ?? [];
    const path = layer ? layerPaths.get(layer) : tensorPaths.get(name.replace(/\.(base_layer|modules_to_save)\./, "."));
    if (path === undefined) problems.push(`"${key}" is not in the model`);
    else if (layer) {
      matrices.set(path, Object.assign(matrices.get(path) ?? [], { [side === "A" ? 0 : 1]: tensor }));
      if (side === "A") chosen.set(`${path}.weight`, settingsFor(config, layer, tensor.shape[0]));
    } else if (String(own.get(path)?.shape) === String(tensor.shape)) whole.set(path, tensor);
    else
      problems.push(
        `"${key}" is ${formatShape(tensor.shape)} and should be ${formatShape(own.get(path)?.shape ?? [])}`,
      );
  }
  for (const [path, pair] of matrices) {
    const layer = layers.get(path) as Module & { weight: Tensor; [LORA](): LoraHost };
    if (isReshaped(model, `${path}.weight`)) {
      const problem = `transformers holds "${path}" in another form, so this adapter would not do the same here.`;
      throw new NodegradError("UNSUPPORTED", WHERE, problem);
    }
    if (!fitsWeight(pair, layer.weight, isInputsFirst(layer[LORA]().layouts?.weight)))
      problems.push(`the matrices for "${path}" do not fit its weight`);
  }
  if (problems.length > 0 || matrices.size === 0) {
    const advice = "Load the model that the adapter was trained on, with the same task and labels.";
    throw new NodegradError("STATE_MISMATCH", WHERE, `${listed(problems) || "the file has no adapters"}. ${advice}`);
  }

  dropAdapters(WHERE, model);
  for (const undo of undoings.get(model)?.reverse() ?? []) undo();
  addAdapters(WHERE, model, chosen);
  for (const [path, adapter] of adaptersIn(model))
    for (const [at, target] of [adapter.loraA, adapter.loraB].entries())
      target.assign((matrices.get(path) as Tensor[])[at].reshape(target.shape).cast(target.dtype));
  overwrite(model, whole, (path) => matrices.has(layerPathOf(path)));
  return model;
}

/** For each model, what brings back the tensors that its adapter has overwritten. */
const undoings = new WeakMap<Module, (() => unknown)[]>();

/** A layer that is saved whole has values of its own, so a tie ends where its two sides no longer agree. */
function overwrite(model: Module, whole: ReadonlyMap<string, Tensor>, hasAdapter: (path: string) => boolean): void {
  const [changed, undos] = [new Set<string>(), [] as (() => unknown)[]];
  undoings.set(model, undos);
  for (const [target, paths] of pathsByTensor(model)) {
    const values = paths.map((path) => whole.get(path)?.cast(target.dtype).copyTo(target.device));
    const kept = values[0] ?? target;
    for (const [at, path] of paths.entries()) {
      const [layer, field] = fieldAt(model, path) ?? [];
      const value = values[at] ?? (hasAdapter(path) ? kept : target);
      const isApart = at > 0 && layer && field && value !== kept && value.notEqual(kept).any().item() === 1;
      if (isApart) {
        layer[field] = parameter(value);
        undos.push(() => Object.assign(layer, { [field]: target }));
      }
      if (values[at] && !hasAdapter(path) && isParameter(target)) changed.add(path);
    }
    if (!values[0]) continue;
    const original = target.clone();
    undos.push(() => target.assign(original));
    target.assign(values[0]);
  }
  const now = tensorsByAnyPath(model);
  for (const path of changed) setFrozen(now.get(path) as Tensor, false);
}
