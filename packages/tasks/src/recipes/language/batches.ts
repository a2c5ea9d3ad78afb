// A decoder's samples are packed end to end into a few rows, each of which is a micro-batch. An encoder's get a row each.
import { IGNORED_LABEL } from "@nodegrad/models/internal";
import { type Tensor, tensor } from "@nodegrad/tensor";
import type { Batch } from "../../run/batches.js";
import type { Sample, Sequence } from "./sequences.js";

/** Longer rows are hardly quicker, and their activations are most of the memory. */
const ROW_TOKENS = 640;

export function tokensIn({ sequences }: Sample): number {
  return sequences.reduce((sum, { ids }) => sum + ids.length, 0);
}

function matrix(rows: readonly (readonly number[])[], padding: number, dtype: "int32" | "float32" = "int32"): Tensor {
  const width = rows.reduce((most, { length }) => Math.max(most, length), 0);
  const values = new (dtype === "int32" ? Int32Array : Float32Array)(rows.length * width).fill(padding);
  for (const [at, row] of rows.entries()) values.set(row, at * width);
  return tensor(values, { shape: [rows.length, width], device: "cpu" });
}

/** Rows of about equal length, as many as a multiple of `parts`. Each has the samples' places in the list. */
export function rowsFor(samples: readonly Sample[], parts: number): { places: number[]; tokens: number }[] {
  const sizes = samples.map(tokensIn);
  const room = sizes.reduce((most, size) => Math.max(most, size), ROW_TOKENS);
  const count = parts * Math.ceil(sizes.reduce((a, b) => a + b) / (room * parts));
  const rows = Array.from({ length: Math.min(count, samples.length) }, () => ({ places: [] as number[], tokens: 0 }));
  for (const place of [...sizes.keys()].sort((a, b) => sizes[b] - sizes[a])) {
    const shortest = rows.reduce((best, row) => (row.tokens < best.tokens ? row : best));
    shortest.places.push(place);
    shortest.tokens += sizes[place];
  }
  return rows;
}

/**
 * Positions start again with each sequence, which keeps them from seeing one another. With `margins`, the reference's for
 * each pair, `sides` has n at the states that predict the chosen reply of a row's pair n, from 1, and -n for the other.
 */
export function packed(samples: readonly Sample[], parts: number, margins?: readonly number[]): Batch {
  const rows = rowsFor(samples, parts).map(({ places }) => places);
  const along = (padding: number, valueAt: (sequence: Sequence, at: number, side: number) => number): Tensor =>
    matrix(
      rows.map((places) =>
        places.flatMap((place, pair) =>
          samples[place].sequences.flatMap((sequence, side) =>
            Array.from(sequence.ids, (_, at) => valueAt(sequence, at, side === 0 ? pair + 1 : -pair - 1)),
          ),
        ),
      ),
      padding,
    );
  return {
    input_ids: along(0, ({ ids }, at) => ids[at]),
    position_ids: along(0, (_, at) => at),
    labels: along(IGNORED_LABEL, ({ ids, counts }, at) => (counts[at] && at > 0 ? ids[at] : IGNORED_LABEL)),
    ...(margins && {
      sides: along(0, (_sequence, _at, side) => side),
      // Two at least, since an axis of 1 would be compiled apart.
      pairs: matrix(
        rows.map((places) => [...places.map((_, pair) => pair + 1), 0]),
        0,
      ),
      margins: matrix(
        rows.map((places) => [...places.map((place) => margins[place]), 0]),
        0,
        "float32",
      ),
    }),
  };
}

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
