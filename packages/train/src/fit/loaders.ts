import type { DataLoader, DataLoaderState } from "@nodegrad/data";
import type { PassObserver } from "@nodegrad/data/internal";

/** What a checkpoint holds of a loader that the run has used. */
export interface SavedLoader {
  readonly rank: number;
  readonly identity: string;
  /** Before its first pass in the run, and now. */
  readonly first: DataLoaderState;
  readonly now: DataLoaderState;
  /** Before each pass that the data began in the epoch under way. */
  readonly passes: readonly DataLoaderState[];
}

interface Entry extends Pick<SavedLoader, "identity" | "first"> {
  passes: DataLoaderState[];
  /** Passes that were begun before the checkpoint, and are to be begun again. */
  again: DataLoaderState[];
}

/**
 * Follows every `DataLoader` that a run iterates, inside a generator, as validation data or in a callback, and gives
 * each its state back after a resume. One that is made during the run needs none, since it is made again.
 */
export class LoaderLog implements PassObserver<DataLoader> {
  /** Passes in callbacks are not repeated when an epoch is resumed. */
  isInCallback = false;
  readonly #rank: number;
  readonly #entries = new Map<DataLoader, Entry>();
  readonly #madeHere = new WeakSet<DataLoader>();
  readonly #open = new Set<object>();
  #unclaimed: SavedLoader[];
  /** While earlier epochs are gone through again: the states that the loaders are then to have. */
  #afterReplay: Map<DataLoader, DataLoaderState> | undefined;

  constructor(rank: number, saved: readonly SavedLoader[]) {
    this.#rank = rank;
    this.#unclaimed = saved.filter((each) => each.rank === rank);
  }

  /** Whether a pass is left in its middle, as by an endless iterator that each epoch takes some batches from. */
  get hasOpenPass(): boolean {
    return this.#open.size > 0;
  }

  made(loader: DataLoader): void {
    this.#madeHere.add(loader);
  }

  begin(loader: DataLoader, identity: () => string, start: () => void): () => void {
    const entry = this.#madeHere.has(loader)
      ? undefined
      : (this.#entries.get(loader) ?? this.#claim(loader, identity()));
    if (entry === undefined || this.isInCallback) {
      start();
      return () => {};
    }
    const [now, again] = [loader.state(), this.#afterReplay ? undefined : entry.again.shift()];
    if (again) loader.loadState(again);
    start();
    if (again) loader.loadState(now);
    entry.passes.push(again ?? now);
    this.#open.add(start);
    return () => void this.#open.delete(start);
  }

  endEpoch(): void {
    for (const entry of this.#entries.values()) [entry.passes, entry.again] = [[], []];
    this.#unclaimed = this.#unclaimed.map((saved) => ({ ...saved, passes: [] }));
  }

  /** Has the loaders start over while `drain` goes through the data of the epochs that have ended. */
  async replay(drain: () => Promise<void>): Promise<void> {
    const after = new Map<DataLoader, DataLoaderState>();
    this.#afterReplay = after;
    await drain();
    this.#afterReplay = undefined;
    for (const [loader, state] of after) loader.loadState(state);
    for (const entry of this.#entries.values()) entry.passes = [];
  }

  save(): SavedLoader[] {
    const own = Array.from(this.#entries, ([loader, { identity, first, passes, again }]) => ({
      rank: this.#rank,
      identity,
      first,
      now: this.#afterReplay?.get(loader) ?? loader.state(),
      passes: this.#afterReplay ? again : [...passes, ...again],
    }));
    return [...own, ...this.#unclaimed];
  }

  /** Loaders of the same data are told apart by their seeds, or if the script has no seed, by their order of use. */
  #claim(loader: DataLoader, identity: string): Entry {
    const own = loader.state();
    const alike = this.#unclaimed.filter((saved) => saved.identity === identity);
    const saved = alike.find(({ first }) => first.seed === own.seed) ?? alike.at(0);
    this.#unclaimed = this.#unclaimed.filter((other) => other !== saved);
    if (saved) {
      loader.loadState(this.#afterReplay ? saved.first : saved.now);
      this.#afterReplay?.set(loader, saved.now);
    }
    const entry = { identity, first: saved?.first ?? own, passes: [], again: [...(saved?.passes ?? [])] };
    this.#entries.set(loader, entry);
    return entry;
  }
}
