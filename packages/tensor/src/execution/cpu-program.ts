import type { Plan, Stage } from "@nodegrad/graph/compiler";
import { countOf, exampleBytes, type Sizes, type TensorType } from "@nodegrad/graph/internal";
import { Memory, threadCount } from "@nodegrad/runtime";
import { requireMemory } from "@nodegrad/runtime/internal";
import { allocate } from "../storage.js";
import { liveBytes, reading, writing } from "./exposure.js";
import { inTurn, sideBySide } from "./jobs.js";
import { ParallelRuns } from "./parallel-runs.js";
import type { Execution, Feed, Job, Operands, Program, Runnable, TimedRunnable, Timing } from "./program.js";
import type { Scratch } from "./scratch.js";
import type { SharedUpdate, SharedUpdates } from "./shared-update.js";
import { buffersIn, firstFailure, type StageOptions, StageRunner, typeAt } from "./stage.js";

const NONE: readonly TensorType[] = [];

/** The buffers that depend on a run's sizes. */
interface Layout {
  readonly sizes: Sizes | undefined;
  readonly outputs: readonly TensorType[];
  readonly temporaries: readonly TensorType[];
}

/** Computes, checks, and then updates its inputs in place. */
export class CpuProgram implements Program {
  readonly #plan: Pick<Plan, "buffers" | "checks">;
  readonly #parts: (StageRunner | ParallelRuns)[] = [];
  readonly #shards: ParallelRuns | undefined;
  readonly #shardNumbers: { readonly buffer: number; readonly memory: Memory } | undefined;
  /** If a graph comes more than once, all the segments are here, and none in `#compute`. */
  readonly #repeated: ParallelRuns | undefined;
  readonly #compute: readonly StageRunner[];
  readonly #update: StageRunner | undefined;
  readonly #updateRuns: SharedUpdate | undefined;
  readonly #updateBuffers: readonly number[];
  readonly #timings: readonly Timing[] = [{ milliseconds: undefined }, { milliseconds: undefined }];
  readonly #outputs: readonly number[];
  /** Those that the update's runs read, and the others. */
  readonly #temporaries: readonly (readonly number[])[];
  /** The inputs that the update uses. */
  readonly #committed: readonly number[];
  #layout: Layout | undefined;
  /** What the first run adds to the process. Later ones find most of it in the arena. */
  #bytesToFind: number;

