// The program that client.ts starts. It answers one request at a time, and ends when its parent does.
import type { Encoding, Tokenizer } from "tokenizers";
import type { Encoded, Request, Response, TokenizerSettings } from "./client.js";

/** An encoding takes about a hundred bytes for each character. */
const CHARACTERS_AT_ONCE = 500_000;

const tokenizers = new Map<number, Tokenizer>();

/** A long text loses its own tokens at one end, and keeps the special ones around them. */
function truncated(encoding: Encoding, { maxLength, truncationSide }: TokenizerSettings): Encoded {
  const [ids, types] = [encoding.getIds(), encoding.getTypeIds()];
  const excess = ids.length - maxLength;
  if (excess > 0) {
    const special = encoding.getSpecialTokensMask();
    const begin = truncationSide === "left" ? special.indexOf(0) : special.lastIndexOf(0) + 1 - excess;
    for (const values of [ids, types]) values.splice(begin, excess);
  }
  return { ids: Int32Array.from(ids), types: types.some(Boolean) ? types : undefined, isTruncated: excess > 0 };
}

async function answer({ key, definition, settings, texts, dropped }: Request): Promise<Response> {
  const { Tokenizer } = (await import("tokenizers")).default;
  for (const each of dropped) tokenizers.delete(each);
  if (definition !== undefined) tokenizers.set(key, Tokenizer.fromString(definition));
  const tokenizer = tokenizers.get(key) as Tokenizer;
  const encoded: Encoded[] = [];
  while (encoded.length < texts.length) {
    let [end, characters] = [encoded.length, 0];
    while (end < texts.length && characters < CHARACTERS_AT_ONCE) characters += texts[end++].length;
    for (const encoding of await tokenizer.encodeBatch(texts.slice(encoded.length, end)))
      encoded.push(truncated(encoding, settings));
  }
  return { encoded, padding: tokenizer.tokenToId(settings.padToken) ?? 0 };
}

process.on("message", async (request: Request) => {
  process.send?.(await answer(request).catch(({ message }: Error) => ({ problem: message })));
});
process.on("disconnect", () => process.exit());
// A terminal signals the whole group, and the parent may still have work to finish.
for (const signal of ["SIGINT", "SIGTERM"]) process.on(signal, () => {});
