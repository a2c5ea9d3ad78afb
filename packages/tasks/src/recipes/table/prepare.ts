import { NodegradError } from "@nodegrad/tensor";
import type { SampleView } from "../../goals/mistakes.js";
import type { Context } from "../../run/job.js";
import { splitAsGiven } from "../../run/split.js";
import { counted, option, quoted, shortened, whole } from "../../run/words.js";
import { finderOf, UNKNOWN } from "../../table/categories.js";
import { CellReader } from "../../table/cells/reader.js";
import { isAbsent } from "../../table/cells/readings.js";
import { EncodedRows } from "../../table/encode.js";
import { type Feature, widthOf } from "../../table/features.js";
import { classification, type Goal, regression } from "../../table/goal.js";
import { type ColumnReading, candidateOf, type Inferred, inferFeature, leftOut } from "../../table/infer.js";
import { readTable, type TableSource } from "../../table/read/read.js";
import { rulesOf } from "../../table/rules.js";
import { type Column, findColumn, namedColumns, type Table } from "../../table/table.js";
import { labelledParts, taskOf } from "../../table/target.js";
import { splitInTime } from "../../table/time.js";
import { withoutTotal } from "../../table/totals.js";
import { type TableOptions, WHERE } from "./options.js";

export interface PreparedTable {
  readonly goal: Goal;
  readonly features: readonly Feature[];
  readonly columns: readonly ColumnReading[];
  readonly encoded: EncodedRows;
  readonly view: SampleView;
}

const FEWEST_ROWS = 5;
const MOST_INPUTS = 20_000;
const MOST_COLUMNS_SHOWN = 40;

/** Reads, splits and encodes a table, and says how it read each column. */
export async function prepareTable(data: TableSource, options: TableOptions, context: Context): Promise<PreparedTable> {
  const [{ warn }, rules] = [context, rulesOf(context)];
  const open = async (name: string, source: TableSource): Promise<CellReader> => {
    const written = await readTable(WHERE, name, source, [options.target], context, options);
    const table = withoutTotal(written, warn, rules.holdsTotals);
    if (table.rowNumbers.length === 0) throw new NodegradError("BAD_FILE", table.source, "has no rows.");
    return new CellReader(table, options, rules.grammars);
  };
  const reader = await open("the data", data);
  const { table } = reader;
  const target = findColumn(table, options.target);
  const [ignored, categorical] = [options.ignore, options.categorical].map((names = []) => namedColumns(table, names));
  const time = options.time === undefined ? undefined : findColumn(table, options.time);
  const task = options.task ?? (categorical.has(target) ? "classification" : taskOf(reader, target, warn));

  const readers =
    options.validation === undefined ? [reader] : [reader, await open("the validation data", options.validation)];
  const parts = labelledParts(readers, target.name, task, context);
  const [main, given] = [parts[0], parts.at(1)];
  if (main.rows.length < FEWEST_ROWS) {
    const problem = `has ${counted(main.rows.length, "row")} with a target, and training needs at least ${FEWEST_ROWS}.`;
    throw new NodegradError("BAD_FILE", table.source, problem);
  }
  const fixed = given ? splitAsGiven(main.rows.length, given.rows.length) : time && splitInTime(main, time, context);
  const roleOf = (column: Column) => (categorical.has(column) ? "categorical" : column === time ? "time" : undefined);
  const candidates = new Map(
    table.columns
      .filter((column) => column !== target && !ignored.has(column))
      .map((column) => [column, candidateOf(reader, column, roleOf(column), rules, warn)]),
  );
  const repeats = rules.findRepeats([...candidates.values()], parts, !fixed);
  const goal = (task === "classification" ? classification : regression)(parts, fixed, repeats.keys, context);

  const training = { reader, rows: goal.split.training.map((sample) => main.rows[sample]), repeats, rules, warn };
  const inferred = table.columns.map((column): Inferred => {
    if (column === target) return { reading: { name: column.name, readAs: "target", note: goal.note } };
    const candidate = candidates.get(column);
    return candidate ? inferFeature(candidate, training) : leftOut(column, "ignored");
  });
  const [columns, features] = [
    inferred.map(({ reading }) => reading),
    inferred.flatMap(({ feature }) => feature ?? []),
  ];
  sayColumns(table, columns, context);
  checkFeatures(table, features);

  const encoded = new EncodedRows(features, main.rows.length + (given?.rows.length ?? 0)).append(reader, main.rows);
  if (given) encoded.append(given.reader, given.rows, { warn, showsCells: false });
  const heldOut = goal.split.validation.map((sample) =>
    given ? given.rows[sample - main.rows.length] : main.rows[sample],
  );
  return { goal, features, columns, encoded, view: viewOf((given ?? main).reader.table, heldOut, features) };
}

function checkFeatures({ source }: Table, features: readonly Feature[]): void {
  if (features.length === 0)
    throw new NodegradError(
      "BAD_FILE",
      source,
      `no column is left to learn from: each is ignored, empty, constant or an id. Name text that barely repeats in ${option("categorical")} to use it.`,
    );
  const inputs = features.reduce((total, feature) => total + widthOf(feature), 0);
  if (inputs <= MOST_INPUTS) return;
  const problem = `its columns and categories make ${whole(inputs)} inputs, and the limit is ${whole(MOST_INPUTS)}. Ignore some.`;
  throw new NodegradError("TOO_LARGE", source, problem);
}

function sayColumns({ source, rowNumbers }: Table, columns: readonly ColumnReading[], { say }: Context): void {
  const names = columns.map(({ name }) => quoted(name).slice(1, -1));
  const width = Math.min(Math.max(...names.map((name) => name.length)), 30);
  say(`Read ${counted(rowNumbers.length, "row")} from ${source}:`);
  for (const [index, { readAs, note }] of columns.entries())
    say(`  ${names[index].padEnd(width)}  ${readAs.padEnd(8)}  ${note}`);
}

/** Only what the model saw is shown, so ignored columns, ids and rare values stay out of the report. */
function viewOf(table: Table, rows: Int32Array, features: readonly Feature[]): SampleView {
  const shown = features.slice(0, MOST_COLUMNS_SHOWN).map((feature) => {
    const [column, find] = [
      findColumn(table, feature.name),
      feature.kind === "category" && finderOf(feature.categories),
    ];
    const textAt = (row: number): string => {
      const cell = column.at(row);
      return find && find(cell) === UNKNOWN && !isAbsent(cell) ? "(rare)" : shortened(String(cell), 60);
    };
    return { heading: shortened(column.name, 40), textAt };
  });
  return {
    headings: ["row", ...shown.map(({ heading }) => heading)],
    cells: (place) => [table.rowNumbers[rows[place]], ...shown.map(({ textAt }) => textAt(rows[place]))],
  };
}
