import { posix } from "node:path";
import { specifiersIn } from "./package-table.js";

/** The packages that may have circles, and why. */
export const RECURSIVE: Readonly<Record<string, string>> = {
  graph: "an op's gradient is made of other ops",
  tensor: "a tensor's methods call functions that return tensors",
};

/**
 * The groups of files that import each other, directly or not. Imports of types and `import()` count too. `sources` has
 * each file's text by its path, with slashes.
 */
export function importCircles(sources: ReadonlyMap<string, string>): string[][] {
  const imports = new Map(Array.from(sources, ([path, source]) => [path, filesImportedBy(path, source)]));
  const reached = new Map(Array.from(imports.keys(), (path) => [path, reachedFrom(path, imports)]));
  const paths = [...sources.keys()].sort();
  return paths.flatMap((path) => {
    const circle = paths.filter((other) => reached.get(path)?.has(other) && reached.get(other)?.has(path));
    return circle[0] === path ? [circle] : [];
  });
}

function filesImportedBy(path: string, source: string): string[] {
  return specifiersIn(source)
    .filter((specifier) => specifier.startsWith("."))
    .map((specifier) => posix.join(posix.dirname(path), specifier).replace(/\.js$/, ".ts"));
}

function reachedFrom(path: string, imports: ReadonlyMap<string, readonly string[]>): Set<string> {
  const reached = new Set(imports.get(path));
  for (const file of reached) for (const next of imports.get(file) ?? []) reached.add(next);
  return reached;
}
