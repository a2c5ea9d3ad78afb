import { readFileSync } from "node:fs";
import { join } from "node:path";
import { text as textOf } from "node:stream/consumers";
import { loadPredictor, trainEmbeddings, trainText } from "@nodegrad/tasks";
import { openRun } from "@nodegrad/tasks/internal";
import { parse } from "csv-parse/sync";
import { expect, test } from "vitest";
import { temporaryFolder } from "../../../test-support/folder.js";
import { rank } from "../dist/goals/retrieval.js";
import { fileWith } from "./customers.js";
import { WORDS, writeEncoder } from "./tiny.js";

const TICKETS = Array.from({ length: 40 }, (_, row) => ({
  body: `${`w${row % 2} `.repeat(row % 8 < 2 ? 20 : 4)}${WORDS[2 + (row >> 1)]}`,
  team: ["sales", "support"][row % 2],
}));

test.each([false, true])("texts are classified, with freeze %s", async (freeze) => {
  const [from, out] = [await writeEncoder(temporaryFolder()), temporaryFolder()];
  const options = { text: "Body", target: "team", from, out, freeze, epochs: 4, batchSize: 8, learningRate: 0.02 };
  expect((await trainText(TICKETS, options)).metrics).toMatchObject({ accuracy: 1, baseline: { accuracy: 0.5 } });
  expect(JSON.parse(readFileSync(join(out, "config.json"), "utf8")).id2label).toEqual({ 0: "sales", 1: "support" });

  const predictor = await loadPredictor(out);
  expect((await predictor.predict(TICKETS)).map(({ label }) => label)).toEqual(TICKETS.map(({ team }) => team));
  const [texts, warnings] = [["w1 ".repeat(10_000), "", "🙂", "w0 w5"], []];
  const together = await predictor.predict(texts, { onWarning: (message) => warnings.push(message) });
  for (const [index, text] of texts.entries())
    expect((await predictor.predict(text)).probabilities.sales).toBeCloseTo(together[index].probabilities.sales, 5);
  expect(warnings).toEqual([expect.stringMatching(/first 32 tokens of 1 text/)]);
});

test("the report quotes texts without their e-mail addresses", async () => {
  const [from, out] = [await writeEncoder(temporaryFolder()), temporaryFolder()];
  const validation = ["sales", "support"].map((team) => ({ body: "w0 from ann.lee@example.org.", team }));
  await trainText(TICKETS, { text: "body", target: "team", from, out, validation, freeze: true, epochs: 1 });
  const report = readFileSync(join(out, "report.html"), "utf8");
  expect(report).toContain("w0 from (address).");
  expect(report).not.toContain("ann.lee");
});

test("embeddings learn which words belong together", async () => {
  const [from, out] = [await writeEncoder(temporaryFolder()), temporaryFolder()];
  const pairs = Array.from({ length: 60 }, (_, row) => ({
    question: `w${row % 6} w${row % 6} w${12 + Math.floor(row / 6)}`,
    answer: `w${6 + (row % 6)}`,
  }));
  const options = { query: "question", document: "answer", from, out, epochs: 10, batchSize: 12, learningRate: 0.05 };
  const { metrics } = await trainEmbeddings(pairs, options);
  expect(metrics).toMatchObject({ recallAt1: 1, queries: 12, documents: 6 });
  expect(metrics.baseline.recallAt1).toBeLessThan(0.7);
  const [query, right, wrong] = await (await loadPredictor(out)).predict(["w2 w2 w12", "w8", "w9"]);
  const cosine = ({ embedding }) => embedding.reduce((total, value, at) => total + value * query.embedding[at], 0);
  expect(cosine(query)).toBeCloseTo(1, 5);
  expect(cosine(right)).toBeGreaterThan(cosine(wrong));
});

test("a tie ranks against the right document, and any of several right ones counts", () => {
  const documents = Float32Array.of(1, 0, 1, 0, 0, 1);
  const rankings = rank(Float32Array.of(1, 0, 1, 0, 0, 1), documents, [new Set([0]), new Set([2]), new Set([0, 2])]);
  expect(rankings.map((each) => each.rank)).toEqual([2, 3, 1]);
});

test("predicted CSV gives back what the file held", async () => {
  const [from, out] = [await writeEncoder(temporaryFolder()), temporaryFolder()];
  await trainText(TICKETS, { text: "body", target: "team", from, out, freeze: true, epochs: 1 });
  const run = await openRun(out, {});
  const predicted = async (text: string, name?: string) =>
    parse(await textOf((await run.predictFile(fileWith(text, name), {})).csv()), { columns: true });

  const body = 'w1 \\": 1234567890123456789, w2';
  const line = `{"id": 1234567890123456789, "body": ${JSON.stringify(body)}, "tags": ["a", {"b": 1}]}`;
  expect(await predicted(line)).toMatchObject([{ id: "1234567890123456789", body, tags: '["a",{"b":1}]' }]);
  expect(await predicted("body\nw1, w2\nw3\n")).toMatchObject([
    { body: "w1, w2", probability: expect.stringMatching(/^0\.\d+$/) },
    { body: "w3" },
  ]);
  expect(await predicted("[]", "none.json")).toEqual([]);
});

test("training gives up the queries that are held out by time", async () => {
  const [from, out] = [await writeEncoder(temporaryFolder()), temporaryFolder()];
  const pairs = Array.from({ length: 20 }, (_, day) => ({ day, question: `w${day % 18}`, answer: `w${day % 3}` }));
  const options = { query: "question", document: "answer", time: "day", from, out, epochs: 1 };
  const { metrics, warnings } = await trainEmbeddings(pairs, options);
  expect(metrics.split).toEqual({ method: "time", training: 14, validation: 4 });
  expect(warnings[0]).toMatch(/Left out 2 training pairs with a copy/);
});
