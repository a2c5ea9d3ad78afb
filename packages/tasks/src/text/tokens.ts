import { Tokenizer } from "@huggingface/tokenizers";
import { isRecord, NodegradError } from "@nodegrad/base/internal";
import { tensor } from "@nodegrad/tensor";
import type { Json } from "../backbone/source.js";
import type { Batch } from "../run/batches.js";

export const INPUTS = ["input_ids", "attention_mask", "token_type_ids"];

/** Each length is compiled once, so a batch is padded to one of these, or past them to a multiple of the last. */
const BUCKETS = [16, 32, 48, 64, 96, 128, 192, 256];

/** Turns texts into an encoder's inputs, in the way of transformers.js's pipelines. */
export class Tokens {
  readonly maxLength: number;
  readonly #tokenizer: Tokenizer;
  readonly #padding: bigint;
  readonly #inputs: readonly string[];

  /** `inputs` are those that the model takes. */
  constructor(folder: string, definition: Json, config: Json, maxLength: number, inputs: readonly string[]) {
    try {
      this.#tokenizer = new Tokenizer(definition, config);
    } catch (cause) {
      throw new NodegradError("BAD_FILE", folder, `its tokenizer cannot be read: ${(cause as Error).message}.`, {
        cause,
      });
    }
    const pad = config.pad_token ?? config.eos_token;
    this.#padding = BigInt(this.#tokenizer.token_to_id(String(isRecord(pad) ? pad.content : pad)) ?? 0);
    this.maxLength = maxLength;
    this.#inputs = inputs;
  }

  /** A long text loses its end, closing token and all, as it does in transformers.js. */
  encode(text: string): { ids: Int32Array; isCut: boolean } {
    const { ids } = this.#tokenizer.encode(text);
    return { ids: Int32Array.from(ids.slice(0, this.maxLength)), isCut: ids.length > this.maxLength };
  }

  bucket(length: number): number {
    const last = BUCKETS[BUCKETS.length - 1];
    return Math.min(BUCKETS.find((bucket) => bucket >= length) ?? last * Math.ceil(length / last), this.maxLength);
  }

  batch(texts: readonly Int32Array[]): Batch {
    const length = this.bucket(texts.reduce((most, ids) => Math.max(most, ids.length), 0));
    const [ids, mask, types] = INPUTS.map(() => new BigInt64Array(texts.length * length));
    ids.fill(this.#padding);
    for (const [row, text] of texts.entries()) {
      for (const [place, id] of text.entries()) ids[row * length + place] = BigInt(id);
      mask.fill(1n, row * length, row * length + text.length);
    }
    const [all, shape] = [
      [ids, mask, types],
      [texts.length, length],
    ];
    return Object.fromEntries(
      this.#inputs.map((name) => [name, tensor(all[INPUTS.indexOf(name)], { shape, device: "cpu" })]),
    );
  }
}
