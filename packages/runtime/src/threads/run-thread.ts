import { Worker } from "node:worker_threads";
import { functionAddresses } from "../api.js";
import { failureOf } from "../errors.js";
import { afterFailure, requireMemory } from "../host-memory.js";
import { koffi, koffiPath } from "../library.js";
import { floatModes } from "../subnormals.js";
import { serveRuns, type WorkerSetup } from "./worker.js";

/** A run on another thread. Either method throws if it failed, and both may be called more than once. */
export interface PendingRun {
  /** Blocks until it has ended. */
  wait(): void;
  finished(): Promise<void>;
}

const STATES = { idle: 0, busy: 1 };
const [STATE, FLUSH, ERROR_LENGTH, STARTED] = [0, 1, 2, 3];
const ERROR_BYTES = 4096;
const START_MILLISECONDS = 60_000;
/** V8 ends the process if it cannot reserve a thread's room for code, which by default is hundreds of megabytes. */
const LIMITS = { codeRangeSizeMb: 8 };
const THREAD_BYTES = 2 ** 25;

/** Shares only this control block with its worker: the runs name their buffers by address. */
class RunThread {
  readonly control = new Int32Array(new SharedArrayBuffer(16));
  readonly words = new BigUint64Array(new SharedArrayBuffer(16));
  readonly error = new Uint8Array(new SharedArrayBuffer(ERROR_BYTES));
  readonly worker: Worker;

  constructor() {
    requireMemory("starting a thread", THREAD_BYTES);
    const { control, words, error } = this;
    const functions = functionAddresses(["Run", "GetErrorMessage", "ReleaseStatus"]);
    const workerData: WorkerSetup = {
      koffiPath: koffiPath(),
      functions,
      modes: floatModes(),
      control,
      words,
      error,
      states: STATES,
    };
    const program = `(${serveRuns})(require, require("node:worker_threads").workerData)`;
    this.worker = new Worker(program, { eval: true, workerData, execArgv: [], resourceLimits: LIMITS });
    // Unheard, it would end the process. The run that waits for this thread fails by its deadline.
    this.worker.on("error", () => {});
    this.worker.unref();
  }
}

const idle: RunThread[] = [];
const underWay = new Set<Run>();

class Run implements PendingRun {
  /** Held, since the thread reads it by address. */
  readonly table: BigUint64Array;
  readonly #thread: RunThread = idle.pop() ?? new RunThread();
  readonly #onEnd: () => void;
  /** Empty if it went well. */
  #outcome: string | undefined;

  constructor(table: BigUint64Array, flush: boolean, onEnd: () => void) {
    const { control, words } = this.#thread;
    this.#onEnd = onEnd;
    this.table = table;
    words.set([koffi().address(new Uint8Array(table.buffer)), BigInt(table.length)]);
    Atomics.store(control, FLUSH, Number(flush));
    Atomics.store(control, STATE, STATES.busy);
    Atomics.notify(control, STATE);
    if (!process.listeners("exit").includes(settleAll)) process.on("exit", settleAll);
    underWay.add(this);
  }

  wait(): void {
    this.settle();
    if (this.#outcome) throw afterFailure(failureOf("Run", this.#outcome));
  }

  async finished(): Promise<void> {
    const { control, worker } = this.#thread;
    // An asynchronous wait does not keep the process alive by itself.
    if (this.#outcome === undefined) worker.ref();
    while (this.#outcome === undefined && Atomics.load(control, STATE) === STATES.busy) {
      this.#checkStart(await Atomics.waitAsync(control, STATE, STATES.busy, START_MILLISECONDS).value);
    }
    this.wait();
  }

  /** Blocks until it has ended, and leaves a failure for whoever started it. */
  settle(): void {
    const { control, error, worker } = this.#thread;
    while (this.#outcome === undefined && Atomics.load(control, STATE) === STATES.busy) {
      this.#checkStart(Atomics.wait(control, STATE, STATES.busy, START_MILLISECONDS));
    }
    if (this.#outcome !== undefined) return;
    this.#end(Buffer.from(error.slice(0, Atomics.load(control, ERROR_LENGTH))).toString());
    worker.unref();
    idle.push(this.#thread);
  }

  #checkStart(waited: string): void {
    const { control, worker } = this.#thread;
    if (waited !== "timed-out" || Atomics.load(control, STARTED) || this.#outcome !== undefined) return;
    Atomics.store(control, STATE, STATES.idle);
    void worker.terminate();
    this.#end("its thread did not start");
  }

  #end(outcome: string): void {
    this.#outcome = outcome;
    underWay.delete(this);
    this.#onEnd();
  }
}

/** A process must not free what a run is reading. */
function settleAll(): void {
  for (const run of underWay) run.settle();
}

/**
 * Calls `Run` with each eight words of the table in turn, on a thread that is free or on a new one. `onEnd` holds what
 * they point to.
 */
export function startRun(table: BigUint64Array, flush: boolean, onEnd: () => void): PendingRun & { settle(): void } {
  return new Run(table, flush, onEnd);
}
