import { IGNORED_LABEL } from "@nodegrad/models/internal";
import { type Tensor, tensor } from "@nodegrad/tensor";
import type { Batch } from "../../run/batches.js";
import type { Sample } from "./sequences.js";

/** A larger one is hardly quicker, and its activations are most of the memory. */
export const MICRO_BATCH_TOKENS = 800;

export function tokensIn({ sequences }: Sample): number {
  return sequences.reduce((sum, { ids }) => sum + ids.length, 0);
}

export function matrix(
  rows: readonly (readonly number[])[],
  padding: number,
  dtype: "int32" | "float32" = "int32",
): Tensor {
  const width = rows.reduce((most, { length }) => Math.max(most, length), 0);
  const values = new (dtype === "int32" ? Int32Array : Float32Array)(rows.length * width).fill(padding);
  for (const [at, row] of rows.entries()) values.set(row, at * width);
  return tensor(values, { shape: [rows.length, width], device: "cpu" });
}

/** For a model with an encoder, whose samples get a row each. */
export function padded(samples: readonly Sample[]): Batch {
  const [prompts, replies] = [0, 1].map((wanted) =>
    samples.map(({ sequences: [{ ids, counts }] }) => Array.from(ids).filter((_, at) => counts[at] === wanted)),
  );
  return {
    input_ids: matrix(prompts, 0),
    attention_mask: matrix(
      prompts.map((ids) => ids.map(() => 1)),
      0,
    ),
    labels: matrix(replies, IGNORED_LABEL),
  };
}
