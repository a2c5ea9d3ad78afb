import { cpSync, readFileSync } from "node:fs";
import { join } from "node:path";
import { fileURLToPath } from "node:url";
import { loadPredictor, trainEmbeddings, trainImages, trainText } from "@nodegrad/tasks";
import { expect, test } from "vitest";
import { temporaryFolder } from "../../../test-support/folder.js";

const at = (name) => fileURLToPath(new URL(`fixtures/pretrained-v1/${name}`, import.meta.url));
const EXPECTED = JSON.parse(readFileSync(at("expected.json"), "utf8"));
const ENCODER = { from: at("encoder"), maxLength: 6 };
const RECIPES = {
  images: (options) => trainImages(at("photos"), { from: at("backbone"), ...options }),
  text: (options) => trainText(at("rows.csv"), { text: "question", target: "team", ...ENCODER, ...options }),
  embeddings: (options) =>
    trainEmbeddings(at("rows.csv"), { query: "question", document: "answer", ...ENCODER, ...options }),
};

async function expectReleasedNumbers(recipe, folder) {
  const [predictor, options] = [await loadPredictor(folder), { onWarning() {} }];
  const predictions = await (recipe === "images"
    ? predictor.predictFile(at("photos"), options)
    : predictor.predict(EXPECTED.texts, options));
  expect(predictions.map(({ embedding, probabilities }) => embedding ?? Object.values(probabilities))).toEqual(
    EXPECTED[recipe].map((row) => row.map((value) => expect.closeTo(value, 5))),
  );
}

test.each(Object.keys(RECIPES))("a version 1 run of %s predicts what it did", (recipe) =>
  expectReleasedNumbers(recipe, at(recipe)),
);

test.each(Object.keys(RECIPES))("a stopped version 1 run of %s ends as the unbroken one did", async (recipe) => {
  const out = join(temporaryFolder(), "run");
  cpSync(at(`${recipe}-stopped`), out, { recursive: true });
  await RECIPES[recipe]({ out, resume: true });
  await expectReleasedNumbers(recipe, out);
});
