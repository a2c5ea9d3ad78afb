import { NodegradError } from "@nodegrad/tensor";
import { range } from "../run/batches.js";
import type { Context } from "../run/job.js";
import { counted, option, quoted } from "../run/words.js";
import type { CellReader, Labelled } from "./cells/reader.js";
import { isAbsent, isMissing } from "./cells/readings.js";
import { kindOf } from "./infer.js";
import { naLabelOf } from "./labels.js";
import { rulesOf } from "./rules.js";
import { straysAmong } from "./strays.js";
import { type Column, checkFlat, findColumn, tidy } from "./table.js";

export type Task = "classification" | "regression";
type Warn = (message: string) => void;

const MOST_NUMBERED_CLASSES = 20;
const FEWEST_ROWS_PER_CLASS = 3;

/** Text is classes, and so are two numbers, or a few whole ones that recur. */
export function taskOf(reader: CellReader, column: Column, warn: Warn): Task {
  const kind = kindOf(reader, column, `set ${option("task")} to "classification"`, warn);
  if (kind === "date") {
    const problem = `the target ${quoted(column.name)} holds dates. Predict a number of days instead.`;
    throw new NodegradError("UNSUPPORTED", reader.table.source, problem);
  }
  if (!kind) return "classification";
  const values = reader.values(column, kind).filter((value) => !Number.isNaN(value));
  const distinct = new Set<number>();
  for (const value of values) if (distinct.add(value).size > MOST_NUMBERED_CLASSES) return "regression";
  const recurs = values.length >= FEWEST_ROWS_PER_CLASS * distinct.size;
  return distinct.size <= 2 || (recurs && values.every(Number.isInteger)) ? "classification" : "regression";
}

/** The data's rows with a target and, if there is a second reader, the validation data's. The first says what one is. */
export function labelledParts(readers: readonly CellReader[], name: string, task: Task, context: Context): Labelled[] {
  const { warn } = context;
  const parts = readers.map((reader): Labelled => {
    const column = findColumn(reader.table, name);
    checkFlat(reader.table, column);
    return { reader, column, rows: range(reader.table.rowNumbers.length) };
  });
  const [[main], { mendsTargets }] = [parts, rulesOf(context)];
  const naLabel = mendsTargets && task === "classification" ? naLabelOf(main.column, main.rows) : undefined;
  if (naLabel)
    warn(
      `In ${quoted(main.column.name)}, ${quoted(naLabel)} is taken as a label like the others. Where it means missing, empty the cell.`,
    );
  const present = parts.map((part) => {
    const { reader, column } = part;
    const isNone = task === "regression" || isAllNumbers(reader, column) ? isMissing : isAbsent;
    const lacks = (row: number): boolean => isNone(column.at(row)) && tidy(String(column.at(row))) !== naLabel;
    return without(part, lacks, "missing", warn);
  });
  if (!mendsTargets || task !== "regression") return present;
  const isStray = straysAmong(valuesOf([present[0]]));
  return present.map((part) => {
    const values = part.reader.values(part.column, "number");
    return without(part, (row) => isStray(values[row]), "far from all others", warn);
  });
}

function without(part: Labelled, isUnfit: (row: number) => boolean, why: string, warn: Warn): Labelled {
  const [{ table }, { column, rows: all }] = [part.reader, part];
  const [rows, first] = [all.filter((row) => !isUnfit(row)), all.find(isUnfit)];
  if (rows.length === 0)
    throw new NodegradError("BAD_FILE", table.source, `the target ${quoted(column.name)} is ${why} in every row.`);
  if (first !== undefined) {
    const example = `such as ${quoted(column.at(first))} in row ${table.rowNumbers[first]}`;
    warn(
      `Left out ${counted(all.length - rows.length, "row")} of ${table.source} whose ${quoted(column.name)} is ${why}, ${example}.`,
    );
  }
  return { ...part, rows };
}

function isAllNumbers(reader: CellReader, column: Column): boolean {
  const { readable, unreadable } = reader.survey(column, "number");
  return readable > 0 && unreadable === 0;
}

/** The targets of all the parts, end to end. */
export function valuesOf(parts: readonly Labelled[]): Float64Array {
  const joined = new Float64Array(parts.reduce((total, { rows }) => total + rows.length, 0));
  let filled = 0;
  for (const { reader, column, rows } of parts) {
    const values = reader.values(column, "number");
    for (const row of rows) joined[filled++] = values[row];
  }
  return joined;
}
