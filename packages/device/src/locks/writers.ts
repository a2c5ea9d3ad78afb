// One writer at a time. The lock is on what it guards, so it holds under every name and mount of that.
import { closeSync, constants, mkdirSync, openSync, realpathSync, rmSync, statfsSync } from "node:fs";
import { constants as system } from "node:os";
import { dirname, join, resolve } from "node:path";
import { setTimeout } from "node:timers/promises";
import { NodegradError } from "@nodegrad/base";
import { close, EXCLUSIVE, flock, isStillAt } from "./flock.js";

interface Held {
  /** False once what was locked has been deleted or moved. */
  isInPlace(): boolean;
  release(): void;
}

const FOLDER_LOCK = ".nodegrad-lock";
const POLL_MILLISECONDS = 50;
/** NFS, CIFS, SMB2 and FUSE, from linux/magic.h. They tell other machines of a file's lock, but not of a folder's. */
const NETWORK_FILE_SYSTEMS = [0x6969, 0xff534d42, 0xfe534d42, 0x65735546];
/** What a file system without locks answers, such as Lustre mounted without `flock`. */
const NO_LOCKS = [system.errno.ENOSYS, system.errno.ENOLCK, system.errno.ENOTSUP];
// From libuv's uv/win.h.
const DELETE_ON_CLOSE = 0x40;
const SHARE_NOTHING = 0x10000000;

/** Makes the folder if need be, and keeps other writers out until it is released or this thread ends. */
export class FolderLock {
  readonly #where: string;
  readonly #folder: string;
  #held: Held;

  constructor(where: string, folder: string) {
    this.#where = where;
    this.#folder = folder;
    this.#held = this.#take();
  }

  /** Locks the folder anew if someone has deleted or moved it, and tells whether that was so. */
  renew(): boolean {
    const old = this.#held;
    if (old.isInPlace()) return false;
    this.#held = this.#take();
    old.release();
    return true;
  }

  release(): void {
    this.#held.release();
  }

  #take(): Held {
    const [where, folder] = [this.#where, this.#folder];
    try {
      mkdirSync(folder, { recursive: true });
      const path = realpathSync(folder);
      const needsFile = process.platform === "win32" || NETWORK_FILE_SYSTEMS.includes(statfsSync(path).type >>> 0);
      const held = needsFile ? lockFile(join(path, FOLDER_LOCK)) : lockOpened(path, openSync);
      if (held) return held;
    } catch (cause) {
      const problem = `cannot write into ${folder}: ${(cause as Error).message}.`;
      throw new NodegradError("WRITE_FAILED", where, problem, { cause });
    }
    throw new NodegradError("BUSY", where, `another run is writing to ${folder}. Let it end, or name another folder.`);
  }
}

/** Waits its turn among all that name this lock file. */
export async function whileLocked<T>(path: string, work: () => Promise<T>, signal?: AbortSignal): Promise<T> {
  mkdirSync(dirname(path), { recursive: true });
  for (;;) {
    const held = lockFile(resolve(path));
    if (held) return work().finally(held.release);
    await setTimeout(POLL_MILLISECONDS, undefined, { signal });
  }
}

/** The file goes with the release. One that a dead process has left is not locked, and is simply taken over. */
function lockFile(path: string): Held | undefined {
  if (process.platform === "win32") return openAlone(path);
  const held = lockOpened(path, openLockFile);
  if (!held) return undefined;
  const release = (): void => {
    try {
      if (held.isInPlace()) rmSync(path);
    } catch {
      // A file that stays locks nothing.
    }
    held.release();
  };
  return { ...held, release };
}

function openAlone(path: string): Held | undefined {
  try {
    const file = openSync(path, constants.O_RDWR | constants.O_CREAT | SHARE_NOTHING | DELETE_ON_CLOSE);
    return { isInPlace: () => true, release: () => closeSync(file) };
  } catch (error) {
    if ((error as NodeJS.ErrnoException).code === "EBUSY") return undefined;
    throw error;
  }
}

function lockOpened(path: string, open: (path: string, flags: number) => number): Held | undefined {
  const file = open(path, constants.O_RDONLY);
  const isInPlace = (): boolean => isStillAt(path, file);
  let isFree: boolean;
  try {
    isFree = flock(file, EXCLUSIVE);
  } catch (error) {
    if (NO_LOCKS.includes((error as NodeJS.ErrnoException).errno ?? 0))
      return { isInPlace, release: () => closeSync(file) };
    closeSync(file);
    throw error;
  }
  if (isFree && isInPlace()) return { isInPlace, release: () => close(file) };
  closeSync(file);
  return isFree ? lockOpened(path, open) : undefined;
}

/** NFS locks only a file that is open for writing. Another user's file may not allow that. */
function openLockFile(path: string): number {
  const flags = constants.O_CREAT | constants.O_NOFOLLOW;
  try {
    return openSync(path, flags | constants.O_RDWR);
  } catch {
    return openSync(path, flags | constants.O_RDONLY);
  }
}
