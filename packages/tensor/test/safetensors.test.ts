import { readdirSync, readFileSync, truncateSync, writeFileSync } from "node:fs";
import { join } from "node:path";
import { pathToFileURL } from "node:url";
import { gzipSync } from "node:zlib";
import { compile, loadSafetensors, ones, saveSafetensors, tensor, zeros } from "@nodegrad/tensor";
import { encodeSafetensors } from "@nodegrad/tensor/internal";
import { describe, expect, test } from "vitest";
import { expectError, expectRejection } from "../../../test-support/expect.js";
import { temporaryFolder } from "../../../test-support/folder.js";
import { chooser } from "../../../test-support/random.js";

const fixture = (name) => new URL(`fixtures/safetensors/${name}.safetensors`, import.meta.url);
const newPath = () => join(temporaryFolder(), "model.safetensors");
const encode = (tensors, options?) => Buffer.concat([...encodeSafetensors("encode", tensors, options)]);
const latin1 = (text) => Buffer.from(text, "latin1");
const entry = (dtype, shape, begin, end) => ({ dtype, shape, data_offsets: [begin, end] });
const valuesOf = ({ tensors }) => Object.fromEntries(Array.from(tensors, ([name, x]) => [name, x.toArray()]));

function bytesOf(x) {
  const { buffer, byteOffset, byteLength } = x.copyTo("cpu").data();
  return Buffer.from(buffer, byteOffset, byteLength);
}

const contentsOf = (tensors) => new Map(Array.from(tensors, ([name, x]) => [name, [x.dtype, x.shape, bytesOf(x)]]));

function onDisk(bytes) {
  const path = newPath();
  writeFileSync(path, bytes);
  return path;
}

/** A file with any header, as an object or as Latin-1 text, and data as bytes or as a count of zeros. */
function fileOf(header, data: number | number[] = 0, claimedLength?) {
  const json = latin1(typeof header === "string" ? header : JSON.stringify(header));
  const length = Buffer.alloc(8);
  length.writeBigUInt64LE(BigInt(claimedLength ?? json.length));
  return Buffer.concat([length, json, new Uint8Array(data)]);
}

// The same contents as in tools/python/safetensors_files.py.
const VALUES = {
  bool: [true, false, true],
  uint8: [0, 1, 255],
  int8: [-128, 1, 127],
  int16: [-32768, 258, 32767],
  int32: [-(2 ** 31), 16909060, 2 ** 31 - 1],
  int64: [-(2n ** 63n), 2n ** 53n + 1n, 2n ** 63n - 1n],
  float16: [-0, 65504, 2 ** -24],
  bfloat16: [-1.5, 2 ** 100, Infinity],
  float32: [-0, 0.1, -Infinity],
  float64: [0.1, 5e-324, 1e308],
  complex64: Float32Array.of(1, 2, -0, -3.5, 4, 0),
};
const NAMES = ["b", "a", "B", "10", "9", "", "__proto__", "constructor", "größe", "重み", "\uff5e", "😀"];
const twelve = [...Array(12).keys()];
const REFERENCES = {
  dtypes: {
    tensors: Object.fromEntries(Object.entries(VALUES).map(([dtype, values]) => [dtype, tensor(values, { dtype })])),
    metadata: { format: "pt" },
  },
  shapes: {
    tensors: {
      scalar: tensor(7),
      empty: zeros([0]),
      hollow: zeros([2, 0, 3]),
      cube: tensor(twelve, { shape: [2, 3, 2] }),
      rows: tensor(twelve, { shape: [4, 3], dtype: "int16" }).slice(1, 3),
    },
  },
  names: {
    tensors: Object.fromEntries([...NAMES, 'q"\\/\n\x01\x7f\u2028'].map((name, index) => [name, tensor(index)])),
    metadata: { ["__proto__"]: "naïve\t😀" },
  },
  nothing: { tensors: {} },
  "empty-metadata": { tensors: { x: ones([1]) }, metadata: {} },
};

describe.each(Object.entries(REFERENCES))("the reference implementation's file %s", (name, { tensors, metadata }) => {
  test("is read", async () => {
    const loaded = await loadSafetensors(fixture(name));
    expect(contentsOf(loaded.tensors)).toEqual(contentsOf(Object.entries(tensors)));
    expect(Object.entries(loaded.metadata)).toEqual(Object.entries(metadata ?? {}));
  });

  test("is written byte for byte, from an object or a Map in any order", async () => {
    for (const named of [tensors, new Map(Object.entries(tensors).reverse())]) {
      const path = newPath();
      await saveSafetensors(path, named, { metadata });
      expect(readFileSync(path)).toEqual(readFileSync(fixture(name)));
    }
  });
});

