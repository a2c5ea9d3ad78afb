import { type DType, empty, type Tensor } from "@nodegrad/tensor";
import { viewOf } from "@nodegrad/tensor/internal";
import type { Parcel } from "./packing.js";

export function bytesOf({ buffer, byteOffset, byteLength }: ArrayBufferView): Uint8Array {
  return new Uint8Array(buffer, byteOffset, byteLength);
}

/**
 * Each tensor's elements on the host, in `dtype` if one is given. Those on a GPU or of another dtype are copied when
 * their turn comes, so that the copies need not all exist at once, and not at all unless their values are `needed`.
 */
export function* staged(tensors: readonly Tensor[], needed: boolean, dtype?: DType): Generator<Parcel> {
  for (const tensor of tensors) {
    const [onHost, travelsAs] = [tensor.device.kind === "cpu", dtype ?? tensor.dtype];
    const as = (x: Tensor, wanted: DType): Tensor => (x.dtype === wanted ? x : x.cast(wanted));
    const copy =
      tensor.initialized && (needed || onHost)
        ? as(onHost ? tensor : tensor.copyTo("cpu"), travelsAs)
        : empty(tensor.shape, { dtype: travelsAs, device: "cpu" });
    const { bytes } = viewOf(copy).memory("world");
    const received = (): void => {
      if (copy !== tensor && tensor.initialized) tensor.assign(as(copy, tensor.dtype));
    };
    yield { bytes, length: bytes.length, received };
  }
}
