import type { Plan, Stage } from "@nodegrad/graph/compiler";
import { exampleBytes, type Sizes, type TensorType } from "@nodegrad/graph/internal";
import type { Memory } from "@nodegrad/runtime";
import { requireMemory } from "@nodegrad/runtime/internal";
import { allocate } from "../storage.js";
import { liveBytes, reading, writing } from "./exposure.js";
import type { Execution, Feed, Job, Operands, Program, TimedRunnable } from "./program.js";
import type { Scratch } from "./scratch.js";
import { buffersIn, firstFailure, type StageOptions, StageRunner, typeAt } from "./stage.js";
import { StageList } from "./stage-list.js";

/** The buffers that depend on a run's sizes. */
interface Layout {
  readonly sizes: Sizes | undefined;
  readonly outputs: readonly TensorType[];
  readonly temporaries: readonly TensorType[];
}

/** Computes, checks, and then updates its inputs in place. */
export class CpuProgram implements Program {
  readonly #plan: Pick<Plan, "buffers" | "checks">;
  readonly #compute: StageRunner | StageList | undefined;
  readonly #update: StageRunner | StageList | undefined;
  readonly #outputs: readonly number[];
  readonly #temporaries: readonly number[];
  /** The inputs that the update uses. */
  readonly #committed: readonly number[];
  #layout: Layout | undefined;
  /** What the first run adds to the process. Later ones find most of it in the arena. */
  #bytesToFind: number;

  constructor(plan: Plan, options: StageOptions) {
    const { buffers, checks, compute, update = [] } = plan;
    this.#plan = { buffers, checks };
    this.#outputs = buffersIn(plan, "output");
    this.#temporaries = buffersIn(plan, "temporary");
    const updated = new Set(
      update.flatMap(({ inputs, outputs }) => [...inputs, ...outputs].map(({ buffer }) => buffer)),
    );
    this.#committed = [...updated].filter((at) => buffers[at].role === "input");
    this.#bytesToFind = this.#outputs.reduce(
      (sum, output) => sum + exampleBytes(buffers[output]),
      Math.max(0, ...compute.map(({ workingBytes }) => workingBytes)),
    );
    this.#compute = runnerOf(compute, options);
    try {
      this.#update = runnerOf(update, { ...options, optimize: false });
    } catch (error) {
      this.release();
      throw error;
    }
  }

  get bytes(): number {
    return (this.#compute?.bytes ?? 0) + (this.#update?.bytes ?? 0);
  }

  open(where: string, { inputs, sizes, into }: Operands, scratch: Scratch): Execution {
    requireMemory(where, this.#bytesToFind);
    this.#bytesToFind = 0;
    const [compute, update, layout] = [this.#compute, this.#update, this.#layoutAt(sizes)];
    const outputs = into ?? layout.outputs.map((type) => allocate(where, type));
    const buffers = [...inputs] as Memory[];
    buffers.length = this.#plan.buffers.length;
    for (let at = 0; at < outputs.length; at++) buffers[this.#outputs[at]] = outputs[at].memory(where);
    if (this.#temporaries.length > 0) {
      const memories = scratch.layOut(where, layout.temporaries);
      for (let at = 0; at < memories.length; at++) buffers[this.#temporaries[at]] = memories[at];
    }
    const computeOver = (feeds: readonly Feed[]): TimedRunnable =>
      (compute as StageList).over(
        feeds === inputs ? buffers : ([...feeds, ...buffers.slice(feeds.length)] as Memory[]),
        sizes,
      );
    const commit = (): Job | undefined =>
      update &&
      writing(
        where,
        this.#committed.map((buffer) => buffers[buffer]),
        update.over(buffers, sizes),
      );
    return {
      compute: compute && reading(where, inputs, scratch, computeOver),
      failure: () => firstFailure(this.#plan, (buffer) => liveBytes(where, buffers[buffer]), sizes),
      outputs: () => outputs,
      commit,
      close: nothing,
    };
  }

  release(): void {
    this.#compute?.release();
    this.#update?.release();
  }

  #layoutAt(sizes: Sizes | undefined): Layout {
    if (this.#layout && this.#layout.sizes === sizes) return this.#layout;
    const typesOf = (buffers: readonly number[]): TensorType[] =>
      buffers.map((at) => typeAt(this.#plan.buffers[at], sizes));
    // A time taken at other sizes says nothing of whether this run is short enough to block for.
    if (this.#compute) this.#compute.timing.milliseconds = undefined;
    this.#layout = { sizes, outputs: typesOf(this.#outputs), temporaries: typesOf(this.#temporaries) };
    return this.#layout;
  }
}

function runnerOf(stages: readonly Stage[], options: StageOptions): StageRunner | StageList | undefined {
  if (stages.length === 0) return undefined;
  return stages.length === 1 ? new StageRunner(stages[0], options) : new StageList(stages, options);
}

function nothing(): void {}
