import { cpSync, readFileSync } from "node:fs";
import { setThreadCount } from "@nodegrad/runtime";
import { loadPredictor, trainTable } from "@nodegrad/tasks";
import { expect, test } from "vitest";
import { temporaryFolder } from "../../../test-support/folder.js";

setThreadCount(1);

const fixture = (name: string) => new URL(`fixtures/parcels-v1/${name}`, import.meta.url);
const EXPECTED = JSON.parse(readFileSync(fixture("expected.json"), "utf8"));

async function expectPredictions(folder, target) {
  const predictions = await (await loadPredictor(folder)).predictFile(fixture("new.csv"), { onWarning() {} });
  const ratios = EXPECTED[target].predictions.flatMap((expected, row) =>
    target === "price"
      ? predictions[row].value / expected
      : Object.keys(expected).map((label) => predictions[row].probabilities[label] / expected[label]),
  );
  expect(ratios).toEqual(Array(target === "price" ? 6 : 18).fill(expect.closeTo(1, 4)));
}

test("a finished run predicts what it did when it was written", () => expectPredictions(fixture("late"), "late"));

test.each([
  ["late", "price", [2, 3]],
  ["price", "late", [1, 2, 3]],
])("a stopped run of %s resumes with its own preprocessing and split", async (target, other, rest) => {
  const [out, epochs] = [temporaryFolder(), []];
  cpSync(fixture(`${target}-stopped`), out, { recursive: true });
  const { metrics } = await trainTable(fixture("parcels.csv"), {
    target,
    ignore: [other],
    categorical: ["zone"],
    out,
    resume: true,
    onEpoch: ({ epoch }) => epochs.push(epoch),
  });
  expect([epochs, metrics.split]).toEqual([rest, EXPECTED[target].split]);
  const ratios = metrics.history.map(({ validationLoss }, index) => validationLoss / EXPECTED[target].losses[index]);
  expect(ratios).toEqual(Array(3).fill(expect.closeTo(1, 4)));
  await expectPredictions(out, target);
});
