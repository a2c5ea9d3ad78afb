import { statSync } from "node:fs";
import { NodegradError } from "@nodegrad/base/internal";
import type { Module } from "@nodegrad/layers";
import { contentsOf } from "@nodegrad/layers/internal";
import type { Tensor } from "@nodegrad/tensor";
import type { ModelProto } from "onnx-buf";
import { OnnxModule, originOf, partsOf } from "../module.js";
import type { DeclaredAxes } from "./axes.js";
import type { SelfDescribing } from "./examples.js";

// What an export takes over from the imported models inside a module.

export function importsIn(model: Module): OnnxModule[] {
  const modules: readonly object[] = contentsOf(model).modules;
  return modules.filter((module) => module instanceof OnnxModule);
}

/** Refuses a path that leads, by any name or link, to a file that a model was loaded from. */
export function refuseSources(imports: readonly OnnxModule[], paths: readonly string[]): void {
  const identityOf = (path: string): string | undefined => {
    try {
      const { dev, ino } = statSync(path, { bigint: true });
      return ino === 0n ? path : `${dev}:${ino}`;
    } catch {
      return undefined;
    }
  };
  const sources = new Set(
    imports.flatMap((module) => originOf(module).files).flatMap((file) => identityOf(file) ?? []),
  );
  const clash = paths.find((path) => sources.has(identityOf(path) ?? ""));
  if (clash === undefined) return;
  const problem = `the model was loaded from ${clash}. Choose another path, or replace it with { overwriteSource: true }.`;
  throw new NodegradError("INVALID_ARGUMENT", "saveOnnx", problem);
}

/** For each example that has the name and rank of an imported model's input, that input's axes. */
export function declaredAxes(
  imports: readonly Pick<SelfDescribing, "inputs">[],
  examples: ReadonlyMap<string, Tensor>,
): DeclaredAxes {
  const axes = new Map<string, readonly (string | null)[]>();
  for (const { name, shape } of imports.flatMap(({ inputs }) => inputs)) {
    if (shape === undefined || shape.length !== examples.get(name)?.shape.length) continue;
    const labels = shape.map((size, axis) => {
      if (typeof size === "number") return null;
      return (size ?? (axis === 0 ? "batch" : `${name}_${axis}`)).replace(/^(?=\d)|\W/g, "_");
    });
    axes.set(name, labels);
  }
  return axes;
}

/**
 * Some files give a model's ids and its mask each their own names for axes that must be equal. This gives one name to
 * those with the same position and the same size in the examples. Undefined if that changes nothing.
 */
export function joinedAxes(declared: DeclaredAxes, examples: ReadonlyMap<string, Tensor>): DeclaredAxes | undefined {
  const [firsts, renamed] = [new Map<string, string>(), new Map<string, string>()];
  for (const [name, labels] of declared) {
    for (const [axis, label] of labels.entries()) {
      if (label === null) continue;
      const place = `${axis}:${examples.get(name)?.shape[axis]}`;
      if (!renamed.has(label)) renamed.set(label, firsts.get(place) ?? label);
      if (!firsts.has(place)) firsts.set(place, renamed.get(label) as string);
    }
  }
  if ([...renamed].every(([label, first]) => label === first)) return undefined;
  return new Map(
    Array.from(declared, ([name, labels]) => [name, labels.map((label) => renamed.get(label ?? "") ?? null)]),
  );
}

/** The imported models' notes, such as labels and licences. */
export function notesOf(imports: readonly OnnxModule[]): Partial<ModelProto> {
  const models = imports.map((module) => partsOf(module).network.model);
  const entries = new Map(models.flatMap(({ metadataProps }) => metadataProps).map((entry) => [entry.key, entry]));
  const docString = models.flatMap((model) => model.docString || []).join("\n\n");
  return { metadataProps: [...entries.values()], ...(docString && { docString }) };
}
