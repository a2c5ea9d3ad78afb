import { setImmediate as nextTurn } from "node:timers/promises";
import { holdReaders } from "../storage.js";
import { runSideBySide } from "./jobs.js";
import type { Job } from "./program.js";

/** Something to wait for: by blocking, or with the event loop running. */
interface Task {
  now(): void;
  later(): Promise<void> | undefined;
}

/** Work is written once, as a generator of what it waits for. `workNow` drives it by blocking, and `workLater` does not. */
export type Work<T> = Generator<Task, T, void>;

export function workNow<T>(work: Work<T>): T {
  let next = work.next();
  while (!next.done) {
    try {
      next.value.now();
    } catch (error) {
      next = work.throw(error);
      continue;
    }
    next = work.next();
  }
  return next.value;
}

/** How long tasks may follow one another on this thread before timers, signals and I/O have a turn. */
const TURN_MILLISECONDS = 10;
let lastTurn = Number.NEGATIVE_INFINITY;

export function turnIfDue(): Promise<void> | undefined {
  if (performance.now() - lastTurn < TURN_MILLISECONDS) return undefined;
  return nextTurn().then(() => {
    lastTurn = performance.now();
  });
}

/** Other code runs only after a task has begun, so what the generator does up to a task is one change to it. */
export async function workLater<T>(work: Work<T>): Promise<T> {
  let next = work.next();
  while (!next.done) {
    try {
      await (next.value.later() ?? turnIfDue());
    } catch (error) {
      next = work.throw(error);
      continue;
    }
    next = work.next();
  }
  return next.value;
}

export function* either<T>(now: () => T, later: () => Promise<T>): Work<T> {
  let result: T | undefined;
  const keep = (value: T): void => {
    result = value;
  };
  yield { now: () => keep(now()), later: () => later().then(keep) };
  return result as T;
}

/** A job that is this quick is not worth the two hand-overs to another thread and back. */
const QUICK_MILLISECONDS = 8;

/** Runs jobs at the same time. If they overwrite weights, whoever reads any tensor meanwhile waits for them. */
export function* runJobs(given: readonly (Job | undefined)[], { overwriting = false } = {}): Work<void> {
  const jobs = given.filter((job) => job !== undefined);
  if (jobs.length === 0) return;
  const start = performance.now();
  const noteTime = (): void => {
    for (const { timing } of jobs) timing.milliseconds = performance.now() - start;
  };
  const now = (): void => {
    runSideBySide(jobs);
    noteTime();
  };
  const isQuick = ({ timing }: Job): boolean => (timing.milliseconds ?? QUICK_MILLISECONDS) < QUICK_MILLISECONDS;
  const later = (): Promise<void> | undefined => {
    const apart = jobs.every(isQuick) ? undefined : jobs.map((job) => job.unattended());
    return apart?.every((job) => job !== undefined) ? runElsewhere(apart, overwriting).then(noteTime) : void now();
  };
  yield { now, later };
}

async function runElsewhere(jobs: readonly Pick<Job, "start">[], overwriting: boolean): Promise<void> {
  const outcomes = await Promise.allSettled(
    jobs.map(async (job) => {
      const pending = job.start();
      if (overwriting) holdReaders(pending);
      await pending.finished();
    }),
  );
  for (const outcome of outcomes) if (outcome.status === "rejected") throw outcome.reason;
}
