// Version 3 of the GGUF container: typed metadata, the tensors' places, and then their data.
import type { Tensor } from "@nodegrad/tensor";
import { compile } from "@nodegrad/tensor";

const VALUE_TYPES = { uint32: 4, int32: 5, float32: 6, bool: 7, string: 8 } as const;
const ARRAY = 9;
const ALIGNMENT = 32;
const BLOCK = 32;

type Scalar = string | number | boolean;
export type Metadata = Record<string, readonly [type: keyof typeof VALUE_TYPES, value: Scalar | readonly Scalar[]]>;

export type Encoding = "F32" | "F16" | "Q8_0";

export interface GgufTensor {
  readonly name: string;
  readonly shape: readonly number[];
  readonly encoding: Encoding;
  /** Called as it is written, so that only one is in memory. */
  values(): Tensor;
}

function bytesOf(x: Tensor): Uint8Array {
  const { buffer, byteOffset, byteLength } = x.copyTo("cpu").data();
  return new Uint8Array(buffer, byteOffset, byteLength);
}

const scalesAndLevels = compile((x: Tensor) => {
  const blocks = x.reshape([-1, BLOCK]);
  const scales = blocks.abs().max(1, { keepDims: true }).div(127);
  return [scales.cast("float16"), blocks.div(scales.maximum(1e-30)).round().cast("int8")];
});

/** Each block of 32 is a float16 scale and then its signed bytes. */
function asBlocks(x: Tensor): Uint8Array {
  const [scales, levels] = scalesAndLevels(x).map(bytesOf);
  const bytes = new Uint8Array(scales.length + levels.length);
  for (let block = 0, at = 0; at < bytes.length; block++) {
    bytes[at++] = scales[2 * block];
    bytes[at++] = scales[2 * block + 1];
    for (let level = block * BLOCK; level < (block + 1) * BLOCK; level++) bytes[at++] = levels[level];
  }
  return bytes;
}

const ENCODINGS: Readonly<Record<Encoding, { code: number; bytes: number; encode(x: Tensor): Uint8Array }>> = {
  F32: { code: 0, bytes: 4, encode: (x) => bytesOf(x.cast("float32")) },
  F16: { code: 1, bytes: 2, encode: (x) => bytesOf(x.cast("float16")) },
  Q8_0: { code: 8, bytes: (BLOCK + 2) / BLOCK, encode: asBlocks },
};

function word(value: number): Uint8Array {
  return new Uint8Array(Uint32Array.of(value).buffer);
}

function long(value: number): Uint8Array {
  return new Uint8Array(BigUint64Array.of(BigInt(value)).buffer);
}

function encoded(type: keyof typeof VALUE_TYPES, value: Scalar): Uint8Array[] {
  if (type === "string") return [long(Buffer.byteLength(String(value))), Buffer.from(String(value))];
  if (type === "bool") return [Uint8Array.of(Number(value))];
  return [type === "float32" ? new Uint8Array(Float32Array.of(Number(value)).buffer) : word(Number(value))];
}

function paddingAfter(length: number): number {
  return (ALIGNMENT - (length % ALIGNMENT)) % ALIGNMENT;
}

export function* encodeGguf(metadata: Metadata, tensors: readonly GgufTensor[]): Generator<Uint8Array> {
  const fields = Object.entries(metadata).flatMap(([key, [type, value]]) => [
    ...encoded("string", key),
    ...(typeof value === "object"
      ? [word(ARRAY), word(VALUE_TYPES[type]), long(value.length)]
      : [word(VALUE_TYPES[type])]),
    Buffer.concat([value].flat().flatMap((each) => encoded(type, each))),
  ]);
  let offset = 0;
  const places = tensors.flatMap(({ name, shape, encoding }) => {
    const [{ code, bytes }, begin] = [ENCODINGS[encoding], offset];
    offset += shape.reduce((a, b) => a * b, bytes);
    offset += paddingAfter(offset);
    return [...encoded("string", name), word(shape.length), ...shape.toReversed().map(long), word(code), long(begin)];
  });
  const start = [Buffer.from("GGUF"), word(3), long(tensors.length), long(Object.keys(metadata).length)];
  const header = Buffer.concat([...start, ...fields, ...places]);
  yield header;
  yield new Uint8Array(paddingAfter(header.length));
  for (const { encoding, values } of tensors) {
    const bytes = ENCODINGS[encoding].encode(values());
    yield bytes;
    yield new Uint8Array(paddingAfter(bytes.length));
  }
}
