import { koffi } from "./library.js";

/** A C array of C strings, in one buffer so that holding the array holds the strings. */
export function stringArray(strings: readonly string[]): BigUint64Array {
  const encoded = strings.map((text) => Buffer.from(`${text}\0`));
  let offset = strings.length * BigUint64Array.BYTES_PER_ELEMENT;
  const bytes = new Uint8Array(new ArrayBuffer(encoded.reduce((sum, text) => sum + text.length, offset + 1)));
  const pointers = new BigUint64Array(bytes.buffer, 0, strings.length);
  const base = koffi().address(bytes);
  encoded.forEach((text, index) => {
    bytes.set(text, offset);
    pointers[index] = base + BigInt(offset);
    offset += text.length;
  });
  return pointers;
}