test.each([1, 2, 3, 4, 5])("random bits survive a round trip, seed %i", async (seed) => {
  const { integer, pick } = chooser(seed);
  const tensors = new Map();
  for (let index = 0; index < 40; index++) {
    const shape = Array.from({ length: integer(0, 3) }, () => integer(0, 4));
    const x = zeros(shape, { dtype: pick(Object.keys(VALUES)), device: "cpu" });
    const bytes = new Uint8Array(x.data().buffer);
    bytes.set(bytes.map(() => integer(0, x.dtype === "bool" ? 1 : 255)));
    tensors.set(`${pick(NAMES)}.${index}`, shape[0] > 1 ? x.slice(1, shape[0]) : x);
  }
  const [path, metadata] = [newPath(), { seed: `${seed}`, "": "", note: pick(NAMES) }];
  await saveSafetensors(path, tensors, { metadata });
  const loaded = await loadSafetensors(path);
  expect([contentsOf(loaded.tensors), loaded.metadata]).toEqual([contentsOf(tensors), metadata]);
});

describe("loadSafetensors", () => {
  const good = fileOf({ w: entry("U8", [2], 0, 2) }, [1, 2]);

  test.each([
    ["a path", () => onDisk(good)],
    ["a URL", () => pathToFileURL(onDisk(good))],
    ["a part of a Buffer", () => Buffer.concat([latin1("odd"), good, good]).subarray(3, 3 + good.length)],
    ["an ArrayBuffer", () => new Uint8Array(good).buffer],
  ])("takes %s", async (_, input) => expect(valuesOf(await loadSafetensors(input()))).toEqual({ w: [1, 2] }));

  test("shares nothing with the bytes that it was given", async () => {
    const bytes = Buffer.from(good);
    const loaded = await loadSafetensors(bytes);
    bytes.fill(9);
    expect(valuesOf(loaded)).toEqual({ w: [1, 2] });
  });

  test("reads unaligned data in any order into tensors that compute", async () => {
    const header = { wide: entry("F32", [1], 1, 5), none: entry("F64", [0], 1, 1), byte: entry("U8", [], 0, 1) };
    const bytes = fileOf(header, [7, 0, 0, 0xc0, 0x3f]);
    for (const input of [bytes, onDisk(bytes)]) {
      const { tensors } = await loadSafetensors(input);
      expect([...tensors.keys()]).toEqual(["byte", "none", "wide"]);
      expect(tensors.get("wide").mul(tensors.get("byte")).toArray()).toEqual([10.5]);
    }
  });

  test("takes any byte but 0 as true", async () => {
    const { tensors } = await loadSafetensors(fileOf({ mask: entry("BOOL", [4], 0, 4) }, [0, 1, 2, 255]));
    expect([...tensors.get("mask").data()]).toEqual([0, 1, 1, 1]);
  });

  const w = '"w":{"dtype":"U8","shape":[],"data_offsets":[0,1]';
  test.each([
    ["white space around the header", `\r\n {${w}}}\n\t`],
    ["null metadata", `{"__metadata__":null,${w}}}`],
    ["an unknown field", `{${w},"more":1}}`],
    ["a length that starts like a pickle", `{${w}}}`.padEnd(0x0280)],
    ["a length that starts like a web page", `{${w}}}`.padEnd(0x213c)],
    ["a length that starts like gzip", `{${w}}}`.padEnd(0x8b1f)],
  ])("allows %s", async (_, header) => {
    const loaded = await loadSafetensors(fileOf(header, [5]));
    expect([valuesOf(loaded), loaded.metadata]).toEqual([{ w: 5 }, {}]);
  });

  const one = (...fields) => ({ w: entry(...fields) });
  test.each([
    ["empty", latin1(""), "is empty"],
    ["cut in the data", good.subarray(0, -1), "is cut off: its header lists 2 bytes of data, and 1 follow"],
    ["followed by more", Buffer.concat([good, latin1("\n")]), "is too long: its header lists 2 bytes of data, and 3"],
    ["longer in the header than in all", fileOf("{}", 0, 99_999_999), "is cut off inside its header, after 10 bytes"],
    ["just past the header's limit", fileOf("{}", 0, 100_000_001), "claims a header of 100000001 bytes"],
    ["far past the header's limit", fileOf("{}", 0, 2n ** 64n - 1n), "claims a header of 18446744073709551615 bytes"],
    ["without a header", fileOf(""), "its header is not JSON"],
    ["bad JSON", fileOf('{"w":}'), "its header is not JSON"],
    ["bad UTF-8", fileOf('{"__metadata__":{"\xe9":""}}'), "its header is not JSON in UTF-8"],
    ["an array", fileOf("[]"), "is not a safetensors file: it starts with"],
    ["an array after much space", fileOf("[]".padStart(99)), "the header must be an object, but is []"],
    ["text for metadata", fileOf({ __metadata__: "x" }), '__metadata__ must be an object of strings, but is "x"'],
    ["a number in metadata", fileOf({ __metadata__: { n: 3 } }), '"n" in the metadata must be a string, but is 3'],
    ["null for a tensor", fileOf({ w: null }), '"w" must be an object with dtype, shape and data_offsets, but is null'],
    ["without a dtype", fileOf(one(undefined, [], 0, 1), 1), /the dtype of "w" must be .*, but is missing/],
    ["negative in a shape", fileOf(one("U8", [-1, -1], 0, 1), 1), /the shape of "w" must be .*, but is \[-1, -1\]/],
    ["fractional in a shape", fileOf(one("F32", [0.5], 0, 2), 2), 'the shape of "w" must be'],
    ["reversed in its offsets", fileOf(one("U8", [1], 1, 0), 1), 'the data_offsets of "w" must be [begin, end]'],
    ["inexact in its offsets", fileOf(one("U8", [0], 2 ** 53, 2 ** 53)), 'the data_offsets of "w" must be'],
    [
      "lying about a shape",
      fileOf(one("F32", [1000, 1000], 0, 4), 4),
      '"w" is float32 [1000, 1000], which takes 4000000 bytes, but its data_offsets span 4',
    ],
    ["overflowing 64 bits", fileOf(one("U8", [2 ** 32, 2 ** 32], 0, 0)), "which is too large to count"],
    ["lying about its size", fileOf(one("U8", [2 ** 32], 0, 2 ** 32), 1), "lists 4294967296 bytes of data, and 1"],
    [
      "overlapping",
      fileOf({ a: entry("U8", [2], 0, 2), b: entry("U8", [2], 1, 3) }, 3),
      '"b" begins at byte 1 of the data, and overlaps "a", which ends at byte 2',
    ],
    [
      "gapped",
      fileOf({ a: entry("U8", [1], 0, 1), b: entry("U8", [1], 2, 3) }, 3),
      '"b" begins at byte 2 of the data, and leaves a gap from byte 1',
    ],
    ["late to start", fileOf(one("U8", [1], 1, 2), 2), "leaves a gap from byte 0"],
    ["a Git LFS pointer", latin1("version https://git-lfs.github.com/spec/v1\noid sha256:0\nsize 9\n"), "git lfs pull"],
    ["an error page", latin1("\n<!DOCTYPE html><html><title>404</title>"), "not a safetensors file but a web page"],
    ["an error in plain text", latin1("404: Not Found"), 'is not a safetensors file: it starts with "404: Not Found"'],
    ["an index of shards", latin1('{\n  "metadata": {},\n  "weight_map": {}\n}'), "the index of a sharded model"],
    ["from torch.save", latin1("PK\x03\x04\0\0\b\b\0\0\0\0"), "a zip archive, as torch.save writes"],
    ["from an old torch.save", latin1("\x80\x02\x8a\nl\xfc\x9cF\xf9 j\xa8P\x19."), "a Python pickle"],
    ["gzipped", gzipSync(good), "a gzip archive. Unpack it first"],
  ])("refuses a file that is %s", async (_, bytes, message) => {
    await expectRejection(loadSafetensors(bytes), "BAD_FILE", message);
    await expectRejection(loadSafetensors(onDisk(bytes)), "BAD_FILE", message);
  });

  test("refuses a file that is cut off at any byte", async () => {
    const bytes = readFileSync(fixture("dtypes"));
    for (let length = 1; length < bytes.length; length++) {
      await expectRejection(loadSafetensors(bytes.subarray(0, length)), "BAD_FILE", "the buffer is cut off");
    }
  });

  test("refuses a tensor past 4 GiB without allocating those before it", async () => {
    const [first, total] = [2 ** 30, 6 * 2 ** 30];
    const header = fileOf({ first: entry("U8", [first], 0, first), huge: entry("U8", [5, 2 ** 30], first, total) });
    const path = onDisk(header);
    truncateSync(path, header.length + total);
    const before = process.memoryUsage().arrayBuffers;
    await expectRejection(loadSafetensors(path), "TOO_LARGE", /"huge" in .*model.safetensors: .* would take 5.0 GiB/);
    expect(process.memoryUsage().arrayBuffers - before).toBeLessThan(first / 2);
  });

  test.each([
    ["uint16", /"counts" in .* has the dtype "U16", which nodegrad lacks/],
    ["float8", /"quantized" in .* has the dtype "F8_E4M3", which nodegrad lacks/],
  ])("names a tensor of %s", (name, message) =>
    expectRejection(loadSafetensors(fixture(name)), "DTYPE_MISMATCH", message),
  );

  test.each([
    ["a missing file", () => [newPath()], "BAD_FILE", "model.safetensors cannot be read: ENOENT"],
    ["a folder", () => [temporaryFolder()], "BAD_FILE", "is a folder"],
    ["a web address", () => ["https://example.invalid/a"], "INVALID_ARGUMENT", "is not a local file"],
    ["a web URL", () => [new URL("https://example.invalid/a")], "INVALID_ARGUMENT", "is not a local file"],
    ["a promise", () => [Promise.resolve(good)], "INVALID_ARGUMENT", "or an ArrayBuffer, but is a Promise"],
    ["an unknown option", () => [good, { dtype: "float32" }], "INVALID_ARGUMENT", 'unknown option "dtype"'],
  ])("refuses %s", (_, args, code, message) => expectRejection(loadSafetensors(...args()), code, message));

  test("checks the device before it reads", () =>
    expect(loadSafetensors(newPath(), { device: "tpu" })).rejects.toThrow(/loadSafetensors: .*"tpu"/));
});

