import { permutation } from "@nodegrad/tensor/internal";
import { type Ranking, rank } from "../../goals/retrieval.js";
import type { Pairs } from "./pairs.js";

const MOST_QUERIES = 2000;
const MOST_DOCUMENTS = 10_000;

/** What recall is measured on. Each text is there once, as a pair that has it. */
export interface Search {
  /** The held-out queries. */
  readonly asked: Int32Array;
  /** Their right documents, and then the others. */
  readonly corpus: Int32Array;
}

export function searchOf({ queries, documents, split }: Pairs, seed: number): Search {
  const [asked, corpus] = [new Map<number, number>(), new Map<number, number>()];
  for (const place of permutation(split.validation.length, seed, 0))
    if (asked.size < MOST_QUERIES) asked.set(queries[split.validation[place]], split.validation[place]);
  for (const [pair, query] of queries.entries()) if (asked.has(query)) corpus.set(documents[pair], pair);
  for (const pair of permutation(documents.length, seed, 0))
    if (corpus.size < MOST_DOCUMENTS && !corpus.has(documents[pair])) corpus.set(documents[pair], pair);
  return { asked: Int32Array.from(asked.values()), corpus: Int32Array.from(corpus.values()) };
}

/** Ranks by the vectors of a search's queries and documents, in its order. */
export function rankerOf({ queries, documents, answers }: Pairs, { asked, corpus }: Search) {
  const rowOf = new Map(Array.from(corpus, (pair, row) => [documents[pair], row]));
  const right = Array.from(
    asked,
    (pair) => new Set(Array.from(answers.get(queries[pair]) ?? [], (document) => rowOf.get(document) as number)),
  );
  const selves = Array.from(asked, (pair) => rowOf.get(queries[pair]));
  return (ofQueries: Float32Array, ofDocuments: Float32Array): Ranking[] => rank(ofQueries, ofDocuments, right, selves);
}
