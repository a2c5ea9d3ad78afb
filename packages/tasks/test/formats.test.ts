import { readFileSync } from "node:fs";
import { gzipSync } from "node:zlib";
import { strFromU8, strToU8, unzipSync, zipSync } from "fflate";
import { describe, expect, test } from "vitest";
import { expectRejection } from "../../../test-support/expect.js";
import { readTable } from "../dist/table/read/read.js";
import { fileWith, readFrom } from "./customers.js";

const bytesOf = (name: string) => readFileSync(new URL(`fixtures/formats/${name}`, import.meta.url));
const read = (content, expected = "port", options = {}, name = "table") =>
  readFrom(fileWith(content, name), expected, options);

describe("text", () => {
  const TEXT = "port\tfare\r\n“Tromsø”\t12 €\r\n";
  const WINDOWS = Buffer.from("port\tfare\r\n\x93Troms\xf8\x94\t12 \x80\r\n", "latin1");
  const wide = (text: string) => Buffer.from(text, "utf16le");

  test.each([
    ["UTF-16 with its mark", wide(`\ufeff${TEXT}`), undefined],
    ["big-endian UTF-16 with its mark", wide(`\ufeff${TEXT}`).swap16(), undefined],
    ["UTF-16 that is named", wide(TEXT), "utf-16le"],
    ["windows-1252 that is named", WINDOWS, "cp1252"],
    ["a mark, which outranks the name", Buffer.from(`\ufeff${TEXT}`), "windows-1252"],
    ["gzip", gzipSync(WINDOWS), "windows-1252"],
    ["gzip in two members", Buffer.concat([gzipSync(TEXT.slice(0, 5)), gzipSync(TEXT.slice(5))]), undefined],
  ])("in %s", async (_, bytes, encoding) => {
    expect((await read(bytes, "port", { encoding })).rows).toEqual([["“Tromsø”", "12 €"]]);
  });

  test.each([
    [WINDOWS, {}, "BAD_FILE", /not UTF-8.*--encoding/],
    [wide("port\nOslo\n"), {}, "BAD_FILE", /not UTF-8.*--encoding/],
    [TEXT, { encoding: "ansi" }, "INVALID_ARGUMENT", /encoding must be.*windows-1252/],
    [gzipSync(TEXT).subarray(0, 20), {}, "BAD_FILE", /ends too soon/],
    [Buffer.from("d0cf11e0a1b11ae1", "hex"), {}, "BAD_FILE", /\.xls workbook.*Save it as \.xlsx/],
    [zipSync({ "content.xml": strToU8("<office/>") }), {}, "BAD_FILE", /zip archive.*\.ods/],
  ])("that cannot be read says what to do: %#", async (bytes, options, code, message) => {
    await expectRejection(read(bytes, "port", options), code, message);
  });
});

