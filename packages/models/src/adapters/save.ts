import { existsSync } from "node:fs";
import { join } from "node:path";
import { filePath, invalidArgument, NodegradError, writeJson } from "@nodegrad/base/internal";
import { Module } from "@nodegrad/layers";
import { type Adapter, HEADS, isAtOrUnder, loraPaths, stateOf } from "@nodegrad/layers/internal";
import type { Tensor } from "@nodegrad/tensor";
import { isFrozen, isParameter, writeSafetensors } from "@nodegrad/tensor/internal";
import { definitionOf } from "../definition/definition.js";
import { PretrainedModel } from "../definition/model.js";
import { TASKS } from "../definition/tasks.js";
import { ADAPTER_CONFIG, ADAPTER_WEIGHTS, CONFIG } from "../files/names.js";
import { layerPathOf, pathsByTensor, storedName } from "../files/paths.js";
import { changedTensors } from "./changes.js";
import { adaptableLayers, adaptersIn, endingsOf, isReshaped, PREFIX, renamed } from "./format.js";

const WHERE = "saveAdapter";

/** The layers that are saved whole: the head, whatever else is not frozen, and running statistics, which training moves. */
function wholeLayers(model: Module, adapted: readonly string[]): string[] {
  const [trained, fresh] =
    model instanceof PretrainedModel ? [model[HEADS]().trained, definitionOf(model).fresh] : [[], []];
  const heads = trained.filter((head) => fresh.includes(head) || !adapted.includes(head));
  const moves = (tensor: Tensor, path: string): boolean =>
    heads.some((head) => isAtOrUnder(path, head)) ||
    (isParameter(tensor)
      ? !isFrozen(tensor) && !(path.endsWith(".bias") && adapted.includes(layerPathOf(path)))
      : path.endsWith(".runningMean"));
  const paths = [...pathsByTensor(model)].flatMap(([tensor, all]) =>
    /\.lora[AB]$/.test(all[0]) || !moves(tensor, all[0]) ? [] : all,
  );
  // PEFT wraps a head by its first name, such as "classifier".
  return [...new Set(paths.map((path) => (/^(classifi\w+)\./.exec(path)?.[1] ?? layerPathOf(path)) || path))];
}

function configOf(model: Module, adapters: ReadonlyMap<string, Adapter>, whole: readonly string[]): object {
  const rankOf = ({ loraA }: Adapter): number => loraA.shape[0];
  const alphaOf = (adapter: Adapter): number => Number((adapter.scale * rankOf(adapter)).toPrecision(15));
  const [first] = adapters.values();
  const unusual = (of: (adapter: Adapter) => number): object =>
    Object.fromEntries(
      [...adapters].flatMap(([path, each]) => (of(each) === of(first) ? [] : [[renamed(model, path), of(each)]])),
    );
  const definition = model instanceof PretrainedModel ? definitionOf(model) : undefined;
  return {
    peft_type: "LORA",
    task_type: (definition && TASKS[definition.task].peft) ?? null,
    base_model_name_or_path: definition?.origin.from.replace(/@[^@]*$/, "") ?? null,
    revision: /^[\w.-]+\/[\w.-]+@(.+)$/.exec(definition?.origin.from ?? "")?.[1] ?? null,
    r: rankOf(first),
    lora_alpha: alphaOf(first),
    lora_dropout: first.dropout,
    rank_pattern: unusual(rankOf),
    alpha_pattern: unusual(alphaOf),
    target_modules: Array.from(adapters.keys(), (path) => renamed(model, path)),
    modules_to_save: whole.length > 0 ? whole.map((path) => renamed(model, path)) : null,
    fan_in_fan_out: [...adapters.values()].some(({ layout }) => layout === "transposed"),
    bias: "none",
    inference_mode: true,
  };
}

/**
 * Writes a model's adapters in PEFT's format, with its new head and whatever else differs from the files that it was
 * loaded from.
 *
 * @example await saveAdapter("adapter", model.addLora("all-linear"));
 */
export async function saveAdapter(folder: string | URL, model: Module): Promise<void> {
  const target = filePath(WHERE, folder);
  if (!(model instanceof Module)) throw invalidArgument(WHERE, "the model", "a Module", model);
  const [adapters, layers, all] = [adaptersIn(model), adaptableLayers(model), loraPaths(model, "adapted")];
  const foreign = all.find(
    (path) => isReshaped(model, path) || !path.endsWith(".weight") || !adapters.has(layerPathOf(path)),
  );
  if (foreign !== undefined)
    throw new NodegradError(
      "UNSUPPORTED",
      WHERE,
      `PEFT has no adapter for "${foreign}". Save the model with saveWeights or saveOnnx.`,
    );
  if (all.length === 0)
    throw new NodegradError("INVALID_ARGUMENT", WHERE, "the model has no adapters. Call addLora before training.");

  if (existsSync(join(target, CONFIG))) {
    const problem = `${target} holds a whole model, to which transformers would add this adapter. Choose another folder.`;
    throw new NodegradError("INVALID_ARGUMENT", WHERE, problem);
  }

  const [tensors, state] = [new Map<string, Tensor>(), stateOf(model)];
  const put = (path: string, tensor: Tensor): unknown =>
    tensors.set(PREFIX + renamed(model, storedName(path)), tensor.clone());
  for (const [path, adapter] of adapters) {
    const [{ loraA, loraB }, [a, b]] = [adapter, endingsOf(adapter)];
    const kernel =
      adapter.layout === "kernel" ? (layers.get(path) as Module & { weight: Tensor }).weight.shape.slice(1) : [];
    put(`${path}.${a}`, kernel.length > 0 ? loraA.reshape([-1, ...kernel]) : loraA);
    put(`${path}.${b}`, loraB.reshape([...loraB.shape, ...kernel.slice(1).map(() => 1)]));
  }
  const whole = wholeLayers(model, [...adapters.keys()]);
  const clash = [...adapters.keys()].find((path) => whole.some((layer) => isAtOrUnder(path, layer)));
  if (clash !== undefined) {
    const problem = `"${clash}" has an adapter and also trains or is new, which PEFT cannot load. Freeze it, or use savePretrained.`;
    throw new NodegradError("UNSUPPORTED", WHERE, problem);
  }
  for (const [tensor, paths] of pathsByTensor(model))
    for (const path of state.has(paths[0]) ? paths : [])
      if (whole.some((layer) => isAtOrUnder(path, layer))) put(path, tensor);
  const config = configOf(model, adapters, whole);
  const others = [...state.keys()].filter((path) => !whole.some((layer) => isAtOrUnder(path, layer)));
  const allPaths = pathsByTensor(model);
  for (const tensor of await changedTensors(model, others))
    for (const path of allPaths.get(tensor) ?? [])
      put(adapters.has(layerPathOf(path)) ? path.replace(/\.\w+$/, ".base_layer$&") : path, tensor);
  await writeSafetensors(WHERE, join(target, ADAPTER_WEIGHTS), tensors, { metadata: { format: "pt" } });
  await writeJson(WHERE, join(target, ADAPTER_CONFIG), config);
}
