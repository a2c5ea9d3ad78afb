import type { Tensor } from "@nodegrad/tensor";
import { isParameter } from "@nodegrad/tensor/internal";
import { type Contents, contentsOf } from "./fields.js";
import { stateOf } from "./state.js";

/** The module that has listed each tensor, or the largest of several. */
const owners = new WeakMap<Tensor, { readonly module: object; readonly path: string; readonly size: number }>();
const noted = new WeakSet<Contents>();

export function noteOwner(module: object): void {
  const contents = contentsOf(module);
  if (noted.has(contents)) return;
  noted.add(contents);
  const { size } = contents.tensors;
  for (const [path, tensor] of contents.tensors) {
    if (size >= (owners.get(tensor)?.size ?? 0)) owners.set(tensor, { module, path, size });
  }
}

/** The buffers of the modules whose `parameters()` gave these, named in the same manner. */
export function buffersBeside(parameters: ReadonlyMap<string, Tensor>): Map<string, Tensor> {
  const prefixes = new Map<object, string>();
  for (const [name, tensor] of parameters) {
    const { module, path = "" } = owners.get(tensor) ?? {};
    if (module && !prefixes.has(module))
      prefixes.set(module, name.endsWith(path) ? name.slice(0, -path.length) : `${name}.`);
  }
  const buffers = new Map<string, Tensor>();
  for (const [module, prefix] of prefixes) {
    for (const [path, tensor] of stateOf(module)) if (!isParameter(tensor)) buffers.set(prefix + path, tensor);
  }
  return buffers;
}
