import type { Steps } from "./communicator.js";

/** Bytes on the host that take part in a collective. */
export interface Parcel {
  /** Shorter than `length` once their buffer has been transferred or shrunk. */
  readonly bytes: Uint8Array;
  readonly length: number;
  /** Called once all of them have been overwritten. */
  received?(): void;
}

interface Piece {
  readonly parcel: Parcel;
  readonly start: number;
  readonly end: number;
}

function isThere({ bytes, length }: Parcel): boolean {
  return bytes.length === length;
}

export interface Conveyor {
  readonly buffer: Uint8Array;
  readonly sends: boolean;
  readonly receives: boolean;
  /** Replaces the first bytes of the buffer with their result. */
  transfer(bytes: number): Steps<void>;
}

/**
 * Passes parcels through a buffer, end to end: small ones share a transfer, and a large one takes several. One that is
 * gone keeps its place, so that the ranks stay in step.
 */
export function* convey(parcels: Iterable<Parcel>, { buffer, sends, receives, transfer }: Conveyor): Steps<void> {
  let pieces: Piece[] = [];
  let filled = 0;

  function* flush(): Steps<void> {
    yield* transfer(filled);
    let at = 0;
    for (const { parcel, start, end } of receives ? pieces : []) {
      if (isThere(parcel)) parcel.bytes.set(buffer.subarray(at, at + end - start), start);
      at += end - start;
      if (end === parcel.length) parcel.received?.();
    }
    [pieces, filled] = [[], 0];
  }

  for (const parcel of parcels) {
    for (let start = 0; start < parcel.length; ) {
      const end = Math.min(parcel.length, start + buffer.length - filled);
      if (sends && isThere(parcel)) buffer.set(parcel.bytes.subarray(start, end), filled);
      pieces.push({ parcel, start, end });
      filled += end - start;
      start = end;
      if (filled === buffer.length) yield* flush();
    }
  }
  if (filled > 0) yield* flush();
}
