import type { PendingRun } from "@nodegrad/runtime";
import type { Runnable } from "./program.js";

/** The first runs on this thread. All have ended by the time that this returns or throws. */
export function runSideBySide([first, ...others]: readonly Runnable[]): void {
  if (others.length === 0) {
    first.run();
    return;
  }
  const pending = startAll(others);
  try {
    first.run();
  } finally {
    pending.wait();
  }
}

function startAll(jobs: readonly Runnable[]): PendingRun {
  const runs: PendingRun[] = [];
  const wait = (from = 0): void => {
    try {
      runs.at(from)?.wait();
    } finally {
      if (from + 1 < runs.length) wait(from + 1);
    }
  };
  try {
    for (const job of jobs) runs.push(job.start());
  } catch (error) {
    wait();
    throw error;
  }
  return { wait, finished: () => Promise.allSettled(runs.map((run) => run.finished())).then(() => wait()) };
}
