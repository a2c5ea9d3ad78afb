import type { Module } from "@nodegrad/layers";
import { stateOf } from "@nodegrad/layers/internal";
import { empty, type Tensor } from "@nodegrad/tensor";
import { onHost, viewOf } from "@nodegrad/tensor/internal";
import { definitionOf } from "../definition/definition.js";
import { PretrainedModel } from "../definition/model.js";
import { readInto, withCheckpoint } from "../files/checkpoint.js";

function bytesOf(tensor: Tensor): Uint8Array {
  return onHost("saveAdapter", viewOf(tensor)).memory("saveAdapter").bytes;
}

/** Among `paths`, the tensors that differ from the model's own files, as after earlier training or a merge. */
export async function changedTensors(model: Module, paths: readonly string[]): Promise<Tensor[]> {
  const [state, changed] = [stateOf(model), [] as Tensor[]];
  // What is still packed has never been written to.
  const candidates = paths.filter((path) => !viewOf(state.get(path) as Tensor).storage.packed);
  if (!(model instanceof PretrainedModel)) return changed;
  const { origin, storedNames } = definitionOf(model);
  await withCheckpoint(origin.folder, async (stored) => {
    for (const path of candidates) {
      const [tensor, entry] = [state.get(path) as Tensor, stored.get(storedNames.get(path) ?? "")];
      if (!entry) continue;
      const dtype = tensor.dtype === "int64" ? "int64" : "float32";
      const original = empty(tensor.shape, { dtype, device: "cpu" });
      await readInto(original, entry);
      if (
        Buffer.compare(bytesOf(tensor), bytesOf(dtype === tensor.dtype ? original : original.cast(tensor.dtype))) !== 0
      )
        changed.push(tensor);
    }
  });
  return changed;
}