  constructor(plan: Plan, options: StageOptions, updates: SharedUpdates) {
    const { buffers, checks, shards, updateRuns } = plan;
    this.#plan = { buffers, checks };
    this.#outputs = buffersIn(plan, "output");
    this.#updateBuffers = updateRuns?.buffers ?? [];
    const forUpdate = new Set(this.#updateBuffers.filter((buffer) => buffers[buffer].role === "temporary"));
    this.#temporaries = [[...forUpdate], buffersIn(plan, "temporary").filter((buffer) => !forUpdate.has(buffer))];
    const [buffer] = buffersIn(plan, "shard numbers");
    const isSharded = shards.length > 0;
    this.#shardNumbers = isSharded
      ? { buffer, memory: new Memory(Int32Array.from({ length: countOf(buffers[buffer].shape) }, (_, at) => at)) }
      : undefined;
    // The runtime's own threads spin after a run, and would take the cores from the next step's shards.
    const oneThread = options.oneThread || isSharded;
    const threads = options.oneThread ? 1 : threadCount();
    const shardBytes = (shards[0] ?? []).map(({ stage }) => stage.workingBytes * shards.length);
    this.#bytesToFind = this.#outputs.reduce(
      (sum, output) => sum + exampleBytes(buffers[output]),
      Math.max(0, ...shardBytes, ...plan.compute.map(({ workingBytes }) => workingBytes)),
    );
    const keep = <Part extends StageRunner | ParallelRuns>(part: Part): Part => {
      this.#parts.push(part);
      return part;
    };
    const single = (stage: Stage, optimize: boolean): StageRunner =>
      keep(new StageRunner(stage, { ...options, optimize, oneThread }));
    try {
      this.#shards = isSharded ? keep(new ParallelRuns(shards, { ...options, oneThread })) : undefined;
      const repeats = !options.singleOp && new Set(plan.compute.map(({ model }) => model)).size < plan.compute.length;
      const runs = plan.compute.map((stage) => ({ stage, inputs: stage.inputs, outputs: stage.outputs }));
      this.#repeated = repeats ? keep(new ParallelRuns([runs], { ...options, oneThread })) : undefined;
      this.#compute = repeats ? [] : plan.compute.map((stage) => single(stage, options.optimize));
      this.#update = plan.update && single(plan.update, false);
      const types = Array.from(forUpdate, (each) => typeAt(buffers[each]));
      this.#updateRuns =
        updateRuns &&
        updates.acquire(updateRuns, types, updateRuns.isParallel ? threads : 1, { ...options, optimize: false });
    } catch (error) {
      this.release();
      throw error;
    }
    this.#committed = [...this.#updateBuffers, ...(this.#update?.buffers ?? [])].filter(
      (at) => buffers[at].role === "input",
    );
  }

  get bytes(): number {
    return this.#parts.reduce((sum, { bytes }) => sum + bytes, this.#updateRuns?.runs.bytes ?? 0);
  }

  open(where: string, { inputs, sizes, into }: Operands, scratch: Scratch): Execution {
    requireMemory(where, this.#bytesToFind);
    this.#bytesToFind = 0;
    const layout = this.#layoutAt(sizes);
    const outputs = into ?? layout.outputs.map((type) => allocate(where, type));
    const buffers = [...inputs] as Memory[];
    buffers.length = this.#plan.buffers.length;
    for (let at = 0; at < outputs.length; at++) buffers[this.#outputs[at]] = outputs[at].memory(where);
    if (buffers.length > inputs.length + outputs.length) {
      scratch.layOut(where, this.#updateRuns?.temporaries ?? NONE, layout.temporaries).forEach((memories, list) => {
        for (let at = 0; at < memories.length; at++) buffers[this.#temporaries[list][at]] = memories[at];
      });
    }
    if (this.#shardNumbers) buffers[this.#shardNumbers.buffer] = this.#shardNumbers.memory;
    const computeOver = (feeds: readonly Feed[]): TimedRunnable => {
      const all = feeds === inputs ? buffers : ([...feeds, ...buffers.slice(feeds.length)] as Memory[]);
      const stages: Runnable[] =
        this.#repeated?.jobs(all, sizes) ?? this.#compute.map((stage) => stage.job((buffer) => all[buffer], sizes));
      return inTurn(this.#shards ? [sideBySide(this.#shards.jobs(all, sizes)), ...stages] : stages, this.#timings[0]);
    };
    const commit = (): Job | undefined => {
      const update = this.#updateOver(buffers, sizes);
      const used = this.#committed.map((buffer) => buffers[buffer]);
      return update && writing(where, used, update);
    };
    return {
      compute:
        this.#compute.length > 0 || this.#repeated || this.#shards
          ? reading(where, inputs, scratch, computeOver)
          : undefined,
      failure: () => firstFailure(this.#plan, (buffer) => liveBytes(where, buffers[buffer]), sizes),
      outputs: () => outputs,
      commit,
      close: nothing,
    };
  }

  release(): void {
    for (const part of this.#parts) part.release();
    this.#updateRuns?.release();
  }

  #layoutAt(sizes: Sizes | undefined): Layout {
    if (this.#layout && this.#layout.sizes === sizes) return this.#layout;
    const typesOf = (buffers: readonly number[]): TensorType[] =>
      buffers.map((at) => typeAt(this.#plan.buffers[at], sizes));
    // A time taken at other sizes says nothing of whether this run is short enough to block for.
    this.#timings[0].milliseconds = undefined;
    this.#layout = { sizes, outputs: typesOf(this.#outputs), temporaries: typesOf(this.#temporaries[1]) };
    return this.#layout;
  }

  #updateOver(buffers: readonly Memory[], sizes: Sizes | undefined): TimedRunnable | undefined {
    const rest = this.#update?.job((buffer) => buffers[buffer], sizes);
    if (this.#updateRuns === undefined) return rest;
    const runs = sideBySide(this.#updateRuns.runs.jobs(this.#updateBuffers.map((buffer) => buffers[buffer])));
    const { run } = inTurn(rest ? [runs, rest] : [runs], this.#timings[1]);
    // Started at once, so that a process that exits meanwhile waits for the whole update.
    return { timing: this.#timings[1], run, start: sideBySide(rest ? [runs, rest] : [runs]).start };
  }
}

function nothing(): void {}
