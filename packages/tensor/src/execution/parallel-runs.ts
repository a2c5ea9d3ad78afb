import type { PlannedPort, Stage, StageRun } from "@nodegrad/graph/compiler";
import { hintedCount, type Sizes } from "@nodegrad/graph/internal";
import type { Memory, Session } from "@nodegrad/runtime";
import { type ListedRun, RunList } from "@nodegrad/runtime/internal";
import type { Runnable } from "./program.js";
import { openSession, portOf, type StageOptions } from "./stage.js";

/** What a port's value and its bookkeeping hold. */
const PORT_BYTES = 400;
/** Entering the runtime costs as much as this many elements. */
const RUN_OVERHEAD = 4096;

/** Deals independent runs out to threads, by their sizes. */
export function dealt(runs: readonly StageRun[], threads: number): StageRun[][] {
  const lanes = Array.from({ length: Math.min(threads, runs.length) }, () => ({ load: 0, runs: [] as StageRun[] }));
  for (const run of runs) {
    const lane = lanes.reduce((a, b) => (b.load < a.load ? b : a));
    lane.runs.push(run);
    lane.load += hintedCount(run.outputs[0].shape) + RUN_OVERHEAD;
  }
  return lanes.map((lane) => lane.runs);
}

/** A fixed list of runs for each thread, so that each meets the same memory at every step. Equal graphs share a session. */
export class ParallelRuns {
  bytes = 0;
  readonly #sessions = new Map<Stage["model"], Session>();
  readonly #lists: readonly RunList[];

  constructor(lanes: readonly (readonly StageRun[])[], options: StageOptions) {
    const listed = (port: PlannedPort): ListedRun["inputs"][number] => ({
      ...portOf(port),
      buffer: port.buffer,
      offset: port.offset,
    });
    const open = ({ stage, inputs, outputs }: StageRun): ListedRun => {
      this.bytes += (inputs.length + outputs.length) * PORT_BYTES;
      return { session: this.#sessionFor(stage, options), inputs: inputs.map(listed), outputs: outputs.map(listed) };
    };
    try {
      this.#lists = lanes.map((runs) => new RunList(runs.map(open)));
    } catch (error) {
      for (const session of this.#sessions.values()) session.release();
      throw error;
    }
  }

  /** One for each thread. */
  jobs(buffers: readonly Memory[], sizes?: Sizes): Runnable[] {
    return this.#lists.map((list) => ({
      run: () => list.run(buffers, sizes),
      start: () => list.start(buffers, sizes),
    }));
  }

  release(): void {
    for (const list of this.#lists) list.release();
    for (const session of this.#sessions.values()) session.release();
  }

  #sessionFor(stage: Stage, options: StageOptions): Session {
    const known = this.#sessions.get(stage.model);
    if (known) return known;
    const { session, bytes } = openSession(stage, { ...options, singleOp: false });
    this.#sessions.set(stage.model, session);
    this.bytes += bytes;
    return session;
  }
}