describe("a workbook", () => {
  const BOOK = bytesOf("ferries.xlsx");
  const edited = (from: string | RegExp, to: string) => {
    const [parts, name] = [unzipSync(BOOK), "xl/worksheets/sheet2.xml"];
    return zipSync({ ...parts, [name]: strToU8(strFromU8(parts[name]).replace(from, to)) });
  };

  test("gives the cells of the sheet that has the columns, and tells what it left out", async () => {
    const { table, names, rows, warnings } = await read(BOOK);
    expect(names).toEqual(["port", "day", "left", "docked", "took", "tonnes", "full"]);
    expect(rows).toEqual([
      ["Tromsø", "2024-03-05", "15:36:00", "2024-03-05T23:59:59", "08:00:00", 1.234, "TRUE"],
      ["007", "1999-12-31", "00:05:00", "2024-03-06T07:01:00", "30:30:00", "", "FALSE"],
      ["Bodø", "", "", "", "", "", ""],
    ]);
    expect(table.rowNumbers).toEqual([4, 6, 7]);
    expect(warnings).toEqual(
      [/G7.*never calculated/, /only "Sailings"/, /right of the header.*row 7/].map((text) =>
        expect.stringMatching(text),
      ),
    );
  });

  test("passes over a sheet that shares only some of the columns", async () => {
    const [parts, first] = [unzipSync(BOOK), "xl/worksheets/sheet1.xml"];
    const lookup = strFromU8(parts["xl/worksheets/sheet2.xml"]).replace(/<c r="G3".*?<\/c>/, "");
    const file = fileWith(zipSync({ ...parts, [first]: strToU8(lookup) }));
    const table = await readTable("test", "data", file, ["port", "tonnes", "full"], { warn() {} });
    expect(table.source).toMatch(/"Sailings"/);
  });

  test("gives a formula's saved value, and an empty row if asked", async () => {
    const { rows, warnings } = await read(edited(/<\/f><v.*?<\/c>/, "</f><v>2.468</v></c>"), "port", {
      sheet: "sailings",
      keepsEmptyRows: true,
    });
    expect(rows.map((row) => row[5])).toEqual([1.234, "", "", 2.468]);
    expect(warnings).toEqual([expect.stringMatching(/right of the header/)]);
  });

  test("gives a date that is stored as text as it is written", async () => {
    const { rows } = await read(edited(/(r="C4"[^>]*)t="n"><v>\d+/, '$1t="d"><v>2024-03-05T08:00'));
    expect(rows[0][1]).toBe("2024-03-05T08:00");
  });

  test("with two sheets that fit needs the name of one", async () => {
    await expectRejection(read(BOOK, "crew"), "BAD_FILE", /"North", "South".*--sheet/);
    await expectRejection(read(BOOK, "crew", { sheet: "West" }), "BAD_FILE", /no sheet "West".*"North"/);
    expect((await read(BOOK, "crew", { sheet: "South" })).rows).toEqual([["south", 4]]);
  });

  test("that is cut short, or would unpack to too much, is refused", async () => {
    await expectRejection(read(BOOK.subarray(0, 2000)), "BAD_FILE", /damaged workbook/);
    await expectRejection(read(edited('r="J7"', 'r="XFD7"')), "TOO_LARGE", /10,000 columns/);
    const swollen = Buffer.from(zipSync({ "xl/worksheets/sheet2.xml": new Uint8Array(1e6) }, { level: 0 }));
    // In the archive's directory, a part's size and its method (8 is deflate) stand before its name.
    swollen.writeUInt32LE(600e6, swollen.lastIndexOf("xl/") - 22);
    swollen.writeUInt16LE(8, swollen.lastIndexOf("xl/") - 36);
    await expectRejection(read(swollen), "TOO_LARGE", /over 500 MB/);
  });
});

describe("Parquet", () => {
  test("gives the values that pandas shows", async () => {
    const { table, names, rows } = await read(bytesOf("tickets.parquet"));
    expect(Object.fromEntries(names.map((name, index) => [name, rows.map((row) => row[index])]))).toEqual({
      ticket: ["9007199254740993", -7, ""],
      fare: [12.3, "", -0.05],
      share: [0.1, "", 1.234],
      deck: ["upper", "", "lower"],
      paid: ["true", "", "false"],
      day: ["2024-03-05", "", "1969-12-31"],
      left: ["15:36:00", "", "00:00:01.500"],
      booked: ["2024-03-05T14:30:01.250", "", "2024-07-01"],
      boarded: ["2024-01-05T08:00:00+01:00", "", "2024-07-05T08:00:00+02:00"],
      stops: ['["1","2"]', "", "[]"],
      __index_level_0__: [7, 3, 5],
    });
    expect(table.columns.slice(-2)).toMatchObject([{ nestedAt: 0, isIndex: false }, { isIndex: true }]);
  });

  test("is told from a column named PAR1, and from a part of a file", async () => {
    expect((await read("PAR1,port\n1,Oslo\n")).rows).toEqual([["1", "Oslo"]]);
    await expectRejection(read(bytesOf("tickets.parquet").subarray(0, 900)), "BAD_FILE", /as Parquet/);
  });
});
