import { isRecord } from "@nodegrad/base/internal";
import { activeTrace } from "./trace.js";

/**
 * Makes the function being compiled depend on something in JavaScript. Before each later call `read` is asked
 * again, and if its answer has changed, the function is traced afresh. Arrays, maps, sets and plain objects
 * are compared by their contents, all else by identity. `owner` and `property` only keep a guard from being
 * added twice.
 */
export function dependOn(owner: object, property: unknown, read: () => unknown): void {
  const trace = activeTrace();
  if (trace?.purpose !== "compile" || !trace.isNewDependency(owner, property)) return;
  const before = snapshotOf(read(), new Map());
  trace.guards.push(() => matches(read(), before));
}

/** What a container held. */
class Opened {
  items: readonly unknown[] = [];
  /** Set if it was met again. The later places are compared by identity, so its contents must be compared here. */
  mustBe: unknown;
}

function snapshotOf(value: unknown, seen: Map<unknown, Opened>): unknown {
  const first = seen.get(value);
  if (first) first.mustBe = value;
  const items = first ? undefined : itemsOf(value);
  if (items === undefined) return value;
  const opened = new Opened();
  seen.set(value, opened);
  opened.items = Array.from(items, (item) => snapshotOf(item, seen));
  return opened;
}

function matches(value: unknown, snapshot: unknown): boolean {
  if (!(snapshot instanceof Opened)) return Object.is(value, snapshot);
  if (snapshot.mustBe !== undefined && snapshot.mustBe !== value) return false;
  const items = itemsOf(value);
  return items?.length === snapshot.items.length && snapshot.items.every((item, at) => matches(items[at], item));
}

function itemsOf(container: unknown): readonly unknown[] | undefined {
  if (Array.isArray(container)) return container;
  if (container instanceof Set) return [...container];
  if (container instanceof Map) return [...container.keys(), ...container.values()];
  return isRecord(container) ? [...Object.keys(container), ...Object.values(container)] : undefined;
}
