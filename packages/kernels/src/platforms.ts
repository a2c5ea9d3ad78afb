export type InstructionSet = "avx512" | "avx2" | "neon";

/** The best first. */
export const SETS: Readonly<Record<string, readonly InstructionSet[]>> = { x64: ["avx512", "avx2"], arm64: ["neon"] };

/** Each that ONNX Runtime's package supports, with the target for which Zig's C compiler builds it. */
export const PLATFORMS: Readonly<Record<string, string>> = {
  "linux-x64": "x86_64-linux-gnu.2.27",
  "linux-arm64": "aarch64-linux-gnu.2.27",
  "darwin-arm64": "aarch64-macos.12.0",
  "win32-x64": "x86_64-windows-gnu",
  "win32-arm64": "aarch64-windows-gnu",
};

export function thisPlatform(): string {
  return `${process.platform}-${process.arch}`;
}

export function setsOf(platform: string): readonly InstructionSet[] {
  return SETS[platform.split("-")[1]] ?? [];
}

/** A platform has a library for each instruction set, and "processor", which tells which of them can run. */
export function libraryName(platform: string, name: InstructionSet | "processor"): string {
  const extension = platform.startsWith("win32") ? "dll" : platform.startsWith("darwin") ? "dylib" : "so";
  return `nodegrad-${name}.${extension}`;
}
