import type { Device } from "@nodegrad/device";
import type { NodegradError } from "@nodegrad/graph";
import type { Memory, PendingRun } from "@nodegrad/runtime";
import type { Cell } from "../gpu/cell.js";
import type { View } from "../storage.js";
import type { Scratch } from "./scratch.js";

/** What an input is read from. */
export type Feed = Memory | Cell;

/** How long a graph took when it was last timed. Whoever times it sets this. */
export interface Timing {
  milliseconds: number | undefined;
}

/** Graphs with their buffers, to run once: with this thread, or on others alone. */
export interface Runnable {
  run(): void;
  /** The caller blocks until it has ended. */
  start(): PendingRun;
}

export interface TimedRunnable extends Runnable {
  readonly timing: Timing;
}

export interface Job extends TimedRunnable {
  /** The job in a form to start at once and await, or nothing if JavaScript must not run beside it. */
  unattended(): Pick<Runnable, "start"> | undefined;
}

/** One run of a program, in its phases: compute, look for a failure, commit unless there was one, and close. */
export interface Execution {
  readonly compute: Job | undefined;
  /** The first check that failed. */
  failure(): NodegradError | undefined;
  /** Fresh tensors. Take them once. */
  outputs(): View[];
  /** Makes the assignments, or gives the job that does. */
  commit(): Job | undefined;
  close(): void;
}

/** A plan made runnable. It holds no tensor, so any inputs of the right types can share it. */
export interface Program {
  /** Roughly, the native memory that it holds. */
  readonly bytes: number;
  /** `devices` are those of the outputs. On the CPU, the outputs are written `into` the given tensors, if any. */
  open(where: string, inputs: readonly Feed[], devices: readonly Device[], scratch: Scratch, into?: View[]): Execution;
  release(): void;
}
