import { stringify } from "csv-stringify/sync";
import type { PredictionColumns } from "../run/predict.js";
import { readNumber } from "./cells/numbers.js";
import type { CellReader } from "./cells/reader.js";
import { type Cell, fold } from "./table.js";

const ROWS_PER_PIECE = 256;
const FORMULA = /^\s*[=+\-@＝＋－＠]./s;

/** An apostrophe keeps a spreadsheet from running text as a formula. The library's own option would also mark -5. */
function asText(cell: Cell): string {
  const text = String(cell);
  return FORMULA.test(text) && [readNumber(text)].flat().every(Number.isNaN) ? `'${text}` : text;
}

/** The table with its predictions as further columns, in its own delimiter and decimal mark. */
export async function* csvOf<Prediction>(
  reader: CellReader,
  predictions: AsyncIterable<Prediction>,
  added: PredictionColumns<Prediction>,
): AsyncIterable<string> {
  const [{ columns, delimiter: own = "," }, shown] = [reader.table, reader.decimalOfTable()];
  // A single column shows no delimiter. It was read with whichever its cells lack.
  const delimiter = columns.length === 1 && shown !== "," ? "," : own;
  const mark = shown ?? (delimiter === ";" ? "," : ".");
  const taken = new Set(columns.map(({ name }) => fold(name)));
  const unused = (name: string): string => (taken.has(name) ? unused(`${name}_`) : name);
  const write = (rows: Cell[][]): string =>
    stringify(
      rows.map((cells) => cells.map(asText)),
      { delimiter, quoted_match: /[\r\n]/ },
    );
  const number = (value: number): string => String(value).replace(".", mark);

  let [rows, done]: [Cell[][], number] = [[[...columns.map(({ name }) => name), ...added.headings.map(unused)]], 0];
  for await (const prediction of predictions) {
    rows.push([...columns.map((column) => column.at(done)), ...added.cells(prediction, number)]);
    if (++done % ROWS_PER_PIECE > 0) continue;
    yield write(rows);
    rows = [];
  }
  if (rows.length > 0) yield write(rows);
}
