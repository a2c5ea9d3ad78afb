import { basename } from "node:path";
import { chooseKernels, usableKernels } from "@nodegrad/kernels";
import { expect, test } from "vitest";
import { expectError } from "../../../test-support/expect.js";

const [AVX2, AVX512, NEON, BFLOAT16] = [1, 2, 4, 8];
const found = (features) => usableKernels("folder", () => features).map(({ name, hasBfloat16 }) => [name, hasBfloat16]);

test.runIf(process.arch === "x64")("an x64 processor gets the widest vectors that it has, if any", () => {
  expect(found(0)).toEqual([]);
  expect(found(AVX2)).toEqual([["avx2", false]]);
  expect(found(AVX2 | AVX512 | BFLOAT16)).toEqual([
    ["avx512", true],
    ["avx2", false],
  ]);
});

test("only the library that any processor can run is asked", () => {
  const asked = [];
  usableKernels("folder", (path) => asked.push(basename(path)) && NEON);
  expect(asked).toEqual([expect.stringMatching(/^nodegrad-processor\./)]);
});

const usable = () => ["avx512", "avx2"].map((name) => ({ name, path: name, hasBfloat16: false }));

test.each([
  [undefined, "avx512"],
  ["", "avx512"],
  ["avx2", "avx2"],
  [" AVX2 ", "avx2"],
  ["standard", undefined],
])("the setting %j chooses %s", (setting, name) => expect(chooseKernels(setting, usable)?.name).toBe(name));

test("kernels that are unknown, or that cannot run, are refused with the choices", () => {
  expectError(
    () => chooseKernels("sse", usable),
    "INVALID_ARGUMENT",
    /NODEGRAD_KERNELS.*avx512, avx2, neon, standard.*"sse"/,
  );
  expectError(
    () => chooseKernels("neon", usable),
    "UNSUPPORTED",
    /neon kernels cannot run here.*avx512, avx2, standard/,
  );
});
