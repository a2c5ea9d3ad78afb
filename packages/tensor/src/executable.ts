import type { Sizes } from "@nodegrad/graph/internal";
import { execute } from "./execution/execute.js";
import { Scratch } from "./execution/scratch.js";
import { type Work, workLater } from "./execution/work.js";
import type { View } from "./storage.js";
import type { Placement, Recording, RecordingOptions } from "./tracing/recording.js";
import type { SizeHistories } from "./tracing/size-history.js";
import { TraceCache } from "./tracing/trace-cache.js";
import type { Leaves, Staged } from "./tracing/variant.js";

export interface ExecutableOptions extends Omit<RecordingOptions, "sizing" | "sized"> {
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
    this.#traces = new TraceCache({ where, fn: fn as (...args: unknown[]) => Staged<unknown>, options });
    this.#around = options.around ?? ((body) => body());
  }

  run(...args: Args): Result {
    const run = (recording: Recording, leaves: Leaves, sizes?: Sizes): unknown =>
      recording.run(this.#where, leaves, sizes);
    return this.#around(() => this.#traces.withTrace(args, run)) as Result;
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
        this.#around(() =>
          this.#traces.withTrace(args, (recording, leaves, sizes) => {
            assemblers[index] = (outputs) => recording.resultOf(outputs);
            return recording.open(this.#where, leaves, sizes, scratches[index], placement?.());
          }),
        ),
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

  /** Which sizes it has seen, which decides the plan that a call gets, and so its rounding. */
  sizeHistories(): SizeHistories {
    return this.#traces.histories();
  }

  loadSizeHistories(histories: SizeHistories): void {
    this.#traces.loadHistories(histories);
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
