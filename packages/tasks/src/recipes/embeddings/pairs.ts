import { NodegradError } from "@nodegrad/tensor";
import { range } from "../../run/batches.js";
import { copyKey, splitApart } from "../../run/copies.js";
import type { Context } from "../../run/job.js";
import { groupsOf, type Split, splitAsGiven, splitAtRandom } from "../../run/split.js";
import { counted } from "../../run/words.js";
import type { TableSource } from "../../table/read/read.js";
import { findColumn } from "../../table/table.js";
import { splitInTime } from "../../table/time.js";
import { readParts, textsOf } from "../../text/rows.js";
import type { EmbeddingsOptions } from "./options.js";

export const WHERE = "trainEmbeddings";
const FEWEST_QUERIES = 10;

export interface Pairs {
  /** The columns' names, the document's first. */
  readonly columns: readonly string[];
  /** For each pair, its query and its document as they are written. */
  readonly texts: readonly [queries: readonly string[], documents: readonly string[]];
  /** For each pair, numbers that copies of a text share, on either side. */
  readonly queries: Int32Array;
  readonly documents: Int32Array;
  /** Each query's documents. */
  readonly answers: ReadonlyMap<number, ReadonlySet<number>>;
  readonly split: Split;
}

export async function readPairs(data: TableSource, options: EmbeddingsOptions, context: Context): Promise<Pairs> {
  const names = [options.query, options.document] as const;
  const parts = (await readParts(WHERE, data, names, options, context)).map((reader) => {
    const { table } = reader;
    const all = range(table.rowNumbers.length);
    const sides = names.map((name) => textsOf(table, name, all));
    const isWhole = (row: number): boolean => sides.every((texts) => texts[row].trim() !== "");
    const [rows, gap] = [all.filter(isWhole), all.find((row) => !isWhole(row))];
    if (rows.length === 0)
      throw new NodegradError("BAD_FILE", table.source, "has no row with both a query and a document.");
    if (gap !== undefined)
      context.warn(
        `Left out ${counted(all.length - rows.length, "row")} of ${table.source} without a query or a document, such as row ${table.rowNumbers[gap]}.`,
      );
    return { reader, rows, sides };
  });
  const side = (index: number) => parts.flatMap(({ rows, sides }) => Array.from(rows, (row) => sides[index][row]));
  const texts = [side(0), side(1)] as const;
  const { ids } = groupsOf(context.version === 1 ? texts.flat() : texts.flat().map(copyKey));
  const [queries, documents] = [ids.slice(0, texts[0].length), ids.slice(texts[0].length)];
  const answers = new Map<number, Set<number>>();
  for (const [pair, query] of queries.entries())
    answers.set(query, (answers.get(query) ?? new Set()).add(documents[pair]));

  const [main, given] = parts;
  const { table } = main.reader;
  const [queryCount, documentCount] = [queries, documents].map(
    (side) => new Set(side.subarray(0, main.rows.length)).size,
  );
  const found = `${counted(queryCount, "different query", "different queries")} and ${counted(documentCount, "document")}`;
  if (queryCount < FEWEST_QUERIES || documentCount < 2)
    throw new NodegradError("BAD_FILE", table.source, `has ${found}, and training needs ${FEWEST_QUERIES} and 2.`);
  context.say(`Read ${counted(main.rows.length, "pair")} from ${table.source}: ${found}.`);
  const fixed = given
    ? splitAsGiven(main.rows.length, given.rows.length)
    : options.time === undefined
      ? undefined
      : splitInTime(main, findColumn(table, options.time), context);
  const keys = context.version > 1 ? groupsOfPairs(queries, documents, answers) : undefined;
  const split = splitApart(fixed, (groups) => splitByGroup(groups ?? queries, context), keys, context, "pair");
  const columns = names.map((name) => findColumn(table, name).name).reverse();
  return { columns, texts, queries, documents, answers, split };
}

function splitByGroup(groups: ArrayLike<unknown>, context: Context): Split {
  if (context.version > 1) return splitAtRandom(groups.length, context, groups);
  const { ids, count } = groupsOf(groups);
  const heldOut = new Set(splitAtRandom(count, context).validation);
  const those = (wanted: boolean) => range(ids.length).filter((pair) => heldOut.has(ids[pair]) === wanted);
  return { method: "random", training: those(false), validation: those(true) };
}

/** A query's pairs stay together, so that no held-out query was trained on. So do a pair and its reverse. */
function groupsOfPairs(queries: Int32Array, documents: Int32Array, answers: Pairs["answers"]): Int32Array {
  const parents = range(2 * queries.length);
  const rootOf = (text: number): number => {
    let at = text;
    for (; parents[at] !== at; at = parents[at]) parents[at] = parents[parents[at]];
    return at;
  };
  for (const [pair, query] of queries.entries())
    if (answers.get(documents[pair])?.has(query)) parents[rootOf(query)] = rootOf(documents[pair]);
  return queries.map(rootOf);
}
