// Whoever holds an array can transfer or shrink its buffer at any time, and JavaScript has no way to forbid that.
// So while JavaScript runs, other threads use only memory that no user's code can reach.
import { NodegradError } from "@nodegrad/base/internal";
import { Memory, type PendingRun } from "@nodegrad/runtime";
import type { Feed, Job, Runnable, TimedRunnable } from "./program.js";
import type { Scratch } from "./scratch.js";

const exposed = new WeakSet<ArrayBufferLike>();
const underWay = new Map<PendingRun, readonly Feed[]>();

/** Call it on each of a tensor's arrays that user's code gets or gave. It waits for runs that are using the array. */
export function expose<Elements extends ArrayBufferView>(array: Elements): Elements {
  const { buffer } = array;
  if (exposed.has(buffer)) return array;
  exposed.add(buffer);
  for (const [run, feeds] of underWay) {
    if (!feeds.some((feed) => feed instanceof Memory && feed.bytes.buffer === buffer)) continue;
    try {
      run.wait();
    } catch {
      // Whoever started the run gets its failure.
    }
  }
  return array;
}

function isExposed(feed: Feed): feed is Memory {
  return feed instanceof Memory && exposed.has(feed.bytes.buffer);
}

export function goneError(where: string): NodegradError {
  const problem = "the tensor's buffer was transferred or shrunk, so its data is gone. Hand over a copy instead.";
  return new NodegradError("INVALID_ARGUMENT", where, problem);
}

/** The bytes of memory that JavaScript may have had a turn with. */
export function liveBytes(where: string, memory: Memory): Uint8Array {
  if (memory.bytes.byteLength !== memory.byteLength) throw goneError(where);
  return memory.bytes;
}

/** Copying this much for each millisecond of a job adds about a tenth to it. */
const COPIED_BYTES_PER_MILLISECOND = 2 ** 20;
const MOST_COPIED_BYTES = 2 ** 28;

/** A job that only reads `inputs`. Unattended, it reads copies of the exposed ones, if those are small beside it. */
export function reading(
  where: string,
  inputs: readonly Feed[],
  scratch: Scratch,
  jobOver: (inputs: readonly Feed[]) => TimedRunnable,
): Job {
  const job = jobOver(inputs);
  const unattended = (): Pick<Runnable, "start"> | undefined => {
    const bytes = inputs.filter(isExposed).reduce((sum, { byteLength }) => sum + byteLength, 0);
    const affordable = (job.timing.milliseconds ?? Number.POSITIVE_INFINITY) * COPIED_BYTES_PER_MILLISECOND;
    if (bytes > Math.min(affordable, MOST_COPIED_BYTES)) return undefined;
    const own = inputs.map((feed, at) => (isExposed(feed) ? scratch.copy(where, at, liveBytes(where, feed)) : feed));
    return watched(jobOver(own), own);
  };
  return jobOf(job, unattended);
}

/** A job that overwrites some of `used`. It starts only if all are there, so that an update is whole or not begun. */
export function writing(where: string, used: readonly Memory[], job: TimedRunnable): Job {
  for (const memory of used) liveBytes(where, memory);
  return jobOf(job, () => (used.some(isExposed) ? undefined : watched(job, used)));
}

function jobOf(job: TimedRunnable, unattended: Job["unattended"]): Job {
  return { timing: job.timing, run: () => job.run(), start: () => job.start(), unattended };
}

function watched(job: Runnable, feeds: readonly Feed[]): Pick<Runnable, "start"> {
  const start = (): PendingRun => {
    const run = job.start();
    underWay.set(run, feeds);
    return { wait: () => run.wait(), finished: () => run.finished().finally(() => underWay.delete(run)) };
  };
  return { start };
}
