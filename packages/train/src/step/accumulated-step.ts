import { type GradientSums, gradientSumsFor } from "@nodegrad/optimizers/internal";
import { threadCount } from "@nodegrad/runtime";
import { type Device, type SelectedRows, type Tensor, tensor } from "@nodegrad/tensor";
import { deviceOf, type Executable, parametersOf, type Work } from "@nodegrad/tensor/internal";
import type { Ranks } from "../ranks.js";
import { joinTallies, meansOf, type Tally } from "../summary.js";
import {
  type Counter,
  compileCounter,
  compileDifferentiator,
  type Differentiator,
  type MicroResult,
} from "./micro-batch.js";
import { type Objective, WHERE } from "./objective.js";
import { addOverRanks, addTerms, type Outline, outlineOf, type Terms } from "./reduce.js";
import { devicesFor, Replica } from "./replica.js";
import { read } from "./report.js";
import { type MicroBatch, microBatchOf, samplesToSplit } from "./split.js";
import type { Batch, Outcome } from "./step.js";

export interface Splitting {
  readonly accumulation: number;
  /** How many, or where each runs. */
  readonly replicas: number | readonly Device[];
  readonly reduction: "mean" | "sum";
  readonly shared: readonly string[];
}

/** What this rank knows of the whole batch. */
interface Whole {
  /** Of this rank's first sample. */
  readonly offset: number;
  readonly samples: number;
  readonly counts: readonly number[];
}

/** A step over micro-batches: in rounds for accumulation, side by side on replicas, and summed over ranks. */
export class AccumulatedStep {
  readonly #objective: Objective;
  readonly #splitting: Splitting;
  readonly #ranks: Ranks;
  /** These only stand in the graph for each replica's own, so their memory is never touched. */
  readonly #sums: GradientSums;
  readonly #replicas: readonly Replica[];
  readonly #counter: Counter;
  readonly #differentiator: Differentiator;
  readonly #updater: Executable<[Terms], Tensor>;
  #placement: { readonly own: Device; readonly devices: readonly Device[] } | undefined;

