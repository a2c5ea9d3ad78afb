import { expect, test } from "vitest";
import { temporaryFolder } from "../../test-support/folder.js";

// With two versions of onnxruntime-node, transformers.js has to come first.
const { pipeline } = await import("@huggingface/transformers");
const { loadPredictor, trainEmbeddings, trainText } = await import("nodegrad");

const MODELS = [
  "Xenova/all-MiniLM-L6-v2",
  "sentence-transformers/all-MiniLM-L6-v2",
  "distilbert/distilbert-base-uncased",
];
const OPTIONS = { epochs: 1, maxLength: 16 };
// None is cut off, as transformers.js would drop its closing token.
const TEXTS = ["", "🙂🎉", "the river froze again today ".repeat(2), "Shares fell."];
const ROWS = Array.from({ length: 10 }, (_, row) => ({
  body: row % 2 ? `it rained for ${row} days` : `prices rose by ${row} percent`,
  topic: row % 2 ? "weather" : "money",
}));

test.each([...MODELS, "openai-community/gpt2", "google-t5/t5-small"])(
  "a text run from %s gives our scores in the pipeline",
  async (from) => {
    const out = temporaryFolder();
    await trainText(ROWS, { ...OPTIONS, from, text: "body", target: "topic", out });
    // To GPT-2 an empty text has no tokens, and the pipeline fails on it.
    const texts = from.endsWith("gpt2") ? TEXTS.slice(1) : TEXTS;
    const ours = await (await loadPredictor(out)).predict(texts);
    const classify = await pipeline("text-classification", out, { dtype: "fp32" });
    for (const [index, { label, probability }] of ours.entries())
      expect(await classify(texts[index])).toEqual([{ label, score: expect.closeTo(probability, 4) }]);
    await classify.dispose();
  },
);

test.each(MODELS)("an embeddings run from %s gives our vectors in the pipeline", async (from) => {
  const out = temporaryFolder();
  await trainEmbeddings(ROWS, { ...OPTIONS, from, query: "body", document: "topic", out });
  const ours = await (await loadPredictor(out)).predict(TEXTS);
  const extract = await pipeline("feature-extraction", out, { dtype: "fp32" });
  expect((await extract(TEXTS, { pooling: "mean", normalize: true })).tolist()).toEqual(
    ours.map(({ embedding }) => embedding.map((value) => expect.closeTo(value, 4))),
  );
  await extract.dispose();
});
