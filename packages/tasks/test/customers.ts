import { writeFileSync } from "node:fs";
import { join } from "node:path";
import { temporaryFolder } from "../../../test-support/folder.js";
import { readTable } from "../dist/table/read/read.js";

/** Whoever has the basic plan and few seats leaves. Each seat costs 50. */
export function customers(count: number, first = 0) {
  return Array.from({ length: count }, (_, place) => {
    const index = first + place;
    const [plan, seats] = [["basic", "team", "enterprise"][index % 3], 1 + ((index * 7) % 40)];
    const day = new Date(Date.UTC(2023, 0, 1 + index)).toISOString().slice(0, 10);
    return { day, plan, seats, bill: 50 * seats + (index % 5), churned: plan === "basic" && seats < 30 ? "yes" : "no" };
  });
}

export function csvOf(rows: readonly object[]): string {
  return `${[Object.keys(rows[0]), ...rows.map(Object.values)].map((cells) => cells.join()).join("\n")}\n`;
}

export function fileWith(content: string | Uint8Array, name = "table.csv"): string {
  const path = join(temporaryFolder(), name);
  writeFileSync(path, content);
  return path;
}

/** A file's table, with its cells row by row. */
export async function readFrom(path: string, expected: string, options = {}) {
  const warnings: string[] = [];
  const table = await readTable("read", "data", path, [expected], { warn: (line) => warnings.push(line) }, options);
  const rows = table.rowNumbers.map((_, row) => table.columns.map((column) => column.at(row)));
  return { table, names: table.columns.map(({ name }) => name), rows, warnings };
}