describe("saveSafetensors", () => {
  const x = ones([1]);

  test("saves what there was at the call", async () => {
    const [path, weight, metadata] = [newPath(), tensor([1, 2]), { step: "1" }];
    const tensors = new Map([["weight", weight]]);
    const saving = saveSafetensors(path, tensors, { metadata });
    weight.assign(9);
    tensors.set("late", x);
    metadata.step = "2";
    await saving;
    const loaded = await loadSafetensors(path);
    expect([valuesOf(loaded), loaded.metadata]).toEqual([{ weight: [1, 2] }, { step: "1" }]);
  });

  test("makes the folder, replaces a file, and leaves it alone after an error", async () => {
    const folder = join(temporaryFolder(), "new");
    const path = pathToFileURL(join(folder, "model.safetensors"));
    await saveSafetensors(path, { old: zeros([99]) });
    await saveSafetensors(path, { x });
    await expectRejection(saveSafetensors(path, { x: 1 }), "INVALID_ARGUMENT", '"x" in the tensors must be a Tensor');
    expect([readdirSync(folder), valuesOf(await loadSafetensors(path))]).toEqual([["model.safetensors"], { x: [1] }]);
  });

  test("names a path that cannot be written", () =>
    expectRejection(saveSafetensors(join(onDisk(""), "under-a-file"), { x }), "WRITE_FAILED", "under-a-file"));

  test("writes tied tensors once for each name", async () => {
    const loaded = await loadSafetensors(encode({ a: x, b: x }));
    loaded.tensors.get("a").assign(5);
    expect(valuesOf(loaded)).toEqual({ a: [5], b: [1] });
  });

  test("writes true as 1, and leaves the tensor as it is", () => {
    const mask = zeros([2], { dtype: "bool", device: "cpu" });
    mask.data()[1] = 255;
    expect([...encode({ mask }).subarray(-2), ...mask.data()]).toEqual([0, 1, 0, 255]);
  });

  test.each([
    ["the reserved name", { __metadata__: x }, {}, 'reserves the name "__metadata__"'],
    ["a number as a name", new Map([[1, x]]), {}, "a tensor's name must be a string, but is 1"],
    ["half a character in a name", { "\ud83d": x }, {}, "a tensor's name must be Unicode with no lone surrogate"],
    ["a bare tensor", x, {}, "the tensors must be a Map or an object of tensors"],
    ["a number in metadata", { x }, { metadata: { epoch: 3 } }, '"epoch" in metadata must be a string, but is 3'],
    ["half a character in metadata", { x }, { metadata: { "\ud83d": "" } }, "a key of metadata must be Unicode"],
    ["a Map as metadata", { x }, { metadata: new Map() }, "metadata must be an object of strings, but is a Map"],
    ["metadata in place of the options", { x }, { format: "pt" }, 'unknown option "format"'],
  ])("refuses %s", (_, tensors, options, message) =>
    expectRejection(saveSafetensors(newPath(), tensors, options), "INVALID_ARGUMENT", message),
  );

  test("names a tensor of complex128", () => {
    const tensors = { x, spectrum: zeros([1], { dtype: "complex128" }) };
    expectError(() => encode(tensors), "DTYPE_MISMATCH", '"spectrum" is complex128, which safetensors cannot hold');
  });

  test("names a tensor whose buffer was transferred", () => {
    const gone = ones([2], { device: "cpu" });
    structuredClone(gone.data(), { transfer: [gone.data().buffer] });
    expectError(() => encode({ gone }), "INVALID_ARGUMENT", `"gone": the tensor's buffer was transferred`);
  });

  test("refuses a header that no reader would take", () =>
    expectError(() => encode({}, { metadata: { log: "x".repeat(1e8) } }), "TOO_LARGE", "holds up to 100000000"));

  test("refuses to read under compile, where it would run once and miss assignments", () => {
    const step = compile((input) => input.add(encode({ x }).length));
    expectError(() => step(ones([1])), "TRACED_VALUE", "encode: cannot read a tensor under");
  });
});
