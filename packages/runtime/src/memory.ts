import type { Pointer } from "./api.js";
import { environment } from "./environment.js";
import { RuntimeError } from "./errors.js";
import type { Gpu } from "./providers.js";

let nextId = 1;

/** Bytes that a session can read or write, on the host or on a GPU. */
export abstract class Region {
  /** Lets a session recognise the memory it has already bound, without holding on to it. */
  readonly id: number = nextId++;
  abstract readonly byteLength: number;
  abstract readonly gpu: Gpu | undefined;

  /** Why the bytes cannot be used as elements of this alignment, if they cannot. */
  abstract fault(alignment: number): string | undefined;

  /** The runtime's `OrtMemoryInfo`, and the address. */
  abstract locate(): readonly [info: Pointer, data: Pointer | ArrayBufferView];
}

/** Host memory. It keeps its array alive, which the runtime's own values do not. */
export class Memory extends Region {
  readonly gpu: undefined;
  readonly bytes: Uint8Array;
  readonly byteLength: number;

  constructor(array: ArrayBufferView) {
    super();
    // Not `instanceof`, which fails for arrays from another realm, such as a test runner's sandbox.
    if (!ArrayBuffer.isView(array)) throw new RuntimeError("RUNTIME_MISUSE", "Memory: expected a typed array.");
    // V8 keeps small arrays inside its heap, where they move. Reading `buffer` gives them a fixed address.
    this.bytes = new Uint8Array(array.buffer, array.byteOffset, array.byteLength);
    this.byteLength = array.byteLength;
  }

  fault(alignment: number): string | undefined {
    if (this.bytes.byteLength !== this.byteLength) return "was transferred or resized";
    return this.bytes.byteOffset % alignment === 0 ? undefined : "does not start at a multiple of its element size";
  }

  locate(): readonly [Pointer, ArrayBufferView] {
    return [environment().hostMemory, this.bytes];
  }
}
