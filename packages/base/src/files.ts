import { randomUUID } from "node:crypto";
import { mkdir, open, rename, rm } from "node:fs/promises";
import { dirname } from "node:path";
import { fileURLToPath } from "node:url";
import { invalidArgument } from "./arguments.js";
import { NodegradError } from "./errors.js";

export function filePath(where: string, path: string | URL): string {
  if (path instanceof URL && path.protocol === "file:") return fileURLToPath(path);
  if (typeof path === "string" && path !== "") return path;
  throw invalidArgument(where, "the path", "a string or a file: URL", path);
}

/** Readers see the old file or the new one, never a part. */
export async function writeAtomically(where: string, path: string, pieces: Iterable<Uint8Array>): Promise<void> {
  const partial = `${path}.${randomUUID()}.partial`;
  try {
    await mkdir(dirname(path), { recursive: true });
    const file = await open(partial, "wx");
    try {
      for (const piece of pieces) await file.writeFile(piece);
      await file.sync();
    } finally {
      await file.close();
    }
    await rename(partial, path);
  } catch (cause) {
    await rm(partial, { force: true }).catch(() => {});
    throw new NodegradError("WRITE_FAILED", where, `cannot write ${path}: ${(cause as Error).message}.`, { cause });
  }
}
