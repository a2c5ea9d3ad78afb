import { tensor } from "@nodegrad/tensor";
import { expect, test } from "vitest";
import { contrast, contrastTargets } from "../dist/recipes/embeddings/contrast.js";
import { readPairs } from "../dist/recipes/embeddings/pairs.js";
import { rankerOf, searchOf } from "../dist/recipes/embeddings/search.js";

const CONTEXT = { version: 2, seed: 0, validationFraction: 0.3, say() {}, warn() {} };
const BOTH_WAYS = Array.from({ length: 10 }, (_, at) => [
  [`big ${at}`, `large ${at}`],
  [`Large ${at}`, `big ${at}`],
]).flat();

const pairsOf = (rows) =>
  readPairs(
    rows.map(([a, b]) => ({ a, b })),
    { query: "a", document: "b" },
    CONTEXT,
  );

test("a pair is held out with its reverse, and a query that finds itself has not missed", async () => {
  const pairs = await pairsOf(BOTH_WAYS);
  const heldOut = [...pairs.split.validation];
  expect(heldOut).toHaveLength(6);
  expect(heldOut.map((pair) => pair ^ 1)).toEqual(expect.arrayContaining(heldOut));

  const search = searchOf(pairs, 0);
  const vectors = (some, side) =>
    Float32Array.from(
      [...some].flatMap((pair) => {
        const angle = Math.floor(pair / 2) / 2 + (BOTH_WAYS[pair][side].startsWith("big") ? 0.1 : 0);
        return [Math.cos(angle), Math.sin(angle)];
      }),
    );
  const rankings = rankerOf(pairs, search)(vectors(search.asked, 0), vectors(search.corpus, 1));
  expect(rankings.map(({ rank }) => rank)).toEqual(Array(6).fill(1));
});

test("no true match is a negative, also in a micro-batch", async () => {
  // The first two are each other's reverse, and the third's query is paired with the fourth's document elsewhere.
  const pairs = await pairsOf([...BOTH_WAYS, ["big 1", "large 2"]]);
  const { own, excused } = contrastTargets(pairs, Int32Array.of(0, 1, 2, 4), 2);
  expect(excused.toArray()).toEqual([
    [0, 1, 0, 0],
    [1, 0, 0, 0],
    [0, 0, 0, 1],
    [0, 0, 0, 0],
  ]);
  // With equal vectors, a query's loss is the logarithm of the number of its candidates: here 1 and 2.
  const [same, half] = [tensor([[1], [1]]), { own: own.narrow(0, 2, 2), excused: excused.narrow(0, 2, 2) }];
  expect(contrast(same, same, half).item()).toBeCloseTo(Math.log(2) / 2, 5);
});
