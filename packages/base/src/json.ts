import { readFile } from "node:fs/promises";
import { NodegradError } from "./errors.js";
import { writeAtomically } from "./files.js";

/** Undefined if there is no such file. */
export async function readJson(path: string): Promise<unknown> {
  try {
    return JSON.parse(new TextDecoder().decode(await readFile(path)));
  } catch (cause) {
    const { code, message } = cause as NodeJS.ErrnoException;
    if (code === "ENOENT") return undefined;
    const problem = code === "ENOTDIR" ? "a folder is needed, and this path leads through a file" : message;
    throw new NodegradError("BAD_FILE", path, `cannot be read: ${problem}.`, { cause });
  }
}

export function writeJson(where: string, path: string, value: unknown): Promise<void> {
  return writeAtomically(where, path, [Buffer.from(`${JSON.stringify(value, undefined, 2)}\n`)]);
}
