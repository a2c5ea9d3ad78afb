// A save takes its values at the call, and ends later. A copy of a large model would double the memory.
import { closeSync, mkdirSync, openSync, rmSync, statSync, writeFileSync } from "node:fs";
import { dirname } from "node:path";
import { type Contents, cannotWrite } from "./files.js";
import { partialPathOf } from "./partial.js";
import { realPathOf } from "./paths.js";

const MOST_COPIED_BYTES = 2 ** 25;

/** The pieces as they are now, to be written to `path`: copies of a few, and otherwise a partial file beside it. */
export function heldFor(where: string, path: string, pieces: Iterable<Uint8Array>): Contents {
  const [target, copies] = [realPathOf(path), [] as Uint8Array[]];
  const partial = partialPathOf(target);
  let file: number | undefined;
  try {
    const old = statSync(target, { throwIfNoEntry: false });
    let room = old && !old.isFile() ? Number.POSITIVE_INFINITY : MOST_COPIED_BYTES;
    for (const piece of pieces) {
      room -= piece.length;
      if (room >= 0) {
        copies.push(new Uint8Array(piece));
        continue;
      }
      if (file === undefined) mkdirSync(dirname(target), { recursive: true });
      file ??= openSync(partial, "wx", old ? 0o600 : 0o666);
      for (const each of [...copies.splice(0), piece]) writeFileSync(file, each);
    }
  } catch (cause) {
    if (file !== undefined) {
      closeSync(file);
      rmSync(partial, { force: true });
    }
    throw cannotWrite(where, path, cause);
  }
  if (file === undefined) return copies;
  closeSync(file);
  return { partial };
}
