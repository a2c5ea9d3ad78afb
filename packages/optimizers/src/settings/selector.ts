import { invalidArgument, isRecord, NodegradError } from "@nodegrad/base/internal";

/** A path, a path's start (`"head"` for `"head.bias"`), a pattern, or several of them. */
export type ParameterSelector = string | RegExp | readonly (string | RegExp)[];

/** A selector as JSON. */
export type Selection = readonly (string | { readonly pattern: string; readonly flags: string })[];

/** It also takes its own result. */
export function selectionOf(where: string, name: string, given: unknown): Selection {
  const items: unknown[] = Array.isArray(given) ? [...given] : [given];
  const refuse = (): NodegradError => invalidArgument(where, name, "a path, a RegExp, or an array of them", given);
  if (items.length === 0) throw refuse();
  return items.map((item) => {
    if (typeof item === "string") return item;
    if (item instanceof RegExp) return { pattern: item.source, flags: item.flags };
    if (!isRecord(item) || typeof item.pattern !== "string" || typeof item.flags !== "string") throw refuse();
    return { pattern: item.pattern, flags: item.flags };
  });
}

export function selects(selection: Selection, path: string): boolean {
  return selection.some((item) =>
    typeof item === "string"
      ? path === item || path.startsWith(`${item}.`)
      : new RegExp(item.pattern, item.flags).test(path),
  );
}

export function formatSelection(selection: Selection): string {
  return selection
    .map((item) => (typeof item === "string" ? `"${item}"` : `/${item.pattern}/${item.flags}`))
    .join(", ");
}

/** A misspelt path would otherwise be ignored. */
export function requireMatch(where: string, selection: Selection, paths: readonly string[]): void {
  const unused = selection.filter((item) => !paths.some((path) => selects([item], path)));
  if (unused.length === 0) return;
  const problem = `a group names ${formatSelection(unused)}, which matches no parameter. Paths look like ${formatSelection(paths.slice(0, 3))}.`;
  throw new NodegradError("INVALID_ARGUMENT", where, problem);
}
