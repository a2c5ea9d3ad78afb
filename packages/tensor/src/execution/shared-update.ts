import type { UpdateRuns } from "@nodegrad/graph/compiler";
import type { TensorType } from "@nodegrad/graph/internal";
import { dealt, ParallelRuns } from "./parallel-runs.js";
import type { StageOptions } from "./stage.js";

export interface SharedUpdate {
  readonly runs: ParallelRuns;
  /** The temporaries that it reads. All its programs lay out this very list, and so get the memory that is bound. */
  readonly temporaries: readonly TensorType[];
  release(): void;
}

/** The runs of an update have thousands of ports, which are slow to bind, so programs with equal runs use the same ones. */
export class SharedUpdates {
  readonly #updates = new Map<string, SharedUpdate & { users: number }>();

  acquire(runs: UpdateRuns, temporaries: readonly TensorType[], threads: number, options: StageOptions): SharedUpdate {
    const key = `${threads} ${JSON.stringify(temporaries)} ${runs.key}`;
    const release = (): void => {
      if (--update.users > 0) return;
      this.#updates.delete(key);
      update.runs.release();
    };
    const update = this.#updates.get(key) ?? {
      runs: new ParallelRuns(dealt(runs.list(), threads), { ...options, oneThread: true }),
      temporaries,
      release,
      users: 0,
    };
    this.#updates.set(key, update);
    update.users++;
    return update;
  }
}
