// Checks that every package imports only what the package table allows, that its package.json and the root's declare it,
// and that its files import each other in no circle.
import { readdirSync, readFileSync } from "node:fs";
import { join } from "node:path";
import { importCircles, RECURSIVE } from "./import-circles.js";
import { importFaults } from "./package-table.js";
import { rootFaults } from "./root-dependencies.js";
import { packages, ROOT, readManifest } from "./workspace.js";

const faults = packages().flatMap(({ folder, directory, manifest: { dependencies = {} } }) => {
  const root = join(directory, "src");
  const files = readdirSync(root, { recursive: true, encoding: "utf8" }).filter((file) => file.endsWith(".ts"));
  const sources = new Map(files.map((file) => [file.replaceAll("\\", "/"), readFileSync(join(root, file), "utf8")]));
  const forbidden = [...sources].flatMap(([file, source]) =>
    importFaults(folder, Object.keys(dependencies), file, source).map(
      (fault) => `packages/${folder}/src/${file}: ${fault}`,
    ),
  );
  const circles = Object.hasOwn(RECURSIVE, folder) ? [] : importCircles(sources);
  return [
    ...forbidden,
    ...circles.map((circle) => `packages/${folder}/src: these import each other: ${circle.join(", ")}`),
  ];
});
const declared = packages().map(({ manifest }) => manifest.dependencies ?? {});
faults.push(...rootFaults(readManifest(ROOT).dependencies ?? {}, declared).map((fault) => `package.json: ${fault}`));

console.log(faults.length > 0 ? faults.join("\n") : "Imports follow the package table, in no circle.");
process.exitCode = faults.length > 0 ? 1 : 0;
