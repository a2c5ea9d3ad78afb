import type { Tensor } from "@nodegrad/tensor";
import { isParameter, viewOf } from "@nodegrad/tensor/internal";

/** Among a module's tensors, those that are slices of another, each with that other. They hold nothing of their own. */
export function slicesAmong(tensors: Iterable<Tensor>): Map<Tensor, Tensor> {
  const all = [...tensors];
  const owners = new Map<object, Tensor>();
  for (const tensor of all) {
    const { storage, isWhole } = viewOf(tensor);
    if (isParameter(tensor) || (isWhole && !owners.has(storage))) owners.set(storage, tensor);
  }
  const slices = new Map<Tensor, Tensor>();
  for (const tensor of all) {
    const owner = owners.get(viewOf(tensor).storage);
    if (owner !== undefined && owner !== tensor) slices.set(tensor, owner);
  }
  return slices;
}
