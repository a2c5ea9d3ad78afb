import { countOf, type PlannedPort, type Stage, type StageRun } from "@nodegrad/graph/internal";
import type { Memory, Session } from "@nodegrad/runtime";
import { type ListedRun, RunList } from "@nodegrad/runtime/internal";
import type { Runnable } from "./program.js";
import { openSession, portOf, type StageOptions } from "./stage.js";

/** What a port's value and its bookkeeping hold. */
const PORT_BYTES = 400;
/** Entering the runtime costs as much as this many elements. */
const RUN_OVERHEAD = 4096;

/** Independent runs, dealt out to threads once, so that each meets the same memory at every step. */
export class Spread {
  bytes = 0;
  readonly #sessions = new Map<Stage, Session>();
  readonly #lists: readonly RunList[];

  constructor(runs: readonly StageRun[], threads: number, options: StageOptions) {
    const hands = Array.from({ length: Math.min(threads, runs.length) }, () => ({ load: 0, runs: [] as ListedRun[] }));
    const listed = (port: PlannedPort): ListedRun["inputs"][number] => ({
      ...portOf(port),
      buffer: port.buffer,
      offset: port.offset,
    });
    try {
      for (const { stage, inputs, outputs } of runs) {
        const hand = hands.reduce((a, b) => (b.load < a.load ? b : a));
        hand.runs.push({
          session: this.#sessionFor(stage, options),
          inputs: inputs.map(listed),
          outputs: outputs.map(listed),
        });
        hand.load += countOf(outputs[0].shape) + RUN_OVERHEAD;
        this.bytes += (inputs.length + outputs.length) * PORT_BYTES;
      }
    } catch (error) {
      for (const session of this.#sessions.values()) session.release();
      throw error;
    }
    this.#lists = hands.map((hand) => new RunList(hand.runs));
  }

  /** One for each thread. */
  jobs(buffers: readonly Memory[]): Runnable[] {
    return this.#lists.map((list) => ({ run: () => list.run(buffers), start: () => list.start(buffers) }));
  }

  release(): void {
    for (const list of this.#lists) list.release();
    for (const session of this.#sessions.values()) session.release();
  }

  #sessionFor(stage: Stage, options: StageOptions): Session {
    const known = this.#sessions.get(stage);
    if (known) return known;
    const { session, bytes } = openSession(stage, { ...options, singleOp: false, oneThread: true });
    this.#sessions.set(stage, session);
    this.bytes += bytes;
    return session;
  }
}
