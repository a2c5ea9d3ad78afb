import { randomUUID } from "node:crypto";
import { closeSync, constants, fchmodSync, fstatSync, linkSync, openSync, unlinkSync } from "node:fs";
import { close, EXCLUSIVE, flock, isStillAt, SHARED } from "./flock.js";
import type { SystemLocks } from "./system-locks.js";

/** Not `os.tmpdir()`, which differs between users and jobs, nor /run/lock, which some systems keep for root. */
const FOLDER = "/tmp";
const READABLE_BY_ALL = 0o444;

/** A probe lasts microseconds, so this many pauses of a millisecond outlast any that is still running. */
const ATTEMPTS = 5000;

/**
 * A holder has an exclusive `flock` on an empty file, and a probe has a shared one for an instant. Unlike an `fcntl`
 * lock it belongs to one opening of the file, so a holder's own probe neither misses nor drops it. The files are
 * never deleted, since two processes could then lock two files of one name.
 */
export const fileLocks: SystemLocks = { take, isTaken };

function isTaken(name: string): boolean {
  const file = openExisting(`${FOLDER}/${name}`);
  if (file === undefined) return false;
  try {
    return !flock(file, SHARED);
  } finally {
    close(file);
  }
}

function take(name: string): (() => void) | undefined {
  const path = `${FOLDER}/${name}`;
  for (let attempt = 0; attempt < ATTEMPTS; attempt++) {
    const file = openExisting(path);
    if (file === undefined) {
      create(path);
      continue;
    }
    let ours = false;
    try {
      ours = flock(file, EXCLUSIVE) && isStillAt(path, file);
      if (ours) return () => close(file);
      // If a shared lock can be had, only probes were in the way.
      if (!flock(file, SHARED)) return undefined;
    } finally {
      if (!ours) close(file);
    }
    Atomics.wait(new Int32Array(new SharedArrayBuffer(4)), 0, 0, 1);
  }
  throw new Error(`another process keeps a shared lock on ${path}`);
}

/**
 * The file may be another user's, in a folder where anyone can write. So: no O_CREAT, which `fs.protected_regular`
 * refuses there, no following of links, and no waiting on a FIFO. Node adds O_CLOEXEC, so children inherit nothing.
 */
function openExisting(path: string): number | undefined {
  let file: number;
  try {
    file = openSync(path, constants.O_RDONLY | constants.O_NOFOLLOW | constants.O_NONBLOCK);
  } catch (error) {
    const { code } = error as NodeJS.ErrnoException;
    if (code === "ENOENT") return undefined;
    throw code === "ELOOP" ? new Error(`${path} is a symbolic link, and should be removed`) : error;
  }
  if (fstatSync(file).isFile()) return file;
  closeSync(file);
  throw new Error(`${path} is not a plain file, and should be removed`);
}

/** The file gets its mode before its name, so that no one ever finds it as the umask left it. */
function create(path: string): void {
  const draft = `${path}.${randomUUID()}`;
  const file = openSync(draft, "wx");
  try {
    fchmodSync(file, READABLE_BY_ALL);
    linkSync(draft, path);
  } catch (error) {
    if ((error as NodeJS.ErrnoException).code !== "EEXIST") throw error;
  } finally {
    closeSync(file);
    unlinkSync(draft);
  }
}
