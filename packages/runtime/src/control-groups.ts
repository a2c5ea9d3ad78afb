import { readFileSync } from "node:fs";
import { posix } from "node:path";

/** A system file's text, or nothing where the system has no such file. */
export type Read = (path: string) => string | undefined;

export function readText(path: string): string | undefined {
  try {
    return readFileSync(path, "utf8");
  } catch {
    return undefined;
  }
}

/** The least limit that Linux's control groups set, over this process's group and those above it. */
export function leastLimit(read: Read, controller: string, limitIn: (file: Read, version: 1 | 2) => number): number {
  const limits = (read("/proc/self/cgroup") ?? "").split("\n").flatMap((line) => {
    const [, controllers, group] = /^\d+:([^:]*):(\/.*)$/.exec(line) ?? [];
    if (group === undefined || !(controllers === "" || controllers.split(",").includes(controller))) return [];
    // A container sees its own group at the root, whatever the path says.
    const ancestors = group.split("/").map((_, index, parts) => parts.slice(0, index + 1).join("/"));
    return ancestors.map((ancestor) => {
      const folder = posix.join("/sys/fs/cgroup", controllers && controller, ancestor);
      return limitIn((name) => read(posix.join(folder, name)), controllers ? 1 : 2);
    });
  });
  return Math.min(...limits.filter((limit) => limit > 0));
}
