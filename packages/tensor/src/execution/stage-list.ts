import type { PlannedPort, Stage } from "@nodegrad/graph/compiler";
import type { Sizes } from "@nodegrad/graph/internal";
import type { Memory, Session } from "@nodegrad/runtime";
import { type ListedRun, RunList } from "@nodegrad/runtime/internal";
import type { TimedRunnable, Timing } from "./program.js";
import { openSession, portOf, type StageOptions } from "./stage.js";

/** What a port's value and its bookkeeping hold. */
const PORT_BYTES = 400;

/**
 * Stages that run one after another. Equal ones share a session. They are started as one, so that a process that exits
 * meanwhile waits for the whole of an update.
 */
export class StageList {
  bytes = 0;
  readonly timing: Timing = { milliseconds: undefined };
  readonly #sessions = new Map<Stage["model"], Session>();
  readonly #list: RunList;

  constructor(stages: readonly Stage[], options: StageOptions) {
    const listed = (port: PlannedPort): ListedRun["inputs"][number] => ({ ...portOf(port), buffer: port.buffer });
    const open = (stage: Stage): ListedRun => {
      const { inputs, outputs } = stage;
      this.bytes += (inputs.length + outputs.length) * PORT_BYTES;
      return { session: this.#sessionFor(stage, options), inputs: inputs.map(listed), outputs: outputs.map(listed) };
    };
    try {
      this.#list = new RunList(stages.map(open));
    } catch (error) {
      for (const session of this.#sessions.values()) session.release();
      throw error;
    }
  }

  over(buffers: readonly Memory[], sizes?: Sizes): TimedRunnable {
    return {
      timing: this.timing,
      run: () => this.#list.run(buffers, sizes),
      start: () => this.#list.start(buffers, sizes),
    };
  }

  release(): void {
    this.#list.release();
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
