import { tensor } from "@nodegrad/tensor";
import { randomCounter } from "@nodegrad/tensor/internal";
import { type EpochSummary, meansOf, type Tally } from "../summary.js";

/** How far a run has come. It is plain data, as it goes into checkpoints. */
export interface Position {
  /** Of the epochs that have ended. */
  readonly history: EpochSummary[];
  /** What the next pass over the data goes on from: one state for all ranks, or one for each. */
  sources: unknown[];
  /** The epoch under way. `sources` is then from its start. */
  current?: EpochPosition;
}

export interface EpochPosition {
  /** The random stream at its start. */
  readonly random: readonly number[];
  /**
   * How far the stream moved from there to the request for the first batch, and from each request to the next. The
   * first checkpoints of format version 1 lack it.
   */
  readonly strides?: [times: number, change: number[]][];
  readonly tally: Tally;
  steps: number;
  skipped: number;
  seconds: number;
}

export function summaryOf({ history }: Position, { tally, steps, skipped, seconds }: EpochPosition): EpochSummary {
  return { epoch: history.length + 1, ...meansOf(tally), steps, skipped, seconds };
}

/** Notes that the stream went from one state to another between two requests for a batch. */
export function addStride({ strides }: EpochPosition, from: readonly number[], to: readonly number[]): void {
  const [last, change] = [strides?.at(-1), to.map((word, index) => (word - from[index]) | 0)];
  if (last && String(last[1]) === String(change)) last[0]++;
  else strides?.push([1, change]);
}

/** The stream at each request for a batch that was used. */
export function* randomAtRequests({ random, strides = [] }: EpochPosition): Generator<readonly number[], void> {
  let state = random;
  for (const [times, change] of strides) {
    for (let time = 0; time < times; time++) {
      state = state.map((word, index) => (word + change[index]) | 0);
      yield state;
    }
  }
}

export function readRandom(): number[] {
  return randomCounter().toArray() as number[];
}

export function writeRandom(state: readonly number[]): void {
  randomCounter().assign(tensor(Int32Array.from(state), { device: "cpu" }));
}
