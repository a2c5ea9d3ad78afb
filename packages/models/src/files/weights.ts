// Gives a blank model the checkpoint's values. Every tensor of either is accounted for before any is read.
import { NodegradError } from "@nodegrad/base/internal";
import { countOf, formatType, isFloat } from "@nodegrad/graph/internal";
import { Embedding } from "@nodegrad/layers";
import { contentsOf, isAtOrUnder } from "@nodegrad/layers/internal";
import { empty, randn, type Tensor } from "@nodegrad/tensor";
import { asParameter } from "@nodegrad/tensor/internal";
import { definitionOf } from "../definition/definition.js";
import type { PretrainedModel } from "../definition/model.js";
import { TASKS } from "../definition/tasks.js";
import { areEqual, readInto, type Stored } from "./checkpoint.js";
import { fieldAt, layerPathOf, listed, pathsByTensor, storedName } from "./paths.js";

/** A checkpoint, with the base model's tensors apart. Those have lost their prefix, if they had one. */
export interface Parts {
  readonly base: ReadonlyMap<string, Stored>;
  readonly all: ReadonlyMap<string, Stored>;
}

export function partsOf(stored: ReadonlyMap<string, Stored>, prefix: string): Parts {
  // The first BERT files have TensorFlow's names for a norm's weight and bias.
  const modern = (name: string): string =>
    name.replace(/(?<=LayerNorm\.)gamma$/, "weight").replace(/(?<=LayerNorm\.)beta$/, "bias");
  const all = new Map(Array.from(stored, ([name, entry]) => [modern(name), entry]));
  const inside = [...all].filter(([name]) => name.startsWith(`${prefix}.`));
  return {
    all,
    base: inside.length > 0 ? new Map(inside.map(([name, entry]) => [name.slice(prefix.length + 1), entry])) : all,
  };
}

export interface Leeway {
  /** Whether the checkpoint's last layer is for another task or other labels. */
  readonly replacesOutput: boolean;
  /** Whether a classifier's other layers may be missing, as they are in a checkpoint for another task. */
  readonly mayAddHead: boolean;
  /** Stored paths of the base model that are left out on purpose. */
  isLeftOut(path: string): boolean;
}

function fits(target: Tensor, { dtype, shape }: Stored): boolean {
  const isScalar = target.shape.length === 0 && countOf(shape) === 1;
  return (
    (isScalar || String(shape) === String(target.shape)) &&
    (dtype === target.dtype || (isFloat(dtype) && target.dtype === "float32"))
  );
}

export type Quantize = "int8" | "int4";

/** Tables and the output layer bear 4 bits badly. A classifier's head is left as it is. */
function quantizerFor(
  model: PretrainedModel,
  quantize: Quantize | undefined,
): (target: Tensor) => Quantize | undefined {
  const { steps, task } = definitionOf(model);
  const tables = new Set(contentsOf(model).modules.map((module) => module instanceof Embedding && module.weight));
  const ofHead = [...pathsByTensor(model)].filter(([, [path]]) => steps.some((step) => isAtOrUnder(path, step)));
  const head = new Set(ofHead.map(([tensor]) => tensor));
  return (target) => {
    if (!quantize || (head.has(target) && TASKS[task].hasLabels)) return undefined;
    return tables.has(target) || head.has(target) ? "int8" : quantize;
  };
}

export async function loadWeights(
  model: PretrainedModel,
  { base, all }: Parts,
  leeway: Leeway,
  quantize?: Quantize,
): Promise<void> {
  const definition = definitionOf(model);
  const { prefix, steps, output, architecture, origin, config } = definition;
  const start = prefix && `${prefix}.`;
  const isOfBase = (path: string): boolean => path.startsWith(start) && !steps.some((step) => isAtOrUnder(path, step));
  const isReplaced = (path: string): boolean => leeway.replacesOutput && layerPathOf(path) === output;
  const entryAt = (path: string): Stored | undefined =>
    isOfBase(path) ? base.get(storedName(path.slice(start.length))) : isReplaced(path) ? undefined : all.get(path);

  const [reads, fresh, used, problems] = [
    new Map<Tensor, Stored>(),
    new Map<string, Tensor>(),
    new Set<Stored>(),
    [] as string[],
  ];
  for (const [target, paths] of pathsByTensor(model)) {
    const [first, ...others] = paths.flatMap((path) =>
      entryAt(path) ? [{ path, entry: entryAt(path) as Stored }] : [],
    );
    const mayBeNew =
      isReplaced(paths[0]) || (leeway.mayAddHead && (!isOfBase(paths[0]) || paths[0].includes(".pooler.")));
    if (first) reads.set(target, first.entry);
    else if (mayBeNew) fresh.set(paths[0], target);
    else if (!paths[0].endsWith("numBatchesTracked")) problems.push(`"${storedName(paths[0])}" is missing`);
    for (const { path, entry } of others) {
      used.add(entry);
      if (await areEqual(first.entry, entry)) continue;
      // As in transformers, the file's two values win over the config's tie.
      const [[layer, field] = [], own] = [fieldAt(model, path), asParameter(empty(target.shape, { device: "cpu" }))];
      if (layer && field) reads.set(Object.assign(layer, { [field]: own })[field] as Tensor, entry);
      else problems.push(`"${first.entry.name}" and "${entry.name}" differ, but are one tensor in the model`);
    }
  }
  for (const [target, entry] of reads) {
    used.add(entry);
    if (!fits(target, entry))
      problems.push(`"${entry.name}" is ${formatType(entry)} and should be ${formatType(target)}`);
  }
  for (const [path, entry] of base) {
    const isOfHead = base === all && path.split(".")[0] === "lm_head";
    if (used.has(entry) || isOfHead || leeway.isLeftOut(path) || path.search(architecture.ignored ?? /^$/) >= 0)
      continue;
    problems.push(`"${entry.name}" is not in the model`);
  }
  if (problems.length > 0)
    throw new NodegradError(
      "STATE_MISMATCH",
      origin.from,
      `its weights do not fit its config.json, for ${definition.task}: ${listed(problems)}.`,
    );

  const packingOf = quantizerFor(model, quantize);
  for (const [target, entry] of reads) await readInto(target, entry, packingOf(target));
  const spread = config.number("initializer_range", 0.02);
  for (const [path, target] of fresh)
    target.assign(
      path.endsWith("bias")
        ? 0
        : target.shape.length === 1
          ? 1
          : randn(target.shape, { device: target.device }).mul(spread),
    );
  const names = [...pathsByTensor(model)].flatMap(([target, [path]]) =>
    reads.has(target) ? [[path, reads.get(target)?.name ?? ""] as const] : [],
  );
  definition.storedNames = new Map(names);
  definition.fresh = [...new Set(Array.from(fresh.keys(), layerPathOf))];
}
