import { join } from "node:path";
import { compilePlatform, PLATFORMS } from "@nodegrad/kernels/internal";
import { zigFor } from "../python.js";
import { ROOT } from "../workspace.js";

export const KERNELS: string = join(ROOT, "packages/kernels");

export function platformPackage(platform: string): string {
  return join(KERNELS, "platforms", platform);
}

/** Fills a platform's package with its libraries, and gives their folder. */
export async function crossCompile(platform: string): Promise<string> {
  const folder = join(platformPackage(platform), "native", platform);
  await compilePlatform([...zigFor(PLATFORMS[platform]), "-Werror", "-s"], join(KERNELS, "c"), platform, folder);
  return folder;
}
