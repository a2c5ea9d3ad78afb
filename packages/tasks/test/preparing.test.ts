import { readdirSync, readFileSync } from "node:fs";
import { join } from "node:path";
import { setThreadCount } from "@nodegrad/runtime";
import { loadPredictor, trainTable } from "@nodegrad/tasks";
import { describe, expect, test } from "vitest";
import { expectRejection } from "../../../test-support/expect.js";
import { temporaryFolder } from "../../../test-support/folder.js";
import { prepareTable } from "../dist/recipes/table/prepare.js";
import { finderOf } from "../dist/table/categories.js";
import { fileWith } from "./customers.js";

setThreadCount(1);

const list = (count: number, make) => Array.from({ length: count }, (_, index) => make(index));
const times = (count: number, rows) => list(count, () => rows).flat();
const noise = (index: number) => Math.sin(1 + index * index);
const coin = (index: number) => (noise(index + 0.5) > 0 ? "up" : "down");

async function prepared(rows, options = {}) {
  const warnings = [];
  const context = { version: 2, seed: 0, validationFraction: 0.2, say() {}, warn: (text) => warnings.push(text) };
  const { goal, features, columns } = await prepareTable(rows, { target: "y", ...options }, context);
  const [training, validation] = [[...goal.split.training], [...goal.split.validation]];
  return { training, validation, labels: goal.files["labels.json"], target: goal.target, features, columns, warnings };
}

describe("copies of a row", () => {
  const measured = (index: number) => ({ depth: noise(index), y: coin(index) });

  test.each([
    ["as they are", (index) => measured(index % 50), {}],
    ["with a number to predict", (index) => ({ depth: noise(index % 50), y: noise(index % 50) ** 2 }), {}],
    ["with other labels", (index) => ({ ...measured(index % 50), y: coin(index) }), {}],
    ["beside ids", (index) => ({ line: index, orderId: 7 * index, code: `c${index}`, ...measured(index % 50) }), {}],
    ["beside an ignored column", (index) => ({ z: noise(index), ...measured(index % 50) }), { ignore: ["z"] }],
    [
      "written in two ways",
      (index) => ({ depth: `${index % 50}.5${index < 100 ? "" : "0"}`, y: coin(index % 50) }),
      {},
    ],
    [
      "of categories alone",
      (index) => ({
        ...Object.fromEntries([2, 3, 5, 7].map((n) => [`by ${n}`, `v${(index % 50) % n}`])),
        y: coin(index % 50),
      }),
      {},
    ],
  ])("stay on one side %s", async (_, make, options) => {
    const { training, validation } = await prepared(list(200, make), options);
    const trained = new Set(training.map((row) => row % 50));
    expect(validation.filter((row) => trained.has(row % 50))).toEqual([]);
    expect(Math.abs(validation.length - 40)).toBeLessThanOrEqual(4);
  });

  const digits = (row: number, base: number, count: number) =>
    Object.fromEntries(list(count, (place) => [`d${place}`, `v${Math.floor(row / base ** place) % base}`]));
  test.each([
    ["one column of fractions", 24, 3, measured],
    ["most of a grid of flags", 90, 3, (row) => ({ ...digits((37 * row) % 128, 2, 7), y: coin(row) })],
    ["categories under a name", 40, 12, (row) => ({ who: `N${row}`, ...digits(977 * row, 5, 5), y: coin(row) })],
    ["categories and labels at odds", 80, 10, (row) => ({ ...digits(977 * (row >> 1), 5, 5), y: `c${row % 2}` })],
  ])("stay on one side in %s", async (_, count, copies, make) => {
    const { training, validation } = await prepared(times(copies, list(count, make)));
    const trained = new Set(training.map((row) => row % count));
    expect([validation.length > 0, validation.filter((row) => trained.has(row % count))]).toEqual([true, []]);
  });

  test("leave training if the validation data has them", async () => {
    const rows = list(100, (index) => ({ ...measured(index), width: noise(-index - 0.25) }));
    const { training, validation } = await prepared(rows.slice(0, 90), { validation: rows.slice(80) });
    expect([training, validation.length]).toEqual([list(80, (row) => row), 20]);
  });

  test.each([
    ["two categories", (index) => ({ a: `a${index % 4}`, b: `b${index % 3}`, y: coin(index % 12) })],
    [
      "a category and what follows from it",
      (index) => ({ a: `a${index % 12}`, b: `b${index % 6}`, c: index % 12, y: coin(index % 12) }),
    ],
  ])("are no copies in a table of %s", async (_, make) => {
    const { training, validation, columns } = await prepared(list(240, make));
    expect([new Set(training.map((row) => row % 12)).size, validation.length]).toEqual([12, 48]);
    expect(columns[0].readAs).toBe("category");
  });
});

