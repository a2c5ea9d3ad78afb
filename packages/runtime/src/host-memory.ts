import { shrinkArena } from "./arena.js";
import { leastLimit, type Read, readText } from "./control-groups.js";
import { inMiB, outOfMemory } from "./errors.js";

const MIB = 2 ** 20;
/** The system is asked once for every so many bytes, which makes the cost a small part of filling them. */
const BYTES_BETWEEN_CHECKS = 32 * MIB;
/** Left for what is taken between two checks, and for JavaScript's heap, which ends the process if it cannot grow. */
const SPARE_BYTES = 64 * MIB;

/**
 * How many more bytes this process can fill. Linux grants any request and kills the process that then uses too much,
 * so there it has to be asked first. `buffered` is the size of all array buffers, of which some may be untouched.
 */
export function roomLeft(read: Read, buffered: number): number {
  const machine = read("/proc/meminfo") ?? "";
  const status = read("/proc/self/status") ?? "";
  const bytes = (text: string, name: string): number =>
    1024 * Number(new RegExp(`^${name}:\\s+(\\d+)`, "m").exec(text)?.[1]);
  const swap = bytes(machine, "SwapFree");
  const resident = bytes(status, "RssAnon");
  const untouched = Math.max(buffered - resident - bytes(status, "VmSwap"), 0);
  // ZFS gives its cache back on demand, and the kernel does not count that as available.
  const zfsCache = Number(/^size\s+\d+\s+(\d+)/m.exec(read("/proc/spl/kstat/zfs/arcstats") ?? "")?.[1] ?? 0);
  const container = leastLimit(read, "memory", (file, version) =>
    Number(file(version === 1 ? "memory.limit_in_bytes" : "memory.max")),
  );
  const addressSpace = Number(/^Max address space\s+(\d+)/m.exec(read("/proc/self/limits") ?? "")?.[1]);
  const rooms = [
    bytes(machine, "MemAvailable") + zfsCache + swap - untouched,
    container + swap - resident - untouched,
    addressSpace - bytes(status, "VmSize"),
  ];
  return Math.min(...rooms.filter((room) => !Number.isNaN(room)));
}

export function room(): number {
  return Math.max(roomLeft(readText, process.memoryUsage().arrayBuffers) - SPARE_BYTES, 0);
}

/** JavaScript has no call for this, but V8 collects all that it can before it refuses a buffer. */
function collectGarbage(): void {
  try {
    new ArrayBuffer(2 ** 52);
  } catch {
    // No machine has that much.
  }
}

let unchecked = 0;

/** Throws `OUT_OF_MEMORY` if so many more bytes cannot fit, even without garbage and the runtime's idle memory. */
export function requireMemory(where: string, bytes: number): void {
  unchecked += bytes;
  if (unchecked < BYTES_BETWEEN_CHECKS || process.platform !== "linux") return;
  unchecked = 0;
  if (bytes <= room()) return;
  collectGarbage();
  shrinkArena();
  const left = room();
  if (bytes > left) throw outOfMemory(where, `it needs ${inMiB(bytes)}, and ${inMiB(left)} are left.`);
}

/** Zero-filled memory that the garbage collector owns. */
export function allocateBytes(where: string, bytes: number): ArrayBuffer {
  requireMemory(where, bytes);
  try {
    return new ArrayBuffer(bytes);
  } catch (cause) {
    throw outOfMemory(where, `the system refused ${inMiB(bytes)}.`, { cause });
  }
}

/** A run that ran out of memory leaves the arena holding all that there was. */
export function afterFailure(error: unknown): unknown {
  if ((error as { code?: string }).code === "OUT_OF_MEMORY") shrinkArena();
  return error;
}
