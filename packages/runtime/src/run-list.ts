import { Bindings, misuse, type SizedPort, type Sizes } from "./bindings.js";
import type { Memory } from "./memory.js";
import { argumentsOfRun, nativeOf, runBound, type Session } from "./session.js";
import { flushingSubnormals } from "./subnormals.js";
import { type PendingRun, startRun } from "./threads/run-thread.js";

/** A port, and the number of the buffer that it takes. */
export interface NumberedPort extends SizedPort {
  readonly buffer: number;
}

export interface ListedRun {
  /** On the CPU, flushing subnormals. It must outlive the list. */
  readonly session: Session;
  readonly inputs: readonly NumberedPort[];
  readonly outputs: readonly NumberedPort[];
}

/** The values for one pass through the list at a time. */
interface Lane {
  readonly bindings: readonly (readonly [from: Bindings, to: Bindings])[];
  /** The ids of the buffers that they are bound to. */
  bound: readonly number[];
  sizes?: Sizes;
  table?: BigUint64Array;
  pending?: { settle(): void };
}

/** Runs that follow one another on one thread, with a single hand-over to it. */
export class RunList {
  readonly #runs: readonly ListedRun[];
  readonly #sessions: readonly Session[];
  readonly #buffers: readonly number[];
  readonly #lanes: Lane[] = [];

  constructor(runs: readonly ListedRun[]) {
    this.#runs = runs;
    this.#sessions = [...new Set(runs.map(({ session }) => session))];
    this.#buffers = [...new Set(runs.flatMap((run) => [...run.inputs, ...run.outputs].map(({ buffer }) => buffer)))];
  }

  run(memories: readonly Memory[], sizes?: Sizes): void {
    const { bindings } = this.#bind(memories, sizes);
    flushingSubnormals(() => {
      for (const [index, [from, to]] of bindings.entries())
        runBound(nativeOf(this.#runs[index].session).handle, from, to);
    });
  }

  /** On another thread, under the terms of `Session.start`. */
  start(memories: readonly Memory[], sizes?: Sizes): PendingRun {
    const lane = this.#bind(memories, sizes);
    lane.table ??= BigUint64Array.from(
      lane.bindings.flatMap(([from, to], index) =>
        argumentsOfRun(nativeOf(this.#runs[index].session).handle, from, to),
      ),
    );
    const held = [...memories];
    const pending = startRun(lane.table, true, () => {
      held.length = 0;
      lane.pending = undefined;
    });
    lane.pending = pending;
    return pending;
  }

  /** Waits for its runs to end. Call it before releasing their sessions. */
  release(): void {
    for (const { pending, bindings } of this.#lanes.splice(0)) {
      pending?.settle();
      for (const each of bindings.flat()) each.release();
    }
  }

  #bind(memories: readonly Memory[], sizes?: Sizes): Lane {
    if (!this.#sessions.every((session) => nativeOf(session).flushes))
      throw misuse("a list takes only sessions that flush");
    const lane = this.#lanes.find(({ pending }) => !pending) ?? this.#newLane();
    // Thousands of ports may share a few buffers, so they are visited only if one of those has changed.
    const isBound = (buffer: number, at: number): boolean =>
      memories[buffer].id === lane.bound[at] && !memories[buffer].fault(1);
    if (lane.sizes === sizes && this.#buffers.every(isBound)) return lane;
    [lane.bound, lane.sizes] = [[], sizes];
    for (const [index, { inputs, outputs }] of this.#runs.entries()) {
      const [from, to] = lane.bindings[index];
      from.bind(
        inputs.map(({ buffer }) => memories[buffer]),
        sizes,
      );
      to.bind(
        outputs.map(({ buffer }) => memories[buffer]),
        sizes,
      );
    }
    lane.bound = this.#buffers.map((buffer) => memories[buffer].id);
    return lane;
  }

  #newLane(): Lane {
    const bindings = this.#runs.map(
      ({ inputs, outputs }) => [new Bindings(inputs, undefined), new Bindings(outputs, undefined)] as const,
    );
    return this.#lanes[this.#lanes.push({ bindings, bound: [] }) - 1];
  }
}
