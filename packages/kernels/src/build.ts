// node build.js PACKAGE_FOLDER
// Compiles the package's C for this machine, with `cc` or $CC, unless that has been done for the same sources.
import { spawnSync } from "node:child_process";
import { createHash } from "node:crypto";
import { existsSync, readFileSync, rmSync, writeFileSync } from "node:fs";
import { dirname, join } from "node:path";
import { fileURLToPath } from "node:url";
import { type Compiler, compilePlatform, sourcesIn } from "./compile.js";
import { setsOf, thisPlatform } from "./platforms.js";

const [c, here, platform] = [join(process.argv[2], "c"), dirname(fileURLToPath(import.meta.url)), thisPlatform()];
const folder = join(process.argv[2], "native", platform);
const stamp = join(folder, "sources.sha256");
const [program, ...options] = (process.env.CC || "cc").split(" ");
const compiler: Compiler = [program, ...options];

const hash = createHash("sha256");
for (const file of [...sourcesIn(c, /\.[ch]$/), join(here, "compile.js")]) hash.update(readFileSync(file));
const digest = hash.digest("hex");

if (!existsSync(stamp) || readFileSync(stamp, "utf8") !== digest) {
  // Libraries of other sources would misread what the compiler's passes ask of them.
  rmSync(folder, { recursive: true, force: true });
  if (setsOf(platform).length > 0 && spawnSync(program, [...options, "--version"]).status === 0) {
    await compilePlatform(compiler, c, platform, folder);
    writeFileSync(stamp, digest);
  }
}
