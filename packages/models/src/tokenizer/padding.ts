import { type Tensor, tensor } from "@nodegrad/tensor";
import type { Encoded } from "./client.js";

export const TOKEN_INPUTS = ["input_ids", "attention_mask", "token_type_ids"];

export interface Padding {
  readonly id: number;
  readonly isLeft: boolean;
}

/** Those of `TOKEN_INPUTS` that are named, padded to the longest text or to `shortest` tokens. */
export function padded(
  texts: readonly Encoded[],
  padding: Padding,
  names: readonly string[],
  shortest = 1,
): Record<string, Tensor> {
  const length = texts.reduce((most, { ids }) => Math.max(most, ids.length), shortest);
  const all = TOKEN_INPUTS.map(() => new BigInt64Array(texts.length * length));
  const [ids, mask, types] = all;
  ids.fill(BigInt(padding.id));
  for (const [row, text] of texts.entries()) {
    const begin = row * length + (padding.isLeft ? length - text.ids.length : 0);
    ids.set(Array.from(text.ids, BigInt), begin);
    types.set(Array.from(text.types ?? [], BigInt), begin);
    mask.fill(1n, begin, begin + text.ids.length);
  }
  const shape = [texts.length, length];
  return Object.fromEntries(
    names.map((name) => [name, tensor(all[TOKEN_INPUTS.indexOf(name)], { shape, device: "cpu" })]),
  );
}
