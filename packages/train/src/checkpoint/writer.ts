import { access, constants } from "node:fs/promises";
import { cannotWrite, inOrder } from "@nodegrad/base/internal";
import { FolderLock } from "@nodegrad/device/internal";
import { removeUnfinished } from "./folder.js";

/** The lock that a writer holds for the length of a `fit`. */
const held = new WeakMap<object, { readonly path: string; readonly lock: FolderLock }>();

/** Keeps other writers out of the folder until the result is called. */
export function holdFolder(where: string, writer: object, folder: string): Promise<() => Promise<void>> {
  return inOrder(folder, async (path) => {
    const lock = new FolderLock(where, path);
    try {
      // So that a run does not find out at its first checkpoint, which may be hours away.
      await access(path, constants.W_OK);
      await removeUnfinished(path);
    } catch (cause) {
      lock.release();
      throw cannotWrite(where, `a checkpoint into ${folder}`, cause);
    }
    held.set(writer, { path, lock });
    return () =>
      inOrder(path, async () => {
        held.delete(writer);
        lock.release();
      });
  });
}

/** Runs `write` under the folder's lock, after the writes that were asked for before. */
export function asWriter(
  where: string,
  writer: object,
  folder: string,
  write: (path: string) => Promise<void>,
): Promise<void> {
  return inOrder(folder, (path) => {
    const own = held.get(writer);
    if (own?.path === path) {
      own.lock.renew();
      return write(path);
    }
    const lock = new FolderLock(where, path);
    return write(path).finally(() => lock.release());
  });
}
