import { readFile, stat } from "node:fs/promises";
import { filePath, invalidArgument, NodegradError } from "@nodegrad/base/internal";
import type { Table } from "../table.js";
import { readJson, tableOfObjects } from "./objects.js";

export type TableSource = string | URL | readonly unknown[];

export interface Listener {
  readonly signal?: AbortSignal;
  warn(message: string): void;
}

const MOST_MEGABYTES = 500;

const CAUSES = new Map([
  ["ENOENT", "there is no such file."],
  ["EISDIR", "is a folder, and a table is one file."],
  ["ERR_ENCODING_INVALID_ENCODED_DATA", 'is not UTF-8 text. In a spreadsheet program, save it as "CSV UTF-8".'],
]);

async function readText(path: string): Promise<string> {
  try {
    if ((await stat(path)).size <= MOST_MEGABYTES * 1e6)
      return new TextDecoder("utf-8", { fatal: true }).decode(await readFile(path));
  } catch (cause) {
    const { code = "", message } = cause as NodeJS.ErrnoException;
    throw new NodegradError("BAD_FILE", path, CAUSES.get(code) ?? `cannot be read: ${message}.`, { cause });
  }
  throw new NodegradError("TOO_LARGE", path, `is over ${MOST_MEGABYTES} MB, the limit for a table. Use a part of it.`);
}

/** `name` is what to call an array. `expected` are names of columns, by which the header is told from a title. */
export async function readTable(
  where: string,
  name: string,
  source: TableSource,
  expected: readonly string[],
  listener: Listener,
): Promise<Table> {
  if (Array.isArray(source)) return tableOfObjects(name, source.entries());
  if (typeof source !== "string" && !(source instanceof URL))
    throw invalidArgument(where, name, "a file's path or an array of objects", source);
  const path = filePath(where, source);
  const text = await readText(path);
  if (!/\S/.test(text)) throw new NodegradError("BAD_FILE", path, "is empty.");
  if (/\.(jsonl?|ndjson)$/i.test(path) || /^\s*\{\s*"/.test(text)) return readJson(path, text);
  return (await import("./delimited.js")).readDelimited(path, Buffer.from(text), expected, listener);
}
