import { isRecord } from "@nodegrad/base/internal";
import { formatShape } from "@nodegrad/graph/internal";
import { NodegradError, Tensor } from "@nodegrad/tensor";
import { mapTree } from "@nodegrad/tensor/internal";
import { WHERE } from "./objective.js";

/** A misspelt name would let its field be split, unnoticed where it is as long as the batch. */
function requireFields(batch: unknown, shared: readonly string[]): void {
  if (shared.length === 0) return;
  const fields =
    batch instanceof Map || Array.isArray(batch)
      ? Array.from(batch.keys(), String)
      : Object.keys(isRecord(batch) ? batch : {});
  const absent = shared.find((name) => !fields.includes(name));
  if (absent === undefined) return;
  const has = fields.length > 0 ? `the fields ${fields.map((field) => `"${field}"`).join(", ")}` : "no fields";
  throw new NodegradError("INVALID_ARGUMENT", WHERE, `shared names "${absent}", but the batch has ${has}.`);
}

/** Replaces each tensor that has a row per sample: not the scalars, nor those in shared fields. */
function mapSampled(
  batch: unknown,
  shared: readonly string[],
  replace: (tensor: Tensor, field: string) => unknown,
): unknown {
  const map = (field: string, tree: unknown): unknown =>
    shared.includes(field)
      ? tree
      : mapTree(tree, (leaf) => (leaf instanceof Tensor && leaf.shape.length > 0 ? replace(leaf, field) : leaf));
  if (Array.isArray(batch)) return batch.map((item, index) => map(String(index), item));
  if (batch instanceof Map) return new Map(Array.from(batch, ([key, item]) => [key, map(String(key), item)]));
  return isRecord(batch)
    ? Object.fromEntries(Object.entries(batch).map(([key, item]) => [key, map(key, item)]))
    : map("", batch);
}

/** The length of the first such tensor. */
export function samplesIn(batch: unknown, shared: readonly string[]): number | undefined {
  requireFields(batch, shared);
  let samples: number | undefined;
  mapSampled(batch, shared, ({ shape }) => {
    samples ??= shape[0];
  });
  return samples;
}

/** The length of them all. */
export function samplesToSplit(batch: unknown, shared: readonly string[]): number {
  requireFields(batch, shared);
  let first: { field: string; shape: readonly number[] } | undefined;
  mapSampled(batch, shared, ({ shape }, field) => {
    first ??= { field, shape };
    if (shape[0] === first.shape[0]) return;
    const problem = `the batch is split along axis 0, but "${first.field}" is ${formatShape(first.shape)} and "${field}" is ${formatShape(shape)}.`;
    throw new NodegradError(
      "SHAPE_MISMATCH",
      WHERE,
      `${problem} Name a field that every micro-batch should get whole in the shared option.`,
    );
  });
  if (first !== undefined && first.shape[0] > 0) return first.shape[0];
  throw new NodegradError("SHAPE_MISMATCH", WHERE, "the batch is split along axis 0, but has no tensor with any rows.");
}

export interface MicroBatch {
  readonly data: unknown;
  readonly first: number;
  readonly samples: number;
}

/** Part `index` of `count`, whose sizes differ by 1 at most. With fewer samples than parts, the last are undefined. */
export function microBatchOf(
  batch: unknown,
  shared: readonly string[],
  total: number,
  index: number,
  count: number,
): MicroBatch | undefined {
  const [least, longer] = [Math.floor(total / count), total % count];
  const [first, samples] = [index * least + Math.min(index, longer), least + Number(index < longer)];
  return samples === 0
    ? undefined
    : { data: mapSampled(batch, shared, (tensor) => tensor.slice(first, first + samples)), first, samples };
}
