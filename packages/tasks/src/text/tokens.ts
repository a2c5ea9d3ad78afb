import { isRecord } from "@nodegrad/base/internal";
import { tensor } from "@nodegrad/tensor";
import type { Json } from "../backbone/source.js";
import type { Batch } from "../run/batches.js";
import { whole } from "../run/words.js";
import type { Conventions, Prompts } from "./preprocessing.js";
import { type Encoded, nativeTokenizer, type Tokenize, type Tokenized } from "./tokenizer/client.js";
import type { TokenizerFiles } from "./tokenizer/files.js";

export const INPUTS = ["input_ids", "attention_mask", "token_type_ids"];

export interface Prompt {
  readonly text: string;
  /** How many tokens the pooling leaves out: none, or the prompt's and the special ones before it. */
  readonly skipped: number;
}

interface Layout {
  readonly maxLength: number;
  /** Those that the model takes. */
  readonly inputs: readonly string[];
  /** Of the run folder. */
  readonly version: number;
}

/** Turns texts into an encoder's inputs. */
export class Tokens {
  readonly maxLength: number;
  /** What is left of a long text, in words. */
  readonly seen: string;
  /** The last of the ids that the tokenizer puts around every text. */
  readonly #closing: number | undefined;
  readonly #tokenize: Tokenize;
  readonly #padding: { readonly id: bigint; readonly isLeft: boolean };
  readonly #inputs: readonly string[];

  private constructor(tokenize: Tokenize, { encoded, padding }: Tokenized, config: Json, layout: Layout) {
    this.maxLength = layout.maxLength;
    this.seen = `the ${config.truncation_side === "left" ? "last" : "first"} ${whole(layout.maxLength)} tokens`;
    this.#closing = encoded[0].ids.at(-1);
    this.#tokenize = tokenize;
    this.#padding = { id: BigInt(padding), isLeft: config.padding_side === "left" };
    this.#inputs = layout.inputs;
  }

  static async open(folder: string, { definition, config }: TokenizerFiles, layout: Layout): Promise<Tokens> {
    const pad = config.pad_token ?? config.eos_token;
    const settings = {
      maxLength: layout.maxLength,
      truncationSide: config.truncation_side === "left" ? "left" : "right",
      padToken: String(isRecord(pad) ? pad.content : pad),
    } as const;
    const tokenize =
      layout.version === 1
        ? (await import("./tokenizer/version-1.js")).version1Tokenizer(folder, definition, config, settings)
        : nativeTokenizer(folder, definition, settings);
    return new Tokens(tokenize, await tokenize([""]), config, layout);
  }

  async encode(texts: readonly string[]): Promise<Encoded[]> {
    return (await this.#tokenize(texts)).encoded;
  }

  async prompt({ prompts, includePrompt = true }: Conventions, name: keyof Prompts): Promise<Prompt> {
    const text = prompts?.[name] ?? "";
    if (includePrompt || text === "") return { text, skipped: 0 };
    const [{ ids }] = await this.encode([text]);
    return { text, skipped: ids.length - (ids.at(-1) === this.#closing ? 1 : 0) };
  }

  /** Padded to the longest text, or to `shortest` tokens. */
  batch(texts: readonly Encoded[], shortest = 1): Batch {
    const length = texts.reduce((most, { ids }) => Math.max(most, ids.length), shortest);
    const all = INPUTS.map(() => new BigInt64Array(texts.length * length));
    const [ids, mask, types] = all;
    ids.fill(this.#padding.id);
    for (const [row, text] of texts.entries()) {
      const begin = row * length + (this.#padding.isLeft ? length - text.ids.length : 0);
      ids.set(Array.from(text.ids, BigInt), begin);
      types.set(Array.from(text.types ?? [], BigInt), begin);
      mask.fill(1n, begin, begin + text.ids.length);
    }
    const shape = [texts.length, length];
    return Object.fromEntries(
      this.#inputs.map((name) => [name, tensor(all[INPUTS.indexOf(name)], { shape, device: "cpu" })]),
    );
  }
}
