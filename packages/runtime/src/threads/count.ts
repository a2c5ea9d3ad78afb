import { availableParallelism, cpus } from "node:os";
import { leastLimit, type Read, readText } from "../control-groups.js";
import { RuntimeError } from "../errors.js";

/** How many cores' worth of time the container allows. */
function cpuQuota(read: Read): number {
  return leastLimit(read, "cpu", (file, version) => {
    const [quota, period] =
      version === 1 ? [file("cpu.cfs_quota_us"), file("cpu.cfs_period_us")] : (file("cpu.max") ?? "").split(" ");
    return Number(quota) / Number(period);
  });
}

/** A thread beyond the quota would be throttled in mid-op, with the others spinning as they wait for it. */
export function defaultThreadCount(read: Read, environment: NodeJS.ProcessEnv, usable: number, all: number): number {
  const ranksHere = Number(environment.OMPI_COMM_WORLD_LOCAL_SIZE ?? environment.MPI_LOCALNRANKS) || 1;
  return Math.max(Math.floor(Math.min(usable, Math.min(Math.max(all, usable), cpuQuota(read)) / ranksHere)), 1);
}

let count: number | undefined;
let isFixed = false;

/** How many threads one op uses: by default the cores that this process may use, within its container's quota. */
export function threadCount(): number {
  count ??= defaultThreadCount(readText, process.env, availableParallelism(), cpus().length);
  return count;
}

const MOST_THREADS = 1024;

/** Call it before the first op, which starts the threads. */
export function setThreadCount(threads: number): void {
  if (!Number.isInteger(threads) || threads < 1 || threads > MOST_THREADS) {
    throw new RuntimeError(
      "RUNTIME_MISUSE",
      `setThreadCount: expected a whole number from 1 to ${MOST_THREADS}, but got ${threads}.`,
    );
  }
  if (isFixed && threads !== count) {
    throw new RuntimeError(
      "RUNTIME_MISUSE",
      `setThreadCount: ${count} threads have been started. Call it before the first op.`,
    );
  }
  count = threads;
}

export function fixThreadCount(): number {
  isFixed = true;
  return threadCount();
}
