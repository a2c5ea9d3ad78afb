import { readdirSync, readFileSync } from "node:fs";
import { join } from "node:path";
import { heldFor, writeAtomically } from "@nodegrad/base/internal";
import { expect, test } from "vitest";
import { temporaryFolder } from "../../../test-support/folder.js";

test.each([10, 2 ** 24 + 1])("pieces of %i bytes are written as they were at the call", async (length) => {
  const folder = join(temporaryFolder(), "new");
  const [path, pieces] = [join(folder, "file"), [1, 2, 3].map((value) => Buffer.alloc(length, value))];
  const [expected, written] = [Buffer.concat(pieces), writeAtomically("test", path, heldFor("test", path, pieces))];
  for (const piece of pieces) piece.fill(0);
  await written;
  expect([readFileSync(path).equals(expected), readdirSync(folder)]).toEqual([true, ["file"]]);
});

test("a failure half way leaves nothing", () => {
  const folder = temporaryFolder();
  function* pieces() {
    yield Buffer.alloc(2 ** 25 + 1);
    throw new Error("lost");
  }
  expect(() => heldFor("test", join(folder, "file"), pieces())).toThrow(/cannot write.*lost/);
  expect(readdirSync(folder)).toEqual([]);
});
