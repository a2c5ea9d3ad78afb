import { execute } from "./execution/execute.js";
import { Scratch } from "./execution/scratch.js";
import { type Work, workLater } from "./execution/work.js";
import type { View } from "./storage.js";
import type { Placement, RecordingOptions } from "./tracing/recording.js";
import { type Staged, TraceCache } from "./tracing/trace-cache.js";

export interface ExecutableOptions extends RecordingOptions {
  /** Sets what the function sees while a trace is looked up or made, such as a model's mode. */
  readonly around?: <T>(body: () => T) => T;
}

export interface Invocation<Args> {
  readonly args: Args;
  /** Asked just before the run is bound to its tensors. */
  readonly placement?: () => Placement;
  /** Is added to the message of a failed check. */
  readonly note?: string;
}

/** A function of tensors, compiled. It traces on demand, and a call that throws has assigned nothing. */
export class Executable<Args extends unknown[], Result> {
  readonly #where: string;
  readonly #traces: TraceCache;
  readonly #around: <T>(body: () => T) => T;
  /** One for each run that has been under way at the same time. */
  readonly #scratches: Scratch[] = [];

  constructor(where: string, fn: (...args: Args) => Staged<Result>, options: ExecutableOptions = {}) {
    this.#where = where;
    this.#traces = new TraceCache(where, fn as (...args: unknown[]) => Staged<unknown>, options);
    this.#around = options.around ?? ((body) => body());
  }

  run(...args: Args): Result {
    const { recording, leaves } = this.#around(() => this.#traces.find(args));
    return recording.run(this.#where, leaves) as Result;
  }

  /** With the event loop running. */
  runAsync(...args: Args): Promise<Result> {
    return workLater(this.call(args));
  }

  /** A run as part of larger work. `approve` may keep the result's assignments from being made. */
  *call(args: Args, approve?: (result: Result) => boolean): Work<Result> {
    return (yield* this.callAll([{ args }], approve && (([result]) => approve(result))))[0];
  }

  /** Several runs side by side. */
  *callAll(invocations: readonly Invocation<Args>[], approve?: (results: Result[]) => boolean): Work<Result[]> {
    const scratches = invocations.map(() => this.#scratches.shift() ?? new Scratch());
    const assemblers: ((outputs: readonly View[]) => unknown)[] = [];
    const launches = invocations.map(({ args, placement, note }, index) => ({
      note,
      open: () =>
        this.#around(() => {
          const { recording, leaves } = this.#traces.find(args);
          assemblers.push((outputs) => recording.resultOf(outputs));
          return recording.open(this.#where, leaves, scratches[index], placement?.());
        }),
    }));
    let results: Result[] = [];
    try {
      yield* execute(launches, (outputs) => {
        results = outputs.map((views, index) => assemblers[index](views) as Result);
        return approve?.(results) ?? true;
      });
      return results;
    } finally {
      this.#scratches.unshift(...scratches);
    }
  }

  /** Says that the JavaScript values which the function reads may change from here on. Later calls take the new ones. */
  refresh(): void {
    this.#traces.refresh();
  }

  /** Throws `STALE_TRACE` if the latest call used a JavaScript value that has changed since. */
  verify(): void {
    this.#around(() => this.#traces.verify());
  }
}
