import { checkOptions, flag, invalidArgument, wholeNumber } from "@nodegrad/base/internal";
import { inWideFloats, ops, type Value, withGradient } from "@nodegrad/graph/internal";
import { randn, type Tensor } from "@nodegrad/tensor";
import { compose, indexing } from "@nodegrad/tensor/internal";
import { newParameter } from "../initialize.js";
import { adaptable, adapterOf } from "../lora/adapter.js";
import { LORA, type LoraHost } from "../lora/lora.js";
import { Module } from "../module/module.js";

export interface EmbeddingOptions {
  /** The row that gets no gradient. A negative index counts from the end. */
  readonly paddingIndex?: number;
  /** Lets the table's gradient be `SelectedRows`, for a `Trainer` or `{ sparse: true }`. Default false. */
  readonly sparse?: boolean;
}

function settingsOf(
  where: string,
  rows: number,
  options: EmbeddingOptions,
): { paddingIndex?: number; sparse: boolean } {
  checkOptions(where, options, ["paddingIndex", "sparse"]);
  const { paddingIndex } = options;
  const sparse = flag(where, "sparse", options.sparse ?? false);
  if (paddingIndex === undefined) return { sparse };
  if (Number.isInteger(paddingIndex) && paddingIndex >= -rows && paddingIndex < rows) {
    return { paddingIndex: (paddingIndex + rows) % rows, sparse };
  }
  throw invalidArgument(where, "paddingIndex", `a whole number from ${-rows} to ${rows - 1}`, paddingIndex);
}

/**
 * For integer ids of any shape, their rows of a table [rows, features]. An id out of range is an error.
 *
 * @example embedding(tensor([[2n, 0n]]), zeros([5, 3])).shape // [1, 2, 3]
 */
export function embedding(ids: Tensor, table: Tensor, options: EmbeddingOptions = {}): Tensor {
  const where = "embedding";
  const placement = indexing(where, table, ids, true);
  const { paddingIndex, sparse } = settingsOf(where, table.shape[0] ?? 0, options);
  const build = ([weight, indices]: Value[]): Value => {
    const rows = ops.embedding(weight, indices, sparse);
    if (paddingIndex === undefined) return rows;
    return withGradient(rows, [rows], ({ upstream }) => {
      const counts = ops.unsqueeze(ops.notEqual(ops.cast(indices, "int32"), paddingIndex), -1);
      return inWideFloats([upstream], ([wide]) => ops.where(counts, wide, 0));
    });
  };
  return compose(where, [table, ids], [paddingIndex, sparse], build, placement);
}

/** A learned table [rows, features]. It starts standard normal, with zeros in the row of `paddingIndex`. */
export class Embedding extends Module {
  weight: Tensor;
  readonly options: EmbeddingOptions;

  constructor(rows: number, features: number, options: EmbeddingOptions = {}) {
    super();
    wholeNumber("Embedding", "the number of rows", rows, 1);
    wholeNumber("Embedding", "the number of features", features, 1);
    this.options = settingsOf("Embedding", rows, options);
    const { paddingIndex } = this.options;
    this.weight = newParameter([rows, features], () => {
      const table = randn([rows, features]);
      if (paddingIndex !== undefined) table.slice(paddingIndex, paddingIndex + 1).assign(0);
      return table;
    });
  }

  forward(ids: Tensor): Tensor {
    const [rows, adapter] = [embedding(ids, this.weight, this.options), adapterOf(this)];
    if (!adapter) return rows;
    const low = embedding(ids, adapter.loraA.transpose(), { paddingIndex: this.options.paddingIndex });
    return rows.add(adapter.raised(low.cast(rows.dtype)));
  }

  [LORA](): LoraHost {
    return adaptable(this, { weight: "table" });
  }
}
