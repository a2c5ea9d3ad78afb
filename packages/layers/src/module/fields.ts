import { isRecord } from "@nodegrad/base/internal";
import { Tensor } from "@nodegrad/tensor";
import { isParameter, parameterCount } from "@nodegrad/tensor/internal";

/** Each module's own object, by the proxy that users hold. Reading it directly leaves no guard in a trace. */
export const moduleObjects = new WeakMap<object, Record<string, unknown>>();

export interface Contents {
  /** By dotted path, in the order of the fields. A shared tensor is listed once, under its first path. */
  readonly tensors: ReadonlyMap<string, Tensor>;
  /** The module itself, and every module inside it. */
  readonly modules: readonly Record<string, unknown>[];
  /** The path of each of those. */
  readonly modulePaths: readonly string[];
  /** Each place where something was met again, with its first path. One that leads back to its holder is left out. */
  readonly repeats: readonly (readonly [path: string, first: string])[];
  /** The paths at which a plain tensor has taken a parameter's place in an array, a map or a plain object. */
  readonly demoted: readonly string[];
}

/** The keys at which each container has held a parameter, and how many parameters had been made when it was seen. */
const parameterKeys = new WeakMap<object, { readonly keys: Set<unknown>; seenAt: number }>();

/** A write to one element of a container is not seen. But the field is read first, and that calls this. */
export function noteParameters(value: unknown): void {
  if (typeof value !== "object" || value === null || value instanceof Tensor || moduleObjects.has(value)) return;
  const known = parameterKeys.get(value) ?? { keys: new Set(), seenAt: -1 };
  if (known.seenAt === parameterCount()) return;
  known.seenAt = parameterCount();
  parameterKeys.set(value, known);
  for (const [key, item] of entriesOf(value)) {
    if (item instanceof Tensor && isParameter(item)) known.keys.add(key);
    else noteParameters(item);
  }
}

/** What a module, a plain object, an array, a set or a map holds. Anything else is not looked into. */
export function entriesOf(value: object): Iterable<readonly [key: unknown, item: unknown]> {
  const fields = moduleObjects.get(value) ?? (isRecord(value) ? value : undefined);
  if (fields) return Object.entries(fields);
  if (value instanceof Set) return [...value].entries();
  return Array.isArray(value) || value instanceof Map ? value.entries() : [];
}

function isCollection(value: object): boolean {
  return Array.isArray(value) || value instanceof Map || value instanceof Set;
}

export function isAtOrUnder(path: string, start: string): boolean {
  return path === start || path.startsWith(`${start}.`);
}

interface Walk extends Contents {
  /** Each thing that was looked into, with its keys and items in turn. */
  readonly opened: readonly (readonly [holder: object, held: readonly unknown[]])[];
}

/** Every step asks what its model holds, and comparing with the last walk costs a fraction of a new one. */
let walks = new WeakMap<object, Walk>();

/** So that a walk does not keep a layer alive that has been taken out. */
export function forgetWalks(): void {
  walks = new WeakMap();
}

/** Looks through a module's fields, and through the arrays, maps, plain objects and modules in them. */
export function contentsOf(module: object): Contents {
  const last = walks.get(module);
  if (last?.opened.every(stillHolds)) return last;
  const fresh = walk(module);
  walks.set(module, fresh);
  return fresh;
}

function stillHolds([holder, held]: Walk["opened"][number]): boolean {
  let at = 0;
  if (isCollection(holder)) {
    for (const [key, item] of entriesOf(holder)) if (key !== held[at++] || !Object.is(item, held[at++])) return false;
  } else {
    const fields = holder as Record<string, unknown>;
    for (const key in fields) if (key !== held[at++] || !Object.is(fields[key], held[at++])) return false;
  }
  return at === held.length;
}

function walk(module: object): Walk {
  const tensors = new Map<string, Tensor>();
  const modules: Record<string, unknown>[] = [];
  const modulePaths: string[] = [];
  const repeats: [string, string][] = [];
  const demoted: string[] = [];
  const opened: [object, unknown[]][] = [];
  const firstPaths = new Map<object, string>();
  const visit = (value: unknown, prefix: string, key: unknown): void => {
    if (typeof value !== "object" || value === null) return;
    const [path, first] = [`${prefix}${key}`, firstPaths.get(value)];
    if (first !== undefined) {
      if (value !== module && !isAtOrUnder(path, first)) repeats.push([path, first]);
      return;
    }
    firstPaths.set(value, path);
    if (value instanceof Tensor) {
      tensors.set(path, value);
      return;
    }
    const own = moduleObjects.get(value);
    if (own) modulePaths[modules.push(own) - 1] = path;
    else if (!isRecord(value) && !isCollection(value)) return;
    const entries = [...entriesOf(value)];
    opened.push([own ?? value, entries.flat()]);
    // A field with an empty name adds nothing to the path, so an imported model's tensors keep the file's names.
    const inner = key === "" ? prefix : `${path}.`;
    const held = value instanceof Set ? undefined : parameterKeys.get(value)?.keys;
    for (const [name, item] of entries) {
      if (held?.has(name) && item instanceof Tensor && !isParameter(item)) demoted.push(`${inner}${name}`);
      visit(item, inner, name);
    }
  };
  visit(module, "", "");
  return { tensors, modules, modulePaths, repeats, demoted, opened };
}

/** Every tensor by every path that leads to it, the first paths first. */
export function tensorsByAnyPath(module: object): Map<string, Tensor> {
  const contents = contentsOf(module);
  const tensors = new Map(contents.tensors);
  for (const [again, first] of contents.repeats) {
    const single = tensors.get(first);
    for (const [path, tensor] of single ? [[first, single] as const] : [...tensors]) {
      if (isAtOrUnder(path, first)) tensors.set(again + path.slice(first.length), tensor);
    }
  }
  return tensors;
}
