import { filePath, invalidArgument, NodegradError } from "@nodegrad/base/internal";
import type { Table } from "../table.js";
import { isJson, objectsIn, tableOfObjects } from "./objects.js";
import type { Listener, ReadOptions } from "./request.js";

export type TableSource = string | URL | readonly unknown[];

/** `name` is what to call an array. Each format's libraries load when a file needs them. */
export async function readTable(
  where: string,
  name: string,
  source: TableSource,
  expected: readonly string[],
  { signal, warn }: Listener,
  { encoding, sheet, keepsEmptyRows }: ReadOptions = {},
): Promise<Table> {
  if (Array.isArray(source)) return tableOfObjects(name, source.entries());
  if (typeof source !== "string" && !(source instanceof URL))
    throw invalidArgument(where, name, "a file's path or an array of objects", source);
  const path = filePath(where, source);
  const request = { path, expected, signal, warn, sheet, keepsEmptyRows };
  const { decode, formatOf, readBytes } = await import("./file.js");
  const bytes = await readBytes(path);
  const format = formatOf(path, bytes);
  if (format === "zip") return (await import("./workbook.js")).readWorkbook(bytes, request);
  if (format === "parquet") return (await import("./parquet.js")).readParquet(bytes, request);
  const text = decode(where, path, bytes, encoding);
  if (!/\S/.test(text)) throw new NodegradError("BAD_FILE", path, "is empty.");
  if (isJson(path, text)) return tableOfObjects(path, objectsIn(path, text), JSON.stringify);
  return (await import("./delimited.js")).readDelimited(text, request);
}
