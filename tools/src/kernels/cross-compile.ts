// pnpm kernels: compiles the libraries of every platform's package. With --release, it also removes those that were
// compiled for this clone, which would otherwise be published in @nodegrad/kernels itself.
import { rmSync } from "node:fs";
import { join } from "node:path";
import { parseArgs } from "node:util";
import { PLATFORMS } from "@nodegrad/kernels/internal";
import { crossCompile, KERNELS } from "./platform-packages.js";

const { release } = parseArgs({ options: { release: { type: "boolean" } } }).values;
for (const platform of Object.keys(PLATFORMS)) console.log(await crossCompile(platform));
if (release) rmSync(join(KERNELS, "native"), { recursive: true, force: true });
