import { NodegradError } from "@nodegrad/tensor";
import { turnIfDue, workLater } from "@nodegrad/tensor/internal";
import type { Learner } from "../learner.js";
import { microBatchOf, samplesToSplit } from "../step/split.js";
import type { Batch } from "../step/step.js";
import { emptyTally } from "../summary.js";
import {
  type Batches,
  type BatchSource,
  batchesOf,
  checkAlike,
  hashesOf,
  Pass,
  restoreState,
  statesOf,
  unlike,
} from "./batches.js";
import { LoaderLog, type SavedLoader } from "./loaders.js";
import type { FitOptions } from "./options.js";
import { addStride, type EpochPosition, type RunState, randomAtRequests, readRandom, writeRandom } from "./position.js";

/** A batch for one step. Call `used` in the turn in which that step takes effect. */
export interface Served {
  readonly batch: Batch;
  used(): void;
}

/** The data of one `fit`. It keeps the run's position up to date, and finds its way back to a restored one. */
export class Feed<Data> {
  readonly loaders: LoaderLog;
  /** Of the epoch under way, if the data knows it. */
  length: number | undefined;
  /** Whether the last pass was cut short, because the signal fired on any rank. */
  isAborted = false;
  readonly #learner: Learner;
  readonly #source: BatchSource<Data>;
  readonly #options: FitOptions<Data>;
  readonly #state: RunState;
  readonly #shards: boolean;
  #training: Batches<Data> = [];
  #validation: Batches<Data> | undefined;
  /** The other ranks' loaders, as at the end of the last epoch. */
  #others: readonly SavedLoader[];

