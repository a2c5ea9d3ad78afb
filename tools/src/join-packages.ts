// Makes one package of what tsconfig.git.json compiled, for an install from git. Runs in the workspace's root.
import { cpSync, existsSync, readdirSync, readFileSync, writeFileSync } from "node:fs";
import { join, posix } from "node:path";

const OUT = "dist/packages";
const SIBLING = /(\bfrom |\bimport[ (])"@nodegrad\/([a-z]+)(?:\/([a-z]+))?"/g;

for (const file of readdirSync(OUT, { recursive: true, encoding: "utf8" })) {
  if (!/\.(js|d\.ts)$/.test(file)) continue;
  const up = posix.relative(posix.dirname(file.replaceAll("\\", "/")), ".");
  const source = readFileSync(join(OUT, file), "utf8");
  writeFileSync(
    join(OUT, file),
    source.replaceAll(SIBLING, (_, keyword, folder, entry = "index") => `${keyword}"${up}/${folder}/src/${entry}.js"`),
  );
}

// The command reads its version from its own package.
const { type, version, sideEffects } = JSON.parse(readFileSync("packages/nodegrad/package.json", "utf8"));
writeFileSync(join(OUT, "nodegrad/package.json"), JSON.stringify({ type, version, sideEffects }));
writeFileSync(join(OUT, "nodegrad/bin.js"), '#!/usr/bin/env node\nimport "./src/cli/main.js";\n', { mode: 0o755 });

// There are none on a machine without a C compiler.
const LIBRARIES = "packages/kernels/native";
if (existsSync(LIBRARIES)) cpSync(LIBRARIES, join(OUT, "kernels/native"), { recursive: true });
