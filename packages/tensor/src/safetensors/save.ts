import {
  checkOptions,
  filePath,
  heldFor,
  invalidArgument,
  isRecord,
  NodegradError,
  writeAtomically,
} from "@nodegrad/base/internal";
import { cpuDevice } from "@nodegrad/device";
import { byteLengthOf } from "@nodegrad/graph/internal";
import { type NamedTensors, toMap } from "../parameter.js";
import type { View } from "../storage.js";
import { type Tensor, viewOf } from "../tensor.js";
import { activeTrace } from "../tracing/trace.js";
import { copyOf, onHost } from "../transfer.js";
import { FORMAT_DTYPES, LENGTH_BYTES, METADATA_KEY, MOST_HEADER_BYTES, normalizeBools } from "./format.js";

export interface SaveSafetensorsOptions {
  /** Text to keep in the header. */
  readonly metadata?: Readonly<Record<string, string>>;
}

interface Item {
  readonly name: string;
  readonly view: View;
  /** The place of its dtype in `FORMAT_DTYPES`. */
  readonly order: number;
}

/** The header is padded so that the data starts at a multiple of this. */
const ALIGNMENT = 8;

/**
 * Writes tensors from any device to a safetensors file. Their values are taken before the call returns its promise,
 * so training can go on meanwhile. Readers see the old file or the new one, never a part.
 *
 * @example await saveSafetensors("model.safetensors", model.state(), { metadata: { epoch: "3" } });
 */
export async function saveSafetensors(
  path: string | URL,
  tensors: NamedTensors,
  options: SaveSafetensorsOptions = {},
): Promise<void> {
  await writeSafetensors("saveSafetensors", path, tensors, options);
}

/** `saveSafetensors`, where `where` names the caller. */
export function writeSafetensors(
  where: string,
  path: string | URL,
  tensors: NamedTensors,
  options: SaveSafetensorsOptions,
): Promise<void> {
  const target = filePath(where, path);
  return writeAtomically(where, target, heldFor(where, target, encodeSafetensors(where, tensors, options)));
}

/** The pieces of the file, in order: the header, then each tensor's live bytes. */
export function* encodeSafetensors(
  where: string,
  tensors: NamedTensors,
  options: SaveSafetensorsOptions = {},
): Generator<Uint8Array> {
  checkOptions(where, options, ["metadata"]);
  if (options.metadata !== undefined) checkMetadata(where, options.metadata);
  // The reference implementation compares names as UTF-8. JavaScript's own order, by UTF-16, differs beyond U+FFFF.
  const items = Array.from(toMap(where, "the tensors", tensors), ([name, tensor]) => toItem(where, name, tensor)).sort(
    (a, b) => a.order - b.order || Buffer.compare(Buffer.from(a.name), Buffer.from(b.name)),
  );
  yield encodeHeader(where, items, options);
  for (const item of items) yield bytesOf(where, item);
}

function checkMetadata(where: string, metadata: unknown): void {
  if (!isRecord(metadata)) throw invalidArgument(where, "metadata", "an object of strings", metadata);
  for (const [key, value] of Object.entries(metadata)) {
    checkText(where, "a key of metadata", key);
    checkText(where, `${JSON.stringify(key)} in metadata`, value);
  }
}

function checkText(where: string, what: string, text: unknown): void {
  if (typeof text !== "string") throw invalidArgument(where, what, "a string", text);
  if (/\p{Surrogate}/u.test(text)) throw invalidArgument(where, what, "Unicode with no lone surrogate", text);
}

function toItem(where: string, name: string, tensor: Tensor): Item {
  checkText(where, "a tensor's name", name);
  if (name === METADATA_KEY) {
    throw new NodegradError("INVALID_ARGUMENT", where, `the format reserves the name "${name}". Rename that tensor.`);
  }
  const view = viewOf(tensor, where);
  if (view.quantization) {
    const advice = 'Save cast("float32") of it, or its bare integers from withQuantization(x, undefined).';
    throw new NodegradError(
      "DTYPE_MISMATCH",
      where,
      `${JSON.stringify(name)} is quantized, which safetensors cannot say. ${advice}`,
    );
  }
  const order = FORMAT_DTYPES.findIndex(({ dtype }) => dtype === view.dtype);
  if (order < 0) {
    const advice = 'Use cast("complex64"), or save its parts as float64 with tensor(x.data()).';
    const problem = `${JSON.stringify(name)} is ${view.dtype}, which safetensors cannot hold. ${advice}`;
    throw new NodegradError("DTYPE_MISMATCH", where, problem);
  }
  activeTrace()?.checkAccess(where, view, false);
  return { name, view, order };
}

/** Field by field, because an object would move names such as "10" to the front. */
function encodeHeader(where: string, items: readonly Item[], { metadata }: SaveSafetensorsOptions): Uint8Array {
  const fields = metadata === undefined ? [] : [`"${METADATA_KEY}":${JSON.stringify(metadata)}`];
  let begin = 0;
  for (const { name, view, order } of items) {
    const end = begin + byteLengthOf(view);
    const entry = { dtype: FORMAT_DTYPES[order].code, shape: view.shape, data_offsets: [begin, end] };
    fields.push(`${JSON.stringify(name)}:${JSON.stringify(entry)}`);
    begin = end;
  }
  const json = `{${fields.join(",")}}`;
  const length = Math.ceil(Buffer.byteLength(json) / ALIGNMENT) * ALIGNMENT;
  if (length > MOST_HEADER_BYTES) {
    const problem = `the names and metadata take ${length} bytes, and a header holds up to ${MOST_HEADER_BYTES}. Keep large values in tensors.`;
    throw new NodegradError("TOO_LARGE", where, problem);
  }
  const header = Buffer.alloc(LENGTH_BYTES + length, " ");
  header.writeBigUInt64LE(BigInt(length));
  header.write(json, LENGTH_BYTES);
  return header;
}

function bytesOf(where: string, { name, view }: Item): Uint8Array {
  const label = `${where}: ${JSON.stringify(name)}`;
  if (view.dtype !== "bool") return onHost(label, view).memory(label).bytes;
  const { bytes } = copyOf(label, view, cpuDevice(), true).memory(label);
  normalizeBools(bytes);
  return bytes;
}
