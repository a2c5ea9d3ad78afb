import { expect, test } from "vitest";
import { expectRejection } from "../../../test-support/expect.js";
import { fileWith, readFrom } from "./customers.js";

const read = (text: string, options = {}, name = undefined) => readFrom(fileWith(text, name), "body", options);
const lines = (rows) => rows.map((cells) => cells.join("|"));

test.each([
  [
    "a hashtag with blanks beside it",
    "body,team\n#help me,\nhello,\n",
    [
      ["#help me", ""],
      ["hello", ""],
    ],
  ],
  ["a hashtag alone", "body\n#help me\n# one\n", [["#help me"], ["# one"]]],
  ["its only column's name", "body\nhello\nBody\n", [["hello"], ["Body"]]],
  ["commas in its only column", "body\nwell, hello\nso, so\n", [["well, hello"], ["so, so"]]],
  ["a title that is a column's name", "Body\nid,body\n1,hello\n", [["1", "hello"]]],
])("a file with %s keeps each row", async (_, text, rows) => {
  expect(await read(text)).toMatchObject({ rows, warnings: [] });
});

test.each([
  ["id,body\n1,hello\n#help\n", /Left out 1 comment.*row 3/],
  ["id,part\n1,head\n2,body\n3,leg\n", /Row 3 .* is taken as the header: "2", "body"/],
  ['id\tbody\n1\t"Great\nso\tvery\tfine"\n', /tabs and line breaks in 1 row.*row 2/],
])("what may be a lost row is told of: %#", async (text, warning) => {
  expect((await read(text)).warnings).toEqual([expect.stringMatching(warning)]);
});

test.each([
  ["a quoted first word in TSV", 'id\tbody\n1\t"Dune" again\n2\t"Up"\n', ['1|"Dune" again', '2|"Up"']],
  ["quotes rows apart in TSV", 'id\tbody\n1\t"Great\n2\tfine\n3\t5 inch"\n', ['1|"Great', "2|fine", '3|5 inch"']],
  ["a stray quote and trailing tabs", 'id\tbody\n1\t"Great\t\n2\t5"\t\n', ['1|"Great', '2|5"']],
  ["a spreadsheet's quotes in TSV", 'id\tbody\n1\t"a ""b""\nc"\n2\t"d\te"\n', ['1|a "b"\nc', "2|d\te"]],
  ["quotes and commas in one column of TSV", 'body\n"Dune" again\nso, so\n', ['"Dune" again', "so, so"], "a.tsv"],
  ["R's row names and spaces", '"size" "body"\n"1" 2.5 "a b"\n"2" NA "c"\n', ["1|2.5|a b", "2|NA|c"]],
  ["R's row names and commas", '"size","body"\n"ant",2.5,"a"\n', ["ant|2.5|a"]],
  ["bare row names", "size\tbody\nant\t1\ta\nbee\t2\tb\nfly\t3\tc\n", ["ant|1|a", "bee|2|b", "fly|3|c"]],
  ["a row of units", "load,heat,body\n(kg),Celsius,text\n1,2,a\n", ["1|2|a"]],
  ["dashes for units", "load,heat,body\n-,-,\n1,2,a\n", ["1|2|a"]],
  ["dashes for missing values", "load,heat,body\n-,-,-\n1,2,a\n", ["-|-|-", "1|2|a"]],
  ["one unit", "load,body\nyears,\n1,a\n", ["1|a"]],
  ["a word among numbers, which is no unit", "load,body\nlots,\n1,a\n", ["lots|", "1|a"]],
  ["a short word in a row of data", "load,body\ntbd,a\n1,a\n", ["tbd|a", "1|a"]],
  [
    "Python's constants in JSON",
    String.raw`{"a": NaN, "b": -Infinity, "c": 12345678901234567, "d": 0.12345678901234567, "body": "\": NaN, \\"}`,
    ['|-Infinity|12345678901234567|0.12345678901234566|": NaN, \\'],
  ],
])("a file with %s", async (_, text, rows, name = undefined) => {
  expect(lines((await read(text, {}, name)).rows)).toEqual(rows);
});

test("an unquoted comma in every row is not taken for row names", async () => {
  await expectRejection(read("id,body\n1,2,5\n2,3,5\n3,4,5\n"), "BAD_FILE", /row 2 has 3 cells/);
});

test.each([
  ["id,body\n1,a\n,\n\n2,b\n,\n", ["1|a", "|", "2|b", "|"]],
  ['body\n\na\n""\nb\n', ["", "a", "", "b"]],
  ['{}\n{"body": "a"}\n\n{}\n', ["", "a", ""]],
])("prediction gets the empty rows of %j", async (text, rows) => {
  expect(lines((await read(text, { keepsEmptyRows: true })).rows)).toEqual(rows);
});