describe("an id", () => {
  const row = (who) => (index: number) => ({ who: who(index), depth: noise(index), y: coin(index) });
  const [address, name] = [(index) => `person${index}@example.org`, (index) => `Person ${index}`];

  test.each([
    ["in one row each", list(60, row(name))],
    [
      "in two or three rows",
      list(
        60,
        row((index) => name(index % 25)),
      ),
    ],
    ["in rows that are copies", times(6, list(40, row(name)))],
    [
      "in few rows with many copies",
      times(
        25,
        list(20, (index) => ({ ...row(address)(index), width: noise(index + 0.25) })),
      ),
    ],
    ["in a small table", list(6, row(name))],
    [
      "among blanks",
      list(
        60,
        row((index) => (index % 3 ? "" : name(index))),
      ),
    ],
    [
      "that is an address in several rows",
      list(
        60,
        row((index) => address(index % 10)),
      ),
    ],
    [
      "that is an address in many rows",
      list(
        120,
        row((index) => address(index % 4)),
      ),
    ],
    [
      "that is a phone number in several rows",
      list(
        60,
        row((index) => `(202) 555-01${10 + (index % 10)}`),
      ),
    ],
    [
      "that is a phone number of digits",
      list(
        60,
        row((index) => `+1202555${1000 + 7 * index}`),
      ),
    ],
    [
      "that is a phone number in two forms",
      list(
        60,
        row((index) => `07700${index % 9 ? "" : "-"}${900_000 + 7 * index}`),
      ),
    ],
  ])("is left out %s", async (_, rows) => {
    expect((await prepared(rows)).columns.slice(0, 2).map(({ readAs }) => readAs)).toEqual(["left out", "number"]);
  });

  test("in copies leaves a table that is split by what remains", async () => {
    const rows = times(
      4,
      list(60, (index) => ({ who: name(index), plan: `p${index % 3}`, y: coin(index) })),
    );
    const { features, validation } = await prepared(rows);
    expect([features.map(({ categories }) => categories.length), validation.length]).toEqual([[3], 48]);
  });

  test("of whole numbers is told by its name, and by barely repeating", async () => {
    const ids = ["id", "CustomerID", "row_number", "Account No.", "phone"];
    const others = ["year", "price index", "atomic number", "paid"];
    const rows = list(40, (index) => ({
      ...Object.fromEntries([...ids, ...others].map((column) => [column, 5_550_000 + 3 * index])),
      store_id: index % 4,
      y: coin(index),
    }));
    expect((await prepared(rows)).features.map(({ name }) => name)).toEqual([...others, "store_id"]);
  });

  test("or a code is text if a few have letters, and a signed amount is no phone number", async () => {
    const rows = list(60, (index) => ({
      InvoiceNo: `${index % 20 ? "" : "C"}${5000 + index}`,
      zip: `1000${index % 3}${index % 20 ? "" : "-1234"}`,
      change: `${index % 2 ? "+" : "-"}${2e9 + 977 * index}`,
      y: coin(index),
    }));
    expect((await prepared(rows)).columns.map(({ readAs }) => readAs)).toEqual([
      "left out",
      "category",
      "number",
      "target",
    ]);
  });

  test("is in no file of a run, and nor is a rare value", async () => {
    const rows = list(120, (index) => ({
      email: address(index >> 1),
      referrer: index % 2 ? name(index) : ["search", "advert"][index % 4 ? 0 : 1],
      contact: index % 3 ? "0" : address(index),
      depth: noise(index),
      y: coin(index),
    }));
    const options = { target: "y", validation: rows.slice(100), epochs: 1, out: temporaryFolder() };
    const { folder, ...result } = await trainTable(rows.slice(0, 100), options);
    const files = readdirSync(folder).filter((file) => /json|html/.test(file));
    const written = JSON.stringify(result) + files.map((file) => readFileSync(join(folder, file), "utf8"));
    expect(written).toContain("<td>(rare)</td>");
    expect(written).not.toMatch(/person ?\d/i);
  });
});

test("a rare spelling counts for its category", async () => {
  const rows = list(40, (index) => ({ depth: noise(index), plan: `p${index % 3}`, y: coin(index) }));
  const typed = rows.map((row, index) => (index < 6 ? { ...row, plan: row.plan.toUpperCase() } : row));
  expect((await prepared(typed)).features).toEqual((await prepared(rows)).features);
});

