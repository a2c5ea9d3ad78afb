import { closeSync, fstatSync, lstatSync } from "node:fs";
import { getSystemErrorName } from "node:util";
import { koffi } from "../native.js";

// From sys/file.h.
export const SHARED = 1;
export const EXCLUSIVE = 2;
const NO_WAIT = 4;
const UNLOCK = 8;

/** Someone may have deleted it since it was opened. */
export function isStillAt(path: string, file: number): boolean {
  return lstatSync(path, { bigint: true, throwIfNoEntry: false })?.ino === fstatSync(file, { bigint: true }).ino;
}

/** Closing alone would leave the lock with a child that another thread has forked and not yet replaced. */
export function close(file: number): void {
  try {
    flock(file, UNLOCK);
  } finally {
    closeSync(file);
  }
}

let nativeFlock: ((file: number, operation: number) => number) | undefined;

/** False if another lock is in the way. */
export function flock(file: number, operation: number): boolean {
  const { load, errno, os } = koffi();
  nativeFlock ??= load(null).func("flock", "int", ["int", "int"]);
  if (nativeFlock(file, operation | NO_WAIT) === 0) return true;
  const code = errno();
  if (code === os.errno.EWOULDBLOCK) return false;
  const name = getSystemErrorName(-code);
  throw Object.assign(new Error(`flock failed with ${name}`), { errno: code });
}
