import { setImmediate as nextTurn, setTimeout as sleep } from "node:timers/promises";
import { DistributedError } from "../errors.js";
import type { Communicator, Steps } from "./communicator.js";

/** In milliseconds: how long to keep the event loop at a stretch, */
const SLICE = 1;
/** how long to wait for one transfer before sleeping between polls, */
const EAGERNESS = 10;
/** and the longest sleep. */
const NAP = 1;

interface Task<T> {
  readonly where: string;
  readonly steps: Steps<T>;
  /** Once it has ended: returns its result, or throws its error. */
  outcome?: () => T;
}

/** Runs collectives one at a time, in the order of their calls, whether those block or not. */
export class Queue {
  readonly communicator: Communicator;
  readonly #abandon: (error: unknown) => never;
  readonly #tasks: Task<unknown>[] = [];
  readonly #neverNotified: Int32Array = new Int32Array(new SharedArrayBuffer(4));
  #lastProgress = 0;
  #closedBecause: string | undefined;

  /** `abandon` is for an error of this rank alone in mid-collective, after which the others cannot go on. */
  constructor(communicator: Communicator, abandon: (error: unknown) => never) {
    this.communicator = communicator;
    this.#abandon = abandon;
  }

  block<T>(where: string, steps: Steps<T>): T {
    const task = this.#add(where, steps);
    for (;;) {
      this.#work(task);
      if (task.outcome) return task.outcome();
      const waited = performance.now() - this.#lastProgress;
      if (waited > EAGERNESS) Atomics.wait(this.#neverNotified, 0, 0, Math.min(waited / 100, NAP));
    }
  }

  /** Gives the event loop at least one turn, so that a loop of quick collectives cannot starve it. */
  async start<T>(where: string, steps: Steps<T>): Promise<T> {
    const task = this.#add(where, steps);
    do {
      this.#work(task);
      await (performance.now() - this.#lastProgress > EAGERNESS ? sleep(NAP) : nextTurn());
    } while (!task.outcome);
    return task.outcome();
  }

  /** Later collectives fail with this reason, and never reach MPI. */
  close(reason: string): void {
    this.#closedBecause ??= reason;
  }

  #add<T>(where: string, steps: Steps<T>): Task<T> {
    const task: Task<T> = { where, steps };
    this.#tasks.push(task);
    return task;
  }

  /** Up to the end of a task or of a slice. It spins only just after progress, when more is likely. */
  #work(until: Task<unknown>): void {
    const start = performance.now();
    while (!until.outcome) {
      if (this.#advance(this.#tasks[0])) this.#lastProgress = performance.now();
      if (performance.now() - Math.min(start, this.#lastProgress) > SLICE) return;
    }
  }

  #advance(task: Task<unknown>): boolean {
    try {
      if (this.#closedBecause) throw new DistributedError("RANK_LEFT", task.where, this.#closedBecause);
      if (!this.communicator.poll()) return false;
      const step = task.steps.next();
      if (step.done) task.outcome = () => step.value;
    } catch (error) {
      // Every rank gets these three at the same point. They are known by code, as the class changes on a hot reload.
      const { code } = error as Partial<DistributedError>;
      if (code === "RANK_LEFT") this.close("a rank has ended, so the job is over.");
      else if (code !== "RANK_MISMATCH" && code !== "BUFFER_LOST") this.#abandon(error);
      task.outcome = () => {
        throw error;
      };
    }
    if (task.outcome) this.#tasks.shift();
    return true;
  }
}
