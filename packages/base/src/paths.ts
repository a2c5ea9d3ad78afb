import { readlinkSync, realpathSync } from "node:fs";
import { basename, dirname, join, resolve } from "node:path";
import { fileURLToPath } from "node:url";
import { invalidArgument } from "./arguments.js";

export function filePath(where: string, path: string | URL): string {
  if (path instanceof URL && path.protocol === "file:") return fileURLToPath(path);
  if (typeof path === "string" && path !== "") return path;
  throw invalidArgument(where, "the path", "a string or a file: URL", path);
}

/** Where a write to `path` would land: absolute, and through every link, even if its end does not exist yet. */
export function realPathOf(path: string): string {
  try {
    return realpathSync.native(path);
  } catch (error) {
    // Any other failure, such as a loop of links, is the write's to report.
    if ((error as NodeJS.ErrnoException).code !== "ENOENT" || dirname(path) === path) return resolve(path);
  }
  const last = join(realPathOf(dirname(path)), basename(path));
  try {
    return realPathOf(resolve(dirname(last), readlinkSync(last)));
  } catch {
    return last;
  }
}

/** The end of the work that was last asked for on each path. */
const queues = new Map<string, Promise<unknown>>();

/** Runs `work` with the real path, after all that this thread has asked for on that path before. */
export function inOrder<T>(path: string, work: (realPath: string) => Promise<T>): Promise<T> {
  const realPath = realPathOf(path);
  // Many file systems take these for one name. On the others, two files only wait for each other.
  const key = realPath.normalize().toLowerCase();
  const result = (queues.get(key) ?? Promise.resolve()).then(() => work(realPath));
  const end: Promise<unknown> = result.catch(() => {}).then(() => queues.get(key) === end && queues.delete(key));
  queues.set(key, end);
  return result;
}
