import { describe, isRecord, NodegradError } from "@nodegrad/base/internal";
import type { DType } from "@nodegrad/graph";
import { byteLengthOf, checkSize } from "@nodegrad/graph/internal";
import { FORMAT_DTYPES, LENGTH_BYTES, METADATA_KEY, MOST_HEADER_BYTES } from "./format.js";
import { explainLookalike } from "./lookalikes.js";
import { badFile, type Source, WHERE } from "./source.js";

export interface Entry {
  readonly name: string;
  readonly dtype: DType;
  readonly shape: readonly number[];
  /** In bytes, from the start of the data. */
  readonly begin: number;
  readonly end: number;
}

export interface Header {
  /** In the order of their data. */
  readonly entries: readonly Entry[];
  readonly metadata: Record<string, string>;
  readonly dataStart: number;
}

const FETCH_AGAIN = "Download or copy it again";

/** Every entry of the result can be allocated, and together they cover the rest of the file exactly. */
export async function readHeader(source: Source): Promise<Header> {
  const json = new Uint8Array(await readLength(source));
  await source.fill(json, LENGTH_BYTES);
  const fields = parseJson(source.name, json);
  const metadata = checkMetadata(source.name, fields[METADATA_KEY] ?? {});
  const entries = Object.entries(fields)
    .filter(([name]) => name !== METADATA_KEY)
    .map(([name, entry]) => checkEntry(source.name, name, entry))
    .sort((a, b) => a.begin - b.begin || a.end - b.end);
  const dataStart = LENGTH_BYTES + json.length;
  checkCoverage(source.name, entries, source.size - dataStart);
  return { entries, metadata, dataStart };
}

async function readLength(source: Source): Promise<number> {
  const { name, size } = source;
  if (size === 0) throw badFile(name, `is empty. ${FETCH_AGAIN}`);
  const start = Buffer.alloc(Math.min(size, 64));
  await source.fill(start, 0);
  const text = start.toString("latin1");
  const opensObject = /^[ \t\r\n]*(\{|$)/.test(text.slice(LENGTH_BYTES));
  // Bytes that are missing count as zeros, so a file that ends inside the length is cut off like any other.
  const length = Buffer.concat([start], LENGTH_BYTES).readBigUInt64LE();

  if (!opensObject || length > MOST_HEADER_BYTES) {
    const lookalike = explainLookalike(text);
    if (lookalike) throw badFile(name, `is not a safetensors file but ${lookalike}`);
    if (text[LENGTH_BYTES] === "{") {
      throw badFile(name, `is damaged: it claims a header of ${length} bytes, and the limit is ${MOST_HEADER_BYTES}`);
    }
    const found = JSON.stringify(text.slice(0, 24));
    throw badFile(name, `is not a safetensors file: it starts with ${found}, not with a length and a JSON object`);
  }
  if (LENGTH_BYTES + Number(length) > size) {
    throw badFile(name, `is cut off inside its header, after ${size} bytes. ${FETCH_AGAIN}`);
  }
  return Number(length);
}

function parseJson(file: string, json: Uint8Array): Record<string, unknown> {
  let fields: unknown;
  try {
    fields = JSON.parse(new TextDecoder("utf-8", { fatal: true }).decode(json));
  } catch (cause) {
    throw badFile(file, `is damaged: its header is not JSON in UTF-8 (${(cause as Error).message})`, { cause });
  }
  if (isRecord(fields)) return fields;
  throw malformed(file, "the header", "an object", fields);
}

function checkMetadata(file: string, metadata: unknown): Record<string, string> {
  if (!isRecord(metadata)) throw malformed(file, METADATA_KEY, "an object of strings", metadata);
  for (const [key, value] of Object.entries(metadata)) {
    if (typeof value !== "string") throw malformed(file, `${JSON.stringify(key)} in the metadata`, "a string", value);
  }
  return metadata as Record<string, string>;
}

function checkEntry(file: string, name: string, entry: unknown): Entry {
  const label = JSON.stringify(name);
  if (!isRecord(entry)) throw malformed(file, label, "an object with dtype, shape and data_offsets", entry);
  const { dtype: code, shape, data_offsets: offsets } = entry;
  if (typeof code !== "string") throw malformed(file, `the dtype of ${label}`, 'a string such as "F32"', code);
  if (!isSizes(shape)) throw malformed(file, `the shape of ${label}`, "an array of whole numbers from 0", shape);
  if (!isSizes(offsets) || offsets.length !== 2 || offsets[0] > offsets[1]) {
    throw malformed(file, `the data_offsets of ${label}`, "[begin, end] with 0 ≤ begin ≤ end", offsets);
  }

  const dtype = FORMAT_DTYPES.find((known) => known.code === code)?.dtype;
  if (dtype === undefined) {
    const codes = FORMAT_DTYPES.map((known) => known.code).join(", ");
    const problem = `${label} in ${file} has the dtype ${describe(code)}, which nodegrad lacks. Save it as one of ${codes}.`;
    throw new NodegradError("DTYPE_MISMATCH", WHERE, problem);
  }
  const [begin, end] = offsets;
  const bytes = byteLengthOf({ shape, dtype });
  if (bytes !== end - begin) {
    const needs = Number.isSafeInteger(bytes) ? `takes ${bytes} bytes` : "is too large to count";
    const problem = `${label} is ${dtype} ${describe(shape)}, which ${needs}, but its data_offsets span ${end - begin}`;
    throw badFile(file, `is damaged: ${problem}`);
  }
  checkSize(`${WHERE}: ${label} in ${file}`, { shape, dtype });
  return { name, dtype, shape, begin, end };
}

/** The format allows no gap and no overlap, so a file can neither hide bytes nor ask for more memory than its size. */
function checkCoverage(file: string, entries: readonly Entry[], dataBytes: number): void {
  let covered = 0;
  for (const [index, { name, begin, end }] of entries.entries()) {
    if (begin !== covered) {
      const fault =
        begin < covered
          ? `overlaps ${JSON.stringify(entries[index - 1].name)}, which ends at byte ${covered}`
          : `leaves a gap from byte ${covered}`;
      throw badFile(file, `is damaged: ${JSON.stringify(name)} begins at byte ${begin} of the data, and ${fault}`);
    }
    covered = end;
  }
  if (covered === dataBytes) return;
  const fault = dataBytes < covered ? "is cut off" : "is too long";
  throw badFile(file, `${fault}: its header lists ${covered} bytes of data, and ${dataBytes} follow. ${FETCH_AGAIN}`);
}

function isSizes(value: unknown): value is number[] {
  return Array.isArray(value) && value.every((size) => Number.isSafeInteger(size) && size >= 0);
}

function malformed(file: string, what: string, expected: string, value: unknown): NodegradError {
  const found = value === undefined ? "missing" : describe(value);
  return badFile(file, `is damaged: ${what} must be ${expected}, but is ${found}`);
}
