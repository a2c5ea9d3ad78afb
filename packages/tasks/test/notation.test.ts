import { readFileSync } from "node:fs";
import { join } from "node:path";
import { setThreadCount } from "@nodegrad/runtime";
import { loadPredictor, trainTable } from "@nodegrad/tasks";
import { expect, test } from "vitest";
import { expectRejection } from "../../../test-support/expect.js";
import { temporaryFolder } from "../../../test-support/folder.js";
import { GRAMMARS_OF_VERSION_1 } from "../dist/table/cells/grammars.js";
import { CellReader } from "../dist/table/cells/reader.js";
import { EncodedRows } from "../dist/table/encode.js";
import { kindOf } from "../dist/table/infer.js";
import { tableOfObjects } from "../dist/table/read/objects.js";
import { fileWith } from "./customers.js";

setThreadCount(1);

const readerOf = (cells, grammars = undefined) =>
  new CellReader(tableOfObjects("data", cells.map((cell) => ({ cell })).entries()), {}, grammars);
const many = (make) => Array.from({ length: 30 }, (_, index) => make(index + 1));

function read(cells, grammars = undefined) {
  const [reader, warnings] = [readerOf(cells, grammars), []];
  const [column] = reader.table.columns;
  const kind = kindOf(reader, column, "ignore it", (warning) => warnings.push(warning));
  return { kind, values: kind && Array.from(reader.values(column, kind)), warnings };
}

test.each([
  [
    ["2 kg", "#DIV/0!", "3KG", "#WERT!", "inf"],
    [2, Number.NaN, 3, Number.NaN, Number.NaN],
  ],
  [
    ["1.230,61 EUR", "EUR 7", "€8", "9", " $ -   "],
    [1230.61, 7, 8, 9, Number.NaN],
  ],
  [
    [2, Number.NEGATIVE_INFINITY, "-nan", "EUR -", "($ -)", "- kg", "..", "(blank)", "n.d.", "1.#INF"],
    [2, ...Array(9).fill(Number.NaN)],
  ],
  ...[["EUR1.50"], ["kr. 1,50"], ["Rs.1.5"], ["1.5 sq ft"], ["1.5 K"]].map((cells) => [cells, [1.5]]),
  [
    ["09.2024", "0000/00/00", "00/01/1900", "08.2024", "10.2024"],
    [Date.UTC(2024, 8), Number.NaN, Number.NaN, Date.UTC(2024, 7), Date.UTC(2024, 9)],
  ],
  [
    [Number.MAX_VALUE, "-1.79769313486232E+308", 2],
    [Number.NaN, Number.NaN, 2],
  ],
  [
    ["1 year", "2 years"],
    [1, 2],
  ],
  [
    ["Jan-24", "0000-00-00", "02/2024"],
    [Date.UTC(2024, 0), Number.NaN, Date.UTC(2024, 1)],
  ],
])("the column %j", (cells, values) => {
  expect(read(cells)).toMatchObject({ values, warnings: [] });
});

test.each([
  [(n) => `${n} kg`, "9 lb", /"9 lb" is not in kg/],
  [(n) => `${n} kg`, "9", /"9" is not in kg/],
  [(n) => `${n} mW`, "9 MW", /"9 MW" is not in mw/],
  [(n) => `$${n}`, "€9", /"€9" is not in USD/],
  [(n) => `${n}`, "1.5k", /"1.5k" is not a number/],
  [(n) => `2024-01-${n}`, "15:36", /"15:36" has no day/],
])("units that differ are not equated: %#", (make, odd, message) => {
  expect(() => read([...many(make), odd])).toThrow(message);
});

test("a few sizes in different units are categories", () => {
  expect(read([...many((n) => `${32 << (n % 3)}GB`), "1TB"])).toEqual({ kind: undefined, warnings: [] });
});

test("a resumed run of version 1 finds text where it did", () => {
  const columns = [
    ["2 kg"],
    ["Jan-24"],
    ["01/2024"],
    ["15:36"],
    ["#REF!"],
    ["$1", "€2"],
    ["5 March 2024"],
    ["2024-03"],
  ];
  expect(columns.map((cells) => read(cells, GRAMMARS_OF_VERSION_1).kind)).toEqual([
    ...Array(5),
    "number",
    "date",
    "date",
  ]);
});

test("the time of day is the one that is written, and the trend follows the instant", () => {
  const reader = readerOf(["2024-03-05T06:00+09:00", "2024-03-05T06:00-03:00"]);
  const [hour, mean] = [3_600_000, Date.UTC(2024, 2, 5)];
  const feature = { name: "cell", kind: "date", mean, scale: hour, flagsMissing: false, periods: [24 * hour] };
  const inputs = (isLocal) => [
    ...new EncodedRows([{ ...feature, isLocal }], 2).append(reader, Int32Array.of(0, 1)).data,
  ];
  const near = (values) => values.map((value) => expect.closeTo(value, 5));
  expect(inputs(true)).toEqual(near([-3, 1, 0, 9, 1, 0]));
  const half = Math.SQRT1_2;
  expect(inputs(undefined)).toEqual(near([-3, -half, half, 9, half, -half]));
});

test("a model keeps how its columns were written, and holds new rows to that", async () => {
  const lines = many((n) => `${n - 1},${20240100 + n},${n % 24}:15,${n} kg,${n % 7},${"ab"[n % 2]}`);
  const data = fileWith(`,day,at,load,length,y\n,,,,[m],\n${lines.join("\n")}`);
  const { folder, columns } = await trainTable(data, {
    target: "y",
    dates: ["day"],
    epochs: 1,
    out: temporaryFolder(),
  });
  expect(columns.map(({ readAs }) => readAs)).toEqual(["left out", "date", "date", "number", "number", "target"]);
  expect(JSON.parse(readFileSync(join(folder, "preprocessing.json"), "utf8")).features).toMatchObject([
    { isLocal: true, periods: [604_800_000] },
    { unit: "time of day", periods: [86_400_000] },
    { unit: "kg" },
    { unit: "m" },
  ]);

  const predictor = await loadPredictor(folder);
  const row = { day: "2024-01-04", at: "15:36", load: "12 kg", length: 3 };
  const file = fileWith("day,at,load,length\n,,kg,m\n20240104,3:36 PM,12,3\n45295,15:36:00,12,3\n");
  expect(await predictor.predictFile(file, { onWarning() {} })).toEqual(await predictor.predict([row, row]));
  for (const [change, message] of [
    [{ load: "12 lb" }, /"12 lb" is in lb, and training was in kg/],
    [{ at: "2024-01-04" }, /is not a time of day/],
    [{ day: "15:36" }, /is not a date/],
    [{ day: 12 }, /is not a date/],
  ])
    await expectRejection(predictor.predict({ ...row, ...change }), "BAD_FILE", message);
});
