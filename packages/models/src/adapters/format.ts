// How PEFT names and lays out an adapter.
import { Module } from "@nodegrad/layers";
import { type Adapter, adapterOf, loraPaths } from "@nodegrad/layers/internal";
import { definitionOf } from "../definition/definition.js";
import { PretrainedModel } from "../definition/model.js";
import { fieldAt, layerPathOf } from "../files/paths.js";

export const PREFIX = "base_model.model.";

/** The ends of the keys of A and B. */
export function endingsOf({ layout }: Pick<Adapter, "layout">): [a: string, b: string] {
  return layout === "table" ? ["lora_embedding_A", "lora_embedding_B"] : ["lora_A.weight", "lora_B.weight"];
}

/** The layers that could have one of PEFT's adapters, by path. Those are always on a layer's `weight`. */
export function adaptableLayers(model: Module): Map<string, Module> {
  const layers = new Map<string, Module>();
  for (const path of loraPaths(model, "weights")) {
    const [layer, field] = fieldAt(model, path) ?? [];
    if (layer instanceof Module && field === "weight" && "weight" in layer) layers.set(layerPathOf(path), layer);
  }
  return layers;
}

export function adaptersIn(model: Module): Map<string, Adapter> {
  return new Map(
    [...adaptableLayers(model)].flatMap(([path, layer]) =>
      adapterOf(layer) ? [[path, adapterOf(layer) as Adapter] as const] : [],
    ),
  );
}

/** The path as transformers has it in memory, which for some architectures is not the checkpoint's. */
export function renamed(model: Module, path: string): string {
  const { renamings = [] } = model instanceof PretrainedModel ? definitionOf(model).architecture : {};
  return renamings.reduce((name, [stored, inMemory]) => name.replace(stored, inMemory), path);
}

export function isReshaped(model: Module, path: string): boolean {
  return model instanceof PretrainedModel && (definitionOf(model).architecture.reshaped?.test(path) ?? false);
}
