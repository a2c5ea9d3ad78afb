import { isMainThread } from "node:worker_threads";
import { chooseKernels, type Kernels, type KernelsName, librariesFolder, usableKernels } from "@nodegrad/kernels";
import { api, type Pointer } from "./api.js";
import { koffi, nativePath, pin } from "./library.js";

/** The libraries that are installed and that this processor can run, the fastest first. */
export function allKernels(): Kernels[] {
  const folder = librariesFolder();
  if (folder) return usableKernels(folder, (path) => koffi().load(path).func("nodegrad_processor", "int", [])());
  if (isMainThread) {
    process.emitWarning(
      "nodegrad's CPU kernels are not installed, so it runs on ONNX Runtime's standard ops, which are slower. Install " +
        "with optional dependencies, or from git with a C compiler. NODEGRAD_KERNELS=standard ends this warning.",
      { code: "NODEGRAD_NO_KERNELS" },
    );
  }
  return [];
}

let chosen: { readonly kernels: Kernels | undefined } | undefined;

export function defaultKernels(): Kernels | undefined {
  chosen ??= { kernels: chooseKernels(process.env.NODEGRAD_KERNELS, allKernels) };
  return chosen.kernels;
}

/** The kernels that the CPU runs: the fastest that it can, unless the variable `NODEGRAD_KERNELS` names others. */
export function kernelsInUse(): KernelsName {
  return defaultKernels()?.name ?? "standard";
}

const pinned = new Set<string>();

export function registerKernels(options: Pointer, path: string): void {
  // The runtime closes the library with the last session that has it, and would open it again for the next.
  if (!pinned.has(path)) pin(path);
  pinned.add(path);
  api().RegisterCustomOpsLibrary_V2(options, nativePath(path));
}
