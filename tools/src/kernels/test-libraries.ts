// The libraries that `pnpm test:kernels` holds against the decompositions. It needs Linux, cc, Python and qemu-user.
import { join } from "node:path";
import type { InstructionSet, Kernels } from "@nodegrad/kernels";
import { type Compiler, compile, libraryName, sourcesIn, thisPlatform } from "@nodegrad/kernels/internal";
import { allKernels } from "@nodegrad/runtime/internal";
import { CACHE_FOLDER } from "../download.js";
import { zigFor } from "../python.js";
import { crossCompile, KERNELS } from "./platform-packages.js";

const C = join(KERNELS, "c");
const SANITIZERS = ["-fsanitize=address,undefined", "-fno-sanitize-recover=all", "-g1", "-O1"];

/** A library that hands each call to test/c/driver.c, which `launcher` starts. */
async function driven(
  label: string,
  set: InstructionSet,
  compiler: Compiler,
  options: readonly string[],
  launcher = "",
): Promise<string> {
  const [driver, proxy] = ["", ".so"].map((extension) => join(CACHE_FOLDER, "kernels", `${set}-${label}${extension}`));
  await compile({
    compiler,
    options: [...options, "-Werror", "-DCYCLES_TO_WAKE=1"],
    sources: [...sourcesIn(C).filter((file) => !file.startsWith(join(C, "host"))), join(KERNELS, "test/c/driver.c")],
    set,
    linking: ["-pthread", "-lm"],
    to: driver,
  });
  await compile({
    compiler: ["cc", "-Werror", `-DDRIVER=${JSON.stringify(`exec ${launcher} '${driver}'`)}`],
    sources: [join(C, "host/runtime.c"), join(KERNELS, "test/c/proxy.c")],
    set: allKernels()[0].name,
    to: proxy,
  });
  return proxy;
}

export async function testLibraries(): Promise<Kernels[]> {
  const released = await crossCompile(thisPlatform());
  const libraries: Kernels[] = [];
  for (const kernels of allKernels()) {
    libraries.push({ ...kernels, path: join(released, libraryName(thisPlatform(), kernels.name)) });
    libraries.push({ ...kernels, path: await driven("sanitized", kernels.name, ["cc"], SANITIZERS) });
  }
  const emulated = await driven("emulated", "neon", zigFor("aarch64-linux-musl"), [], "qemu-aarch64 -cpu max");
  return [...libraries, { name: "neon", path: emulated, hasBfloat16: true }];
}
