import { NodegradError } from "@nodegrad/tensor";
import { type FileMetaData, parquetMetadata, parquetRead, parquetSchema, type SchemaElement } from "hyparquet";
import { compressors } from "hyparquet-compressors";
import { writeDate, writeTime } from "../cells/dates.js";
import { type Cell, type Column, checkSize, type Table, tidy } from "../table.js";
import { checkBytes } from "./file.js";
import { cellOf, isNested } from "./objects.js";
import type { Request } from "./request.js";

const PER_MILLISECOND = { MILLIS: 1, MICROS: 1e3, NANOS: 1e6 };

/** Parquet keeps instants. pandas notes beside them the zone in which it shows each column. */
function zonesOf({ key_value_metadata: entries = [] }: FileMetaData): Map<string, string | undefined> {
  const noted: { columns?: { field_name: string; metadata?: { timezone?: string } }[] } = JSON.parse(
    entries.find(({ key }) => key === "pandas")?.value ?? "{}",
  );
  return new Map(noted.columns?.map(({ field_name, metadata }) => [field_name, metadata?.timezone]));
}

/** A float32 of 0.1 is 0.1, as it would be printed, and not 0.10000000149. */
function shortest(value: number): number {
  for (let digits = 6; digits < 9; digits++) {
    const short = Number(value.toPrecision(digits));
    if (Math.fround(short) === value) return short;
  }
  return value;
}

function cellFor(value: unknown, { type, logical_type: logical }: SchemaElement, zone: string | undefined): Cell {
  if (value === null || value === undefined) return "";
  if (value instanceof Date) return writeDate(value.getTime(), zone);
  if (logical?.type === "TIME") return writeTime(Number(value) / PER_MILLISECOND[logical.unit]);
  if (typeof value === "bigint" && Number.isSafeInteger(Number(value))) return Number(value);
  return cellOf(type === "FLOAT" && typeof value === "number" ? shortest(value) : value, (nested) =>
    JSON.stringify(nested, (_, part) => (typeof part === "bigint" ? String(part) : part)),
  );
}

export async function readParquet(bytes: Buffer, { path, signal }: Request): Promise<Table> {
  try {
    const file = new Uint8Array(bytes).buffer;
    const metadata = parquetMetadata(file);
    const [fields, rows, zones] = [parquetSchema(metadata).children, Number(metadata.num_rows), zonesOf(metadata)];
    checkSize(path, rows, fields.length);
    checkBytes(
      path,
      metadata.row_groups.reduce((total, group) => total + Number(group.total_byte_size), 0),
    );
    const columns: Column[] = [];
    for (const { element } of fields) {
      signal?.throwIfAborted();
      let values: unknown[][] = [];
      await parquetRead({ file, metadata, compressors, columns: [element.name], onComplete: (all) => (values = all) });
      const cells = values.map(([value]) => cellFor(value, element, zones.get(element.name)));
      const nestedAt = values.findIndex(([value]) => isNested(value));
      columns.push({
        name: tidy(element.name),
        at: (row) => cells[row],
        nestedAt: nestedAt < 0 ? undefined : nestedAt,
        isIndex: /^__index_level_\d+__$/.test(element.name),
      });
    }
    return { source: path, columns, rowNumbers: Array.from({ length: rows }, (_, row) => row + 1) };
  } catch (cause) {
    if (cause instanceof NodegradError || signal?.aborted) throw cause;
    throw new NodegradError("BAD_FILE", path, `cannot be read as Parquet: ${(cause as Error).message}.`, { cause });
  }
}