test("case and zeros part categories, and a loose spelling finds the only one that it fits", async () => {
  const cells = ["Tt", "tt", "007", "7", "012", "Oslo", " Oslo. ", "TRUE", "true"];
  const { features } = await prepared(list(90, (index) => ({ code: cells[index % 9], y: coin(index) })));
  const { categories } = features[0];
  expect(categories.toSorted()).toEqual(["007", "012", "7", "Oslo", "Tt", "true", "tt"]);
  const found = ["tt", "TT", 7, "07", "12.0", "OSLO", `${"0".repeat(300_000)}x`].map(finderOf(categories));
  expect(found.map((id) => categories[id])).toEqual(["tt", undefined, "7", undefined, "012", "Oslo", undefined]);
});

test.each([
  [
    ["Yes", "Yes", "yes", "No", "No", "NO"],
    ["No", "Yes"],
  ],
  [
    ["Y", "Y", "y", "N"],
    ["N", "Y"],
  ],
  [
    [">50K", ">50K", ">50K.", "<=50K"],
    ["<=50K", ">50K"],
  ],
  [
    ["TT", "Tt", "tt"],
    ["tt", "Tt", "TT"],
  ],
  [
    ["AaBb", "aabb", "01", "1"],
    ["01", "1", "aabb", "AaBb"],
  ],
  [
    ["EMEA", "APAC", "NA", ""],
    ["APAC", "EMEA", "NA"],
  ],
  [
    ["Europe", "Asia", "NA"],
    ["Asia", "Europe", "NA"],
  ],
  [
    ["Europe", "North America", "NA"],
    ["Europe", "North America"],
  ],
  [
    ["Na", "K", "Cl", "NA"],
    ["Cl", "K", "Na"],
  ],
  [
    ["YES", "NO", "NA"],
    ["NO", "YES"],
  ],
  [
    ["low", "high", "NA"],
    ["high", "low"],
  ],
])("the labels %j are the classes %j", async (cells, classes) => {
  const { labels } = await prepared(list(60, (index) => ({ depth: noise(index), y: cells[index % cells.length] })));
  expect(labels.toSorted()).toEqual(classes.toSorted());
});

test("far values spoil neither training nor prediction, and are told of", async () => {
  const rows = list(200, (index) => ({
    metres: index % 50 === 9 ? 88_888_888 : index / 2,
    until: index % 4 ? new Date(Date.UTC(2020, 0, 1 + ((index * 7) % 100))) : "9999-12-31",
    rate: index % 2 ? 0.6 : 0.2 + 0.4,
    y: index % 40 === 3 ? -9999 : index / 20,
  }));
  const options = { target: "y", epochs: 12, learningRate: 0.005, out: temporaryFolder() };
  const { folder, columns, warnings } = await trainTable(rows, options);
  expect(columns.slice(1, 3).map(({ note }) => note)).toEqual([
    expect.stringMatching(/^2020-01-\d\d to 2020-04-\d\d; \d+ cells far outside$/),
    "the same in every training row",
  ]);
  expect(warnings).toContainEqual(expect.stringMatching(/5 rows.*"y" is far from all others.*"-9999" in row 4/));
  const said = [];
  const asked = [20, 80, -1e40].map((metres) => ({ metres, until: "2020-02-01" }));
  const [low, high, far] = await (await loadPredictor(folder)).predict(asked, { onWarning: (text) => said.push(text) });
  expect(Math.max(Math.abs(low.value - 2), Math.abs(high.value - 8))).toBeLessThan(1);
  expect(Math.abs(far.value - 5)).toBeLessThan(20);
  expect(said).toEqual([expect.stringMatching(/"metres" has a value far.*row 3/)]);
});

test("the training data's decimal mark settles a number at prediction, unless the file speaks against it", async () => {
  const file = fileWith(
    `cost;kind;y\n${list(20, (index) => `${100 * index},5;k${index % 2};${coin(index)}\n`).join("")}`,
  );
  const predictor = await loadPredictor(
    (await trainTable(file, { target: "y", epochs: 1, out: temporaryFolder() })).folder,
  );
  const expected = await predictor.predict([1500, 1.5].map((cost) => ({ cost, kind: "k0" })));
  expect(await predictor.predictFile(fileWith("cost;kind\n1.500;k0\n1,500;k0\n"))).toEqual(expected);
  await expectRejection(predictor.predictFile(fileWith("cost,kind\n1.500,k0\n")), "BAD_FILE", /--decimal/);
});
