import { byteLengthOf, type TensorType } from "@nodegrad/graph/internal";
import { Memory } from "@nodegrad/runtime";
import { allocateBytes } from "@nodegrad/runtime/internal";

const ALIGNMENT = 64;

/**
 * Buffers that are needed only until a run ends, such as the gradients between a step's two graphs. Runs that never
 * overlap take them from one slab, so a step compiled for many shapes holds one set.
 */
export class Scratch {
  #slab = new ArrayBuffer(0);
  #layouts = new WeakMap<readonly TensorType[], Memory[]>();
  readonly #copies: Memory[] = [];

  /** A list gives the same memory each time, until the slab has to grow. */
  layOut(where: string, types: readonly TensorType[]): readonly Memory[] {
    const known = this.#layouts.get(types);
    if (known) return known;
    const room = types.reduce((sum, type) => sum + roomFor(type), 0);
    if (room > this.#slab.byteLength) {
      this.#slab = allocateBytes(where, room);
      this.#layouts = new WeakMap();
    }
    let start = 0;
    const memories = types.map((type) => {
      const memory = new Memory(new Uint8Array(this.#slab, start, byteLengthOf(type)));
      start += roomFor(type);
      return memory;
    });
    this.#layouts.set(types, memories);
    return memories;
  }

  /** A copy of the input at a position. It is the same memory each time, so that it stays bound. */
  copy(where: string, position: number, bytes: Uint8Array): Memory {
    if (this.#copies[position]?.byteLength !== bytes.length) {
      this.#copies[position] = new Memory(new Uint8Array(allocateBytes(where, bytes.length)));
    }
    this.#copies[position].bytes.set(bytes);
    return this.#copies[position];
  }
}

function roomFor(type: TensorType): number {
  return Math.ceil(byteLengthOf(type) / ALIGNMENT) * ALIGNMENT;
}
