import { type BufferType, byteLengthOf, type Plan, type PlannedCheck, type Stage } from "@nodegrad/graph/internal";
import { Memory, threadCount } from "@nodegrad/runtime";
import { requireMemory } from "@nodegrad/runtime/internal";
import { allocate, type View } from "../storage.js";
import { liveBytes, reading, writing } from "./exposure.js";
import { inTurn, sideBySide } from "./jobs.js";
import type { Execution, Feed, Job, Program, TimedRunnable, Timing } from "./program.js";
import type { Scratch } from "./scratch.js";
import { SharedUpdate } from "./shared-update.js";
import { Spread } from "./spread.js";
import { firstFailure, type StageOptions, StageRunner } from "./stage.js";

const NONE: readonly BufferType[] = [];

/** Computes, checks, and then updates its inputs in place. */
export class CpuProgram implements Program {
  readonly #parts: (StageRunner | Spread)[] = [];
  readonly #shards: Spread | undefined;
  readonly #shardNumbers: Memory | undefined;
  readonly #compute: StageRunner | undefined;
  readonly #update: StageRunner | undefined;
  readonly #updateRuns: SharedUpdate | undefined;
  readonly #updateBuffers: readonly number[];
  readonly #timings: readonly Timing[] = [{ milliseconds: undefined }, { milliseconds: undefined }];
  readonly #checks: readonly PlannedCheck[];
  readonly #outputs: readonly BufferType[];
  /** The numbers of the temporaries: those that the update's runs read, and the others. */
  readonly #temporaries: readonly (readonly number[])[];
  readonly #otherTypes: readonly BufferType[];
  readonly #shardNumbersAt: number;
  /** The numbers of the inputs and outputs that the update uses. */
  readonly #committed: readonly number[];
  /** What the first run adds to the process. Later ones find most of it in the arena. */
  #bytesToFind: number;

  constructor(plan: Plan, options: StageOptions) {
    this.#checks = plan.checks;
    this.#outputs = plan.outputs.map(({ shape, dtype }) => ({ shape: Object.freeze(shape), dtype }));
    const { updateRuns, temporaries, shardNumbers } = plan;
    const firstTemporary = shardNumbers - temporaries.length;
    const typesOf = (buffers: readonly number[]): BufferType[] => buffers.map((at) => temporaries[at - firstTemporary]);
    this.#updateBuffers = updateRuns?.buffers ?? [];
    const forUpdate = new Set(this.#updateBuffers.filter((buffer) => buffer >= firstTemporary));
    const others = temporaries.map((_, at) => firstTemporary + at).filter((buffer) => !forUpdate.has(buffer));
    this.#temporaries = [[...forUpdate], others];
    this.#otherTypes = typesOf(others);
    this.#shardNumbersAt = shardNumbers;
    const isSharded = plan.shards.length > 0;
    this.#shardNumbers = isSharded ? new Memory(Int32Array.from(plan.shards.keys())) : undefined;
    // The runtime's own threads spin after a run, and would take the cores from the next step's shards.
    const oneThread = options.oneThread || isSharded;
    const { optimize } = options;
    const threads = options.oneThread ? 1 : threadCount();
    const shardBytes = (plan.shards[0]?.stage.workingBytes ?? 0) * Math.min(threads, plan.shards.length);
    this.#bytesToFind = this.#outputs.reduce(
      (sum, type) => sum + byteLengthOf(type),
      Math.max(shardBytes, plan.compute?.workingBytes ?? 0),
    );
    const keep = <Part extends StageRunner | Spread>(part: Part): Part => {
      this.#parts.push(part);
      return part;
    };
    const single = (stage: Stage | undefined, optimize: boolean): StageRunner | undefined =>
      stage && keep(new StageRunner(stage, { ...options, optimize, oneThread }));
    try {
      this.#shards = isSharded ? keep(new Spread(plan.shards, threads, options)) : undefined;
      this.#compute = single(plan.compute, optimize);
      this.#update = single(plan.update, false);
      this.#updateRuns =
        updateRuns &&
        SharedUpdate.acquire(updateRuns, typesOf([...forUpdate]), updateRuns.isSpread ? threads : 1, {
          ...options,
          optimize: false,
        });
    } catch (error) {
      this.release();
      throw error;
    }
    this.#committed = [...this.#updateBuffers, ...(this.#update?.buffers ?? [])].filter((at) => at < firstTemporary);
  }

  get bytes(): number {
    return this.#parts.reduce((sum, { bytes }) => sum + bytes, this.#updateRuns?.spread.bytes ?? 0);
  }

  open(where: string, inputs: readonly Feed[], _devices: unknown, scratch: Scratch, into?: View[]): Execution {
    requireMemory(where, this.#bytesToFind);
    this.#bytesToFind = 0;
    const outputs = into ?? this.#outputs.map((type) => allocate(where, type));
    const buffers = [...inputs] as Memory[];
    for (const output of outputs) buffers.push(output.memory(where));
    if (buffers.length < this.#shardNumbersAt) {
      buffers.length = this.#shardNumbersAt;
      scratch.cut(where, this.#updateRuns?.temporaries ?? NONE, this.#otherTypes).forEach((memories, list) => {
        for (let at = 0; at < memories.length; at++) buffers[this.#temporaries[list][at]] = memories[at];
      });
    }
    if (this.#shardNumbers) buffers.push(this.#shardNumbers);
    const computeOver = (feeds: readonly Feed[]): TimedRunnable => {
      const all = feeds === inputs ? buffers : ([...feeds, ...buffers.slice(feeds.length)] as Memory[]);
      const compute = this.#compute?.job((buffer) => all[buffer]);
      if (this.#shards === undefined) return compute as TimedRunnable;
      return inTurn(sideBySide(this.#shards.jobs(all)), compute, this.#timings[0]);
    };
    const commit = (): Job | undefined => {
      const update = this.#updateOver(buffers);
      const used = this.#committed.map((buffer) => buffers[buffer]);
      return update && writing(where, used, update);
    };
    return {
      compute: (this.#compute ?? this.#shards) && reading(where, inputs, scratch, computeOver),
      failure: () => firstFailure(this.#checks, (buffer) => liveBytes(where, buffers[buffer])),
      outputs: () => outputs,
      commit,
      close: nothing,
    };
  }

  #updateOver(buffers: readonly Memory[]): TimedRunnable | undefined {
    const rest = this.#update?.job((buffer) => buffers[buffer]);
    if (this.#updateRuns === undefined) return rest;
    const runs = sideBySide(this.#updateRuns.spread.jobs(this.#updateBuffers.map((buffer) => buffers[buffer])));
    const { run } = inTurn(runs, rest, this.#timings[1]);
    // Started at once, so that a process that exits meanwhile waits for the whole update.
    return { timing: this.#timings[1], run, start: sideBySide(rest ? [runs, rest] : [runs]).start };
  }

  release(): void {
    for (const part of this.#parts) part.release();
    this.#updateRuns?.release();
  }
}

function nothing(): void {}
