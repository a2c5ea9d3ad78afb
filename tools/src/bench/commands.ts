// How each side is started.
import { join } from "node:path";
import { fileURLToPath } from "node:url";
import { PYTHON_FOLDER } from "../python.js";
import { workloadNamed } from "./random-workloads.js";
import type { Command } from "./side.js";
import { CHECKPOINTS, TEXTS_FILE } from "./texts.js";

/** Without these, glibc returns every large buffer to the system, and page faults can double PyTorch's time. */
export const KEEP_MEMORY = { MALLOC_MMAP_THRESHOLD_: "4000000000", MALLOC_TRIM_THRESHOLD_: "4000000000" };

/** Holds our kernels, and PyTorch with its oneDNN and MKL, to AVX2. Every side inherits it. */
export const ONLY_AVX2 = {
  NODEGRAD_KERNELS: "avx2",
  ATEN_CPU_CAPABILITY: "avx2",
  ONEDNN_MAX_CPU_ISA: "AVX2",
  MKL_ENABLE_INSTRUCTIONS: "AVX2",
};

export function nodeScript(file: string, ...args: string[]): Command {
  return { words: [process.execPath, fileURLToPath(new URL(file, import.meta.url)), ...args] };
}

export function nodegrad(...args: string[]): Command {
  return nodeScript("our-side.js", ...args);
}

/** With the allocator's defaults, which are slower but take less memory. */
export function leanPyTorch(python: string, ...args: string[]): Command {
  const [workload, checkpoint] = [workloadNamed(args[0]), CHECKPOINTS[args[0]]];
  const source = workload ? ["--workload", JSON.stringify(workload)] : ["--texts", TEXTS_FILE];
  if (checkpoint) source.push("--checkpoint", JSON.stringify(checkpoint));
  return { words: [python, join(PYTHON_FOLDER, "peer.py"), ...source, ...args] };
}

export function eagerPyTorch(python: string, ...args: string[]): Command {
  return { ...leanPyTorch(python, ...args), environment: KEEP_MEMORY };
}

export function compiledPyTorch(python: string, workload: string, cache: string, limitSeconds: number): Command {
  const environment = { ...KEEP_MEMORY, TORCHINDUCTOR_CACHE_DIR: cache };
  return { ...leanPyTorch(python, workload, "--compile"), environment, limitSeconds };
}
