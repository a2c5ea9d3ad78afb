import { contentsOf, tensorsByAnyPath } from "@nodegrad/layers/internal";
import type { Tensor } from "@nodegrad/tensor";

/** Batch norm's buffers are the only ones that are spelt otherwise in a checkpoint. */
export function storedName(path: string): string {
  return path.replace(/\.(runningMean|runningVar|numBatchesTracked)$/, (name) =>
    name.replaceAll(/[A-Z]/g, (letter) => `_${letter.toLowerCase()}`),
  );
}

/** Each tensor with all of its paths. */
export function pathsByTensor(model: object): Map<Tensor, string[]> {
  const paths = new Map<Tensor, string[]>();
  for (const [path, tensor] of tensorsByAnyPath(model)) paths.set(tensor, [...(paths.get(tensor) ?? []), path]);
  return paths;
}

/** The layer and the field that a tensor's path ends in, unless that layer is itself shared. */
export function fieldAt(model: object, path: string): [layer: Record<string, unknown>, field: string] | undefined {
  const { modules, modulePaths } = contentsOf(model);
  const layer = modules[modulePaths.indexOf(layerPathOf(path))];
  return layer && [layer, path.slice(path.lastIndexOf(".") + 1)];
}

export function layerPathOf(path: string): string {
  return path.slice(0, Math.max(path.lastIndexOf("."), 0));
}

/** At most a few of many complaints. */
export function listed(problems: readonly string[]): string {
  const more = problems.length > 5 ? `; and ${problems.length - 5} more` : "";
  return `${problems.slice(0, 5).join("; ")}${more}`;
}
