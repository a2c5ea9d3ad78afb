import { loadPredictor, trainEmbeddings, trainText } from "@nodegrad/tasks";
import { cacheStatistics } from "@nodegrad/tensor/internal";
import { expect, test } from "vitest";
import { temporaryFolder } from "../../../test-support/folder.js";
import { writeEncoder } from "./tiny.js";

const ROWS = Array.from({ length: 60 }, (_, row) => ({
  body: `${`w${row % 2} `.repeat(1 + (row % 29))}w${2 + (row % 20)}`,
  team: `t${row % 2}`,
  answer: `w${row % 5} `.repeat(1 + (row % 23)),
}));
const RECIPES = {
  text: (options) => trainText(ROWS, { text: "body", target: "team", ...options }),
  embeddings: (options) => trainEmbeddings(ROWS, { query: "body", document: "answer", ...options }),
};

test.each(Object.keys(RECIPES))("new lengths and batch sizes compile nothing for %s", async (recipe) => {
  const [from, out, counts] = [await writeEncoder(temporaryFolder()), temporaryFolder(), []];
  const count = () => counts.push(cacheStatistics().compilations);
  await RECIPES[recipe]({ from, out, epochs: 3, batchSize: 4, onEpoch: count });
  expect(counts[2]).toBe(counts[0]);

  const predictor = await loadPredictor(out);
  for (let length = 1; length < 28; length++) {
    await predictor.predict(Array(2 + (length % 3)).fill("w1 ".repeat(length)));
    count();
  }
  expect(counts.at(-1)).toBe(counts[6]);
});