  constructor(learner: Learner, source: BatchSource<Data>, options: FitOptions<Data>, state: RunState) {
    const [{ rank }, saved] = [learner.ranks, state.position.loaders ?? []];
    this.#learner = learner;
    this.#source = source;
    this.#options = options;
    this.#state = state;
    this.#shards = options.shard ?? true;
    this.loaders = new LoaderLog(this.#shards ? 0 : rank, saved);
    this.#others = saved.filter((each) => each.rank !== rank);
  }

  /** Brings the position up to date, for a checkpoint. */
  notePosition(): void {
    this.#state.position.loaders = [...this.loaders.save(), ...this.#others];
  }

  /** A function may give the same data for every epoch, or new data. Only the last epoch's takes the saved state. */
  async resume(): Promise<void> {
    const [{ position }, { ranks }, { validation }] = [this.#state, this.#learner, this.#options];
    const [epochs, random] = [position.history.length, readRandom()];
    if (epochs === 0) return;
    this.#state.random = random;
    if (position.hasOpenPass) await this.loaders.replay(() => this.#drain(epochs));
    const restore = async (source: BatchSource<Data> | undefined, states: readonly unknown[] = []): Promise<void> => {
      if (source && states.some((state) => state !== null))
        restoreState(await batchesOf("fit", source, epochs), states, ranks);
    };
    if (!position.current) await restore(this.#source, position.sources);
    await restore(validation, position.validation);
    writeRandom(random);
  }

  /** This rank's batches for what is left of the next epoch. */
  async *training(): AsyncGenerator<Served> {
    const [state, { ranks }] = [this.#state, this.#learner];
    const [{ position }, random] = [state, readRandom()];
    state.random = random;
    if (position.current) writeRandom(position.current.random);
    const batches = await batchesOf("fit", this.#source, position.history.length + 1);
    [this.#training, this.length] = [batches, typeof batches.length === "number" ? batches.length : undefined];
    if (position.current) restoreState(batches, position.sources, ranks);
    else position.sources = await statesOf(batches, ranks, this.#shards);
    position.current ??= { random, strides: [], tally: emptyTally(), steps: 0, skipped: 0, seconds: 0 };
    const [current, pass] = [position.current, new Pass(batches, this.#options.signal)];
    try {
      let lastRequest = (await ranks.fromAll(() => this.#skipUsed(pass, current)))[ranks.rank];
      if (current.steps > 0) writeRandom(random);
      for (;;) {
        const [request, before] = [readRandom(), lastRequest];
        const next = await this.#next(pass, current);
        if (next === undefined) return;
        const used = (): void => {
          addStride(current, before, request);
          state.random = undefined;
        };
        yield { batch: next.batch, used };
        [lastRequest, state.random] = [request, readRandom()];
      }
    } finally {
      await pass.close();
    }
  }

  async validation(epoch: number): Promise<Batches<Data> | undefined> {
    const { validation } = this.#options;
    this.#validation = validation && (await batchesOf("fit", validation, epoch));
    return this.#validation;
  }

  /** Gives the function that moves the position to the epoch's end, which is to be called in one turn with the rest. */
  async epochEnd(): Promise<() => void> {
    const [{ position }, { ranks }] = [this.#state, this.#learner];
    const sources = await statesOf(this.#training, ranks, this.#shards);
    const validation = this.#validation && (await statesOf(this.#validation, ranks, this.#shards));
    const all = await workLater(ranks.gather({ loaders: this.loaders.save(), isOpen: this.loaders.hasOpenPass }));
    return () => {
      this.loaders.endEpoch();
      const others = this.#shards ? [] : all.toSpliced(ranks.rank, 1).flatMap(({ loaders }) => loaders);
      this.#others = others.map((saved) => ({ ...saved, passes: [] }));
      Object.assign(position, {
        sources,
        validation,
        hasOpenPass: all.some(({ isOpen }) => isOpen),
        current: undefined,
      });
      this.#state.random = undefined;
    };
  }

  async #drain(epochs: number): Promise<void> {
    const { validation, signal } = this.#options;
    for (let epoch = 1; epoch <= epochs; epoch++) {
      for (const source of validation ? [this.#source, validation] : [this.#source]) {
        const pass = new Pass(await batchesOf("fit", source, epoch), signal);
        while (await pass.next()) await turnIfDue();
        await pass.close();
      }
    }
  }

  /** The data draws what it drew before, though the steps between do not. Gives the stream at the last request. */
  async #skipUsed(pass: Pass<Data>, current: EpochPosition): Promise<readonly number[]> {
    const requests = randomAtRequests(current);
    let last = current.random;
    for (let done = 0; done < current.steps; done++) {
      const request = requests.next();
      if (!request.done) {
        last = request.value;
        writeRandom(last);
      }
      const batch = await pass.next();
      if (done === 0 && batch && this.#learner.ranks.rank === 0) this.#checkOrder(batch.data, current);
      await turnIfDue();
    }
    return last;
  }

  /** One equal tensor is enough, since the others may be augmented with `Math.random`. */
  #checkOrder(batch: unknown, { firstBatch = [] }: EpochPosition): void {
    if (firstBatch.length === 0 || this.#options.checkpoint?.resume === "inexact") return;
    if (hashesOf(batch).some((hash, index) => hash === firstBatch[index])) return;
    const problem =
      "the checkpoint is in the middle of an epoch, whose first batch is now another, so some samples would be used twice and some not at all.";
    const advice = `Take the order from a DataLoader or the epoch's number, or pass resume: "inexact" to go on regardless.`;
    throw new NodegradError("STATE_MISMATCH", "fit", `${problem} ${advice}`);
  }

  /** The epoch goes on while any rank has data, and all stop if one is told to. */
  async #next(pass: Pass<Data>, current: EpochPosition): Promise<{ batch: Batch } | undefined> {
    const { ranks, shared } = this.#learner;
    const takesShare = ranks.size > 1 && this.#shards;
    let batch: { readonly data: Data } | undefined;
    const all = await ranks.fromAll(async () => {
      batch = await pass.next();
      const samples = batch && takesShare ? samplesToSplit(batch.data, shared) : 0;
      return { hasBatch: batch !== undefined, samples, isAborted: this.#options.signal?.aborted ?? false };
    });
    this.isAborted = all.some(({ isAborted }) => isAborted);
    if (this.isAborted || all.every(({ hasBatch }) => !hasBatch)) return undefined;
    if (current.steps === 0) current.firstBatch = hashesOf(batch?.data);
    if (!takesShare) return { batch };
    if (current.steps === 0) await checkAlike(batch?.data, ranks);
    const sizes = all.map(({ samples }) => samples);
    if (new Set(sizes).size > 1)
      throw unlike(`in step ${current.steps + 1} of the epoch they have ${sizes.join(", ")} samples`);
    return { batch: batch && microBatchOf(batch.data, shared, sizes[0], ranks.rank, ranks.size) };
  }
}
