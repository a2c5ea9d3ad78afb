import { existsSync } from "node:fs";
import { join } from "node:path";
import type { Json } from "../definition/config.js";
import { CONFIG, GENERATION_CONFIG, objectIn, TOKENIZER } from "../files/names.js";
import { contentOf, merged, readTokenizerFiles } from "../tokenizer/files.js";

async function endOfTokenizer(folder: string): Promise<unknown> {
  if (!existsSync(join(folder, TOKENIZER))) return undefined;
  const { definition, config } = merged(await readTokenizerFiles(folder), false);
  return (definition.added_tokens as Json[]).find((token) => token?.content === contentOf(config.eos_token))?.id;
}

/** The tokens that end a reply, with the tokenizer's own first. A chat model's may be in any of three files. */
export async function endTokensIn(folder: string): Promise<number[]> {
  const configs = await Promise.all([GENERATION_CONFIG, CONFIG].map((name) => objectIn(folder, name)));
  const ids = [await endOfTokenizer(folder), ...configs.map((config) => config?.eos_token_id)].flat();
  return [...new Set(ids.filter((id): id is number => Number.isInteger(id)))];
}
