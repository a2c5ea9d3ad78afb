import { readFile, stat } from "node:fs/promises";
import { promisify } from "node:util";
import { gunzip } from "node:zlib";
// Node 20's own TextDecoder reads windows-1252 as Latin-1, and so loses € and curly quotes.
import { getBOMEncoding, normalizeEncoding, TextDecoder } from "@exodus/bytes/encoding.js";
import { invalidArgument, NodegradError } from "@nodegrad/base/internal";
import { option } from "../../run/words.js";

const MOST_BYTES = 500e6;

const CAUSES = new Map([
  ["ENOENT", "there is no such file."],
  ["EISDIR", "is a folder, and a table is one file."],
  ["Z_BUF_ERROR", "is a gzip file that ends too soon. Copy it again."],
]);

/** By their first bytes, in hexadecimal. */
const REFUSED: readonly [RegExp, string][] = [
  [/^d0cf11e0/, "is an .xls workbook, or one with a password. Save it as .xlsx without a password, or as CSV."],
  [/^(425a683.314159|fd377a585a00|28b52ffd|377abcaf)/, "is compressed, and not with gzip. Unpack it first."],
  [/^4152524f5731/, "is an Arrow or Feather file. Save it as Parquet."],
];

/** For a file, and for what it unpacks to. */
export function checkBytes(path: string, count: number): void {
  if (count <= MOST_BYTES) return;
  const problem = `holds over ${MOST_BYTES / 1e6} MB, the limit for a table. Use a part of it.`;
  throw new NodegradError("TOO_LARGE", path, problem);
}

/** Without gzip's compression, if it has that. */
export async function readBytes(path: string): Promise<Buffer> {
  try {
    checkBytes(path, (await stat(path)).size);
    const bytes = await readFile(path);
    const isGzip = bytes[0] === 0x1f && bytes[1] === 0x8b;
    return isGzip ? await promisify(gunzip)(bytes, { maxOutputLength: MOST_BYTES, chunkSize: 1 << 20 }) : bytes;
  } catch (cause) {
    if (cause instanceof NodegradError) throw cause;
    const { code = "", message } = cause as NodeJS.ErrnoException;
    if (code === "ERR_BUFFER_TOO_LARGE") checkBytes(path, Number.POSITIVE_INFINITY);
    throw new NodegradError("BAD_FILE", path, CAUSES.get(code) ?? `cannot be read: ${message}.`, { cause });
  }
}

export function formatOf(path: string, bytes: Buffer): "zip" | "parquet" | "text" {
  const start = bytes.toString("hex", 0, 8);
  const refusal = REFUSED.find(([signature]) => signature.test(start));
  if (refusal) throw new NodegradError("BAD_FILE", path, refusal[1]);
  if (start.startsWith("504b0304")) return "zip";
  // "PAR1" and the start of a Thrift structure, since a CSV file's first column may be named PAR1.
  return /^50415231[01]5/.test(start) ? "parquet" : "text";
}

/** A byte-order mark outranks `encoding`, as in the Encoding Standard. */
export function decode(where: string, path: string, bytes: Buffer, encoding = "utf-8"): string {
  if ((normalizeEncoding(encoding) ?? "replacement") === "replacement")
    throw invalidArgument(where, "encoding", 'a name such as "windows-1252", "shift_jis" or "utf-16le"', encoding);
  const decoder = new TextDecoder(getBOMEncoding(bytes) ?? encoding, { fatal: true });
  try {
    const text = decoder.decode(bytes);
    // UTF-16 without its mark can be valid UTF-8, in which every other character is a zero.
    if (text.slice(0, 2).includes("\0")) throw new TypeError("It begins with a zero byte.");
    return text;
  } catch (cause) {
    const advice = `Set ${option("encoding")} to what it was saved in, such as "windows-1252" for Excel's CSV in Western Europe and the Americas.`;
    throw new NodegradError("BAD_FILE", path, `is not ${decoder.encoding.toUpperCase()} text. ${advice}`, { cause });
  }
}
