// A file is written under a name that tells who writes it, so that anyone can tell when it was abandoned.
import { createHash, randomUUID } from "node:crypto";
import { existsSync, readlinkSync } from "node:fs";
import { lstat, readdir, rm } from "node:fs/promises";
import { hostname } from "node:os";
import { basename, dirname, join } from "node:path";

const PARTIAL = /^(.*)\.(?:([0-9a-f]{8})-(\d+)-)?[0-9a-f]{8}(?:-[0-9a-f]{4}){3}-[0-9a-f]{12}\.partial$/s;
/** So that the whole stays within the 255 bytes of a name. */
const LONGEST_STEM = 60;
/** For a writer that cannot be asked: it is on another machine, or another process may have its id by now. */
const ABANDONED_MILLISECONDS = 24 * 3600 * 1000;
/** A larger folder is searched only at some writes, or filling it would take quadratic time. */
const ENTRIES_PER_WRITE = 1000;
const PID_NAMESPACE = "/proc/self/ns/pid";

const writesUntilSearch = new Map<string, number>();

/** Stands for the machine or container within which a process id has one meaning. */
function machine(): string {
  const namespace = existsSync(PID_NAMESPACE) ? readlinkSync(PID_NAMESPACE) : "";
  return createHash("sha256").update(`${hostname()} ${namespace}`).digest("hex").slice(0, 8);
}

export function partialPathOf(path: string): string {
  const stem = basename(path).slice(0, LONGEST_STEM);
  return join(dirname(path), `${stem}.${machine()}-${process.pid}-${randomUUID()}.partial`);
}

function isRunning(pid: number): boolean {
  try {
    return process.kill(pid, 0);
  } catch (error) {
    return (error as NodeJS.ErrnoException).code !== "ESRCH";
  }
}

/** Removes what dead writers have left in the folder of `path`, as far as it may. */
export async function clearLeftovers(path: string): Promise<void> {
  const folder = dirname(path);
  const left = writesUntilSearch.get(folder) ?? 0;
  if (left > 0) return void writesUntilSearch.set(folder, left - 1);
  const entries = await clearWhere(folder, async ([name, stem, itsMachine, pid]) => {
    // A name that tells no writer may be another program's, unless it is that of this very file.
    if (!pid) return stem === basename(path);
    if (itsMachine === machine() && !isRunning(Number(pid))) return true;
    return Date.now() - (await lstat(join(folder, name))).mtimeMs > ABANDONED_MILLISECONDS;
  });
  if (entries < ENTRIES_PER_WRITE) writesUntilSearch.delete(folder);
  else writesUntilSearch.set(folder, Math.floor(entries / ENTRIES_PER_WRITE));
}

/** For one who holds the lock on `path`, and so knows that its other writers are dead, wherever they ran. */
export async function clearPartialsOf(path: string): Promise<void> {
  await clearWhere(dirname(path), async ([, stem]) => stem === basename(path));
}

/** Gives the number of entries that the folder had. */
async function clearWhere(folder: string, isAbandoned: (parts: RegExpExecArray) => Promise<boolean>): Promise<number> {
  const names = await readdir(folder).catch(() => []);
  for (const name of names) {
    const parts = name.endsWith(".partial") && PARTIAL.exec(name);
    if (parts && (await isAbandoned(parts).catch(() => false))) await rm(join(folder, name)).catch(() => {});
  }
  return names.length;
}
