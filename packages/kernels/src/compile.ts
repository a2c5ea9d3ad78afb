import { execFile } from "node:child_process";
import { mkdirSync, mkdtempSync, readdirSync, renameSync, rmSync } from "node:fs";
import { availableParallelism } from "node:os";
import { dirname, join } from "node:path";
import { promisify } from "node:util";
import { type InstructionSet, libraryName, setsOf } from "./platforms.js";

/** A command that takes GCC's options, with any options of its own. */
export type Compiler = readonly [program: string, ...options: string[]];

/** Nothing is fused or reordered but what the source says, so that every compiler's library gives the same bits. */
const OPTIONS = [
  ...["-std=gnu11", "-O2", "-fPIC", "-fvisibility=hidden"],
  ...["-ffp-contract=off", "-fno-math-errno", "-fno-strict-aliasing"],
  ...["-Wall", "-Wextra", "-Wno-unused-parameter"],
];

const AVX2 = ["-mavx2", "-mfma"];
const SET_OPTIONS: Readonly<Record<InstructionSet, readonly string[]>> = {
  avx512: [...AVX2, "-mavx512f", "-mavx512dq", "-mavx512bw", "-mavx512vl"],
  avx2: AVX2,
  neon: [],
};

/** The files in `c` that have this extension. */
export function sourcesIn(c: string, extension = /\.c$/): string[] {
  return readdirSync(c, { recursive: true, encoding: "utf8" })
    .filter((file) => extension.test(file))
    .sort()
    .map((file) => join(c, file));
}

interface Job {
  readonly compiler: Compiler;
  readonly sources: readonly string[];
  readonly set?: InstructionSet;
  /** After the usual ones, and for linking too. */
  readonly options?: readonly string[];
  /** Default: those for a shared library. */
  readonly linking?: readonly string[];
  readonly to: string;
}

/** The file appears whole or not at all, and a process that has the old one open keeps that. */
export async function compile({
  compiler: [program, ...own],
  sources,
  set,
  options = [],
  linking = ["-shared"],
  to,
}: Job): Promise<void> {
  mkdirSync(dirname(to), { recursive: true });
  const folder = mkdtempSync(`${to}-`);
  const run = (...args: string[]): Promise<unknown> => promisify(execFile)(program, [...own, ...args, ...options]);
  const objects = sources.map((_, index) => join(folder, `${index}.o`));
  const waiting = [...sources.keys()];
  const work = async (): Promise<void> => {
    for (let at = waiting.pop(); at !== undefined; at = waiting.pop())
      await run(...OPTIONS, ...(set ? SET_OPTIONS[set] : []), "-c", sources[at], "-o", objects[at]);
  };
  try {
    const workers = Array.from({ length: availableParallelism() }, work);
    await Promise.allSettled(workers);
    await Promise.all(workers);
    const linked = join(folder, to.slice(dirname(to).length + 1));
    await run(...objects, ...linking, "-o", linked);
    renameSync(linked, to);
  } finally {
    rmSync(folder, { recursive: true, force: true });
  }
}

/** A platform's libraries, from the sources in `c`. The one by which they are found comes last. */
export async function compilePlatform(compiler: Compiler, c: string, platform: string, folder: string): Promise<void> {
  const processor = join(c, "host", "processor.c");
  const sources = sourcesIn(c).filter((file) => file !== processor);
  for (const set of setsOf(platform))
    await compile({ compiler, sources, set, to: join(folder, libraryName(platform, set)) });
  await compile({ compiler, sources: [processor], to: join(folder, libraryName(platform, "processor")) });
}