  constructor(objective: Objective, splitting: Splitting, ranks: Ranks) {
    const { accumulation, replicas } = splitting;
    this.#objective = objective;
    this.#splitting = splitting;
    this.#ranks = ranks;
    this.#sums = gradientSumsFor(objective.optimizer);
    const length = typeof replicas === "number" ? replicas : replicas.length;
    this.#replicas = Array.from({ length }, () => new Replica(this.#sums, accumulation > 1));
    this.#counter = compileCounter(objective);
    this.#differentiator = compileDifferentiator(objective, this.#sums, accumulation > 1);
    this.#updater = objective.compile("training", "approved", (terms: Terms) => ({
      observed: undefined,
      finish: () => objective.update(new Map(Array.from(terms, ([path, list]) => [path, addTerms(list)]))),
    }));
  }

  *step(batch: Batch, decide: (outcome: Outcome) => void): Work<void> {
    const ranks = this.#ranks;
    try {
      const { parts, whole } = yield* this.#split(batch);
      const own: Terms = new Map();
      const reports = yield* ranks.agree(() => this.#differentiate(parts, whole, own));
      const tally = joinTallies(reports.map((report) => report.tally));
      const { loss, metrics } = meansOf(tally);
      const sideEffects = this.#replicas[0].sideEffects();
      const outlines = reports.map(({ outline }) => outline);
      const terms = ranks.size > 1 ? yield* addOverRanks(ranks, own, outlines, this.#sumFinder()) : own;
      yield* this.#updater.call([terms], (gradientSum) => {
        const wasFinite = Number.isFinite(loss + gradientSum.item());
        decide({ values: { loss, ...metrics }, tally, wasFinite });
        if (wasFinite) for (const { original, copy } of sideEffects) original.assign(copy);
        return wasFinite;
      });
    } finally {
      for (const replica of this.#replicas) replica.forget();
    }
  }

  #sumFinder(): (path: string) => Tensor {
    const parameters = parametersOf(WHERE, this.#objective.model);
    return (path) => this.#sums.bufferFor(path, parameters.get(path) as Tensor);
  }

  *#split(batch: Batch): Work<{ parts: MicroBatch[]; whole: Whole }> {
    const { accumulation, reduction, shared } = this.#splitting;
    const [ranks, count] = [this.#ranks, accumulation * this.#replicas.length];
    // biome-ignore lint/correctness/useYield: it has nothing to wait for, but its error must reach every rank.
    const sizes = yield* ranks.agree(function* () {
      return batch ? samplesToSplit(batch.data, shared) : 0;
    });
    const own = sizes[ranks.rank];
    const parts = Array.from(
      { length: Math.min(count, own) },
      (_, index) => microBatchOf(batch?.data, shared, own, index, count) as MicroBatch,
    );
    const offset = sizes.slice(0, ranks.rank).reduce((a, b) => a + b, 0);
    const counts = reduction === "mean" ? addLists(yield* ranks.agree(() => this.#count(parts, offset))) : [];
    return { parts, whole: { offset, samples: sizes.reduce((a, b) => a + b), counts } };
  }

  *#count(parts: readonly MicroBatch[], offset: number): Work<number[]> {
    const counts: Tensor[][] = [];
    for (const part of parts) counts.push(yield* this.#counter.call([part.data, placeOf(part, offset)]));
    return addLists(counts.map((each) => each.map((count) => count.item())));
  }

  /** Fills `terms` with this rank's gradients. */
  *#differentiate(parts: readonly MicroBatch[], whole: Whole, terms: Terms): Work<{ tally: Tally; outline: Outline }> {
    const replicas = this.#replicas;
    const own = deviceOf(WHERE, this.#objective.model) as Device;
    const results: MicroResult[] = [];
    for (let first = 0; first < parts.length; first += replicas.length) {
      results.push(...(yield* this.#runRound(parts.slice(first, first + replicas.length), whole, own)));
    }
    const addTerm = (path: string, term: Tensor | SelectedRows): void => {
      terms.set(path, [...(terms.get(path) ?? []), term.device === own ? term : term.copyTo(own)]);
    };
    for (const [path, sum] of this.#sums.buffers()) {
      for (const copy of replicas.map((replica) => replica.copyOf(sum))) if (copy) addTerm(path, copy);
    }
    for (const { sparse } of results) for (const [path, rows] of sparse) addTerm(path, rows);
    const tallies = results.map(({ report }, index) => {
      const { values, tally } = read(report, parts[index].samples);
      // Losses that are added, and not averaged, each count for the whole batch.
      if (this.#splitting.reduction === "sum")
        tally.sums[tally.sums.findIndex(([name]) => name === "loss")] = [
          "loss",
          values.loss * whole.samples,
          tally.samples,
        ];
      return tally;
    });
    return { tally: joinTallies(tallies), outline: this.#ranks.size > 1 ? outlineOf(terms) : [] };
  }

  /**
   * A mean over the batch is the sum of weight × each part's mean. A counted mean is made to divide by weight × the
   * whole batch's count, so that the same holds for it, and for any sum of the two kinds.
   */
  #runRound(round: readonly MicroBatch[], { offset, samples, counts }: Whole, own: Device): Work<MicroResult[]> {
    const devices = this.#devices(own);
    const oneThread = devices.filter(({ kind }) => kind === "cpu").length >= Math.max(threadCount(), 2);
    return this.#differentiator.callAll(
      round.map((part, index) => {
        const [device, first] = [devices[index], offset + part.first];
        const weight = this.#splitting.reduction === "mean" ? part.samples / samples : 1;
        const dtype = device.kind === "cpu" ? "float64" : "float32";
        const factors = tensor([weight, ...counts.map((count) => count * weight)], { dtype, device: "cpu" });
        return {
          args: [part.data, placeOf(part, offset), factors],
          placement: () => this.#replicas[index].placement(device, oneThread),
          note: first > 0 ? ` Positions count from sample ${first}, where this micro-batch starts.` : undefined,
        };
      }),
    );
  }

  #devices(own: Device): readonly Device[] {
    const { replicas } = this.#splitting;
    if (typeof replicas !== "number") return replicas;
    if (this.#placement?.own !== own) this.#placement = { own, devices: devicesFor(replicas, own) };
    return this.#placement.devices;
  }
}

function placeOf({ first, samples }: MicroBatch, offset: number): Tensor {
  return tensor(Int32Array.of(offset + first, samples), { device: "cpu" });
}

/** A rank with no data has an empty list. */
function addLists(lists: readonly (readonly number[])[]): number[] {
  const totals: number[] = [];
  for (const list of lists) for (const [index, value] of list.entries()) totals[index] = (totals[index] ?? 0) + value;
  return totals;
}
