import { invalidArgument } from "@nodegrad/base/internal";

/** A path and all under it, a pattern, or several of those. */
export type Paths = string | RegExp | readonly (string | RegExp)[];

/** The paths that are meant, as with `freeze`. A part of `which` that means none is an error. With `byName`, a string that starts no path may be a layer's own name, such as "q_proj". */
export function choose(
  where: string,
  name: string,
  which: Paths,
  paths: readonly string[],
  kind: string,
  byName = false,
): Set<string> {
  const parts: readonly unknown[] = Array.isArray(which) ? which : [which];
  return new Set(
    parts.flatMap((part) => {
      if (typeof part !== "string" && !(part instanceof RegExp)) {
        throw invalidArgument(where, name, "a path, a RegExp or an array of those", part);
      }
      const chosen = paths.filter((path) =>
        typeof part === "string" ? path === part || path.startsWith(`${part}.`) : path.search(part) >= 0,
      );
      if (chosen.length === 0 && byName) chosen.push(...paths.filter((path) => `${path}.`.includes(`.${part}.`)));
      if (chosen.length > 0) return chosen;
      const examples = paths.slice(-3).map((path) => JSON.stringify(path));
      const hint = examples.length > 0 ? `such as ${examples.join(", ")}` : "of which this model has none";
      throw invalidArgument(where, name, `that of ${kind}, ${hint}`, String(part));
    }),
  );
}
