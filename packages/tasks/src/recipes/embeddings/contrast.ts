// InfoNCE: each query of a batch is to pick its own document from the batch's.
import { crossEntropy } from "@nodegrad/layers";
import { type Tensor, tensor } from "@nodegrad/tensor";
import type { Batch } from "../../run/batches.js";
import type { Pairs } from "./pairs.js";

const TEMPERATURE = 0.05;

/**
 * For these pairs, `own` marks each one's place, and `excused` the others' documents that are no negatives for its
 * query: the query itself, and any that the data pairs with it, in either direction.
 */
export function contrastTargets({ queries, documents, answers }: Pairs, batch: Int32Array, version: number): Batch {
  const isMatch = (a: number, b: number): boolean => {
    const [query, document] = [queries[a], documents[b]];
    if (version === 1) return query === queries[b] || document === documents[a];
    return query === document || Boolean(answers.get(query)?.has(document) || answers.get(document)?.has(query));
  };
  const size = batch.length;
  const matrix = (isSet: (a: number, b: number) => boolean): Tensor => {
    const data = new Float32Array(size * size).map((_, at) =>
      Number(isSet(batch[Math.floor(at / size)], batch[at % size])),
    );
    return tensor(data, { shape: [size, size], device: "cpu" });
  };
  return { own: matrix((a, b) => a === b), excused: matrix((a, b) => a !== b && isMatch(a, b)) };
}

/** A micro-batch has only some rows of the targets, so `own` picks their columns. */
export function contrast(queries: Tensor, documents: Tensor, { own, excused }: Batch): Tensor {
  const columns = own.transpose();
  const logits = queries.matmul(documents.transpose()).div(TEMPERATURE);
  return crossEntropy(logits.sub(excused.matmul(columns).mul(1e4)), own.matmul(columns));
}
