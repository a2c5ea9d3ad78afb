import { formatType } from "@nodegrad/graph/internal";
import { Module } from "@nodegrad/layers";
import { buffersBeside, overwriteState, stateOf } from "@nodegrad/layers/internal";
import { NodegradError, type Tensor } from "@nodegrad/tensor";
import {
  activeTrace,
  type Executable,
  parametersOf,
  randomCounter,
  type Work,
  workLater,
  workNow,
} from "@nodegrad/tensor/internal";
import { ScriptOptions } from "./checkpoint/script-options.js";
import type { Ranks } from "./ranks.js";
import { AccumulatedStep, type Splitting } from "./step/accumulated-step.js";
import type { NonFinitePolicy } from "./step/non-finite.js";
import { type Objective, WHERE } from "./step/objective.js";
import { type Report, read, reportOn } from "./step/report.js";
import { samplesIn } from "./step/split.js";
import type { Batch, Outcome, Step } from "./step/step.js";
import { wholeStep } from "./step/whole-step.js";
import type { Tally } from "./summary.js";

/** A model with its optimizer and loss. It trains on or measures one batch at a time. */
export class Learner {
  readonly objective: Objective;
  readonly ranks: Ranks;
  readonly policy: NonFinitePolicy;
  readonly shared: readonly string[];
  readonly scriptOptions: ScriptOptions;
  readonly #update: Step;
  readonly #measure: Executable<[batch: unknown], Report>;
  /** The work that is under way with the event loop running. */
  #busy: Promise<unknown> | undefined;

  constructor(objective: Objective, splitting: Splitting, ranks: Ranks, policy: NonFinitePolicy) {
    const { accumulation, replicas, shared } = splitting;
    this.objective = objective;
    this.ranks = ranks;
    this.policy = policy;
    this.shared = shared;
    this.scriptOptions = new ScriptOptions(objective.optimizer);
    if (accumulation === 1 && replicas === 1 && ranks.size === 1) {
      this.#update = wholeStep(objective, shared);
    } else {
      const accumulated = new AccumulatedStep(objective, splitting, ranks);
      this.#update = (batch, decide) => accumulated.step(batch, decide);
    }
    this.#measure = objective.compile("evaluation", undefined, (batch: unknown) => ({
      observed: reportOn(objective.measure(batch)),
    }));
    if (ranks.size > 1) workNow(ranks.copyFirst([...this.weights().values(), randomCounter()]));
  }

  step(data: unknown): Outcome {
    this.checkIdle("step");
    return this.objective.random.use(() => workNow(this.#step({ data })));
  }

  /** `onOutcome` is called in the turn in which the weights begin to change. */
  stepAsync(batch: Batch, onOutcome: (outcome: Outcome) => void): Promise<Outcome> {
    return this.#inTurn(() => workLater(this.#step(batch, onOutcome)));
  }

  async measure(data: unknown): Promise<Tally> {
    return read(await this.#inTurn(() => this.#measure.runAsync(data)), samplesIn(data, this.shared) ?? 1).tally;
  }

  /** The JavaScript values that the loss reads may change here. */
  refresh(): void {
    for (const executable of this.objective.executables) executable.refresh();
  }

  /** Throws if they have changed elsewhere, and so were missed. */
  verify(): void {
    for (const executable of this.objective.executables) executable.verify();
  }

  /** The live tensors that a checkpoint holds. */
  weights(): ReadonlyMap<string, Tensor> {
    const { model } = this.objective;
    if (model instanceof Module) return stateOf(model);
    const parameters = parametersOf(WHERE, model);
    const listed = new Set(parameters.values());
    return new Map([...[...buffersBeside(parameters)].filter(([, buffer]) => !listed.has(buffer)), ...parameters]);
  }

  /** It overwrites the tensors of an `earlier` copy, since a new one would need as much memory again. */
  copyWeights(earlier?: ReadonlyMap<string, Tensor>): Map<string, Tensor> {
    const copyOf = (weight: Tensor, old: Tensor | undefined): Tensor =>
      old && formatType(old) === formatType(weight) ? old.assign(weight) : weight.copyTo("cpu");
    return new Map(Array.from(this.weights(), ([path, weight]) => [path, copyOf(weight, earlier?.get(path))]));
  }

  /** Buffers that were found beside a map of parameters are optional. */
  overwriteWeights(where: string, saved: ReadonlyMap<string, Tensor>): void {
    const { model } = this.objective;
    if (model instanceof Module) {
      overwriteState(where, model, saved);
      return;
    }
    const required = parametersOf(WHERE, model);
    const own = [...this.weights()].filter(([path]) => required.has(path) || saved.has(path));
    overwriteState(where, new Map(own), saved);
  }

  checkIdle(where: string): void {
    if (activeTrace())
      throw new NodegradError(
        "TRACED_VALUE",
        where,
        "a Trainer compiles its own step, so it cannot be used under grad or compile.",
      );
    if (this.#busy)
      throw new NodegradError(
        "BUSY",
        where,
        "this Trainer is in the middle of a step or an evaluation. Await that first.",
      );
  }

  *#step(batch: Batch, onOutcome?: (outcome: Outcome) => void): Work<Outcome> {
    let result: Outcome | undefined;
    this.scriptOptions.begin();
    this.policy.grow();
    yield* this.#update(batch, (outcome) => {
      this.policy.judge(outcome);
      onOutcome?.(outcome);
      result = outcome;
    });
    // Running statistics follow each rank's own samples. All go on from rank 0's, as a checkpoint would.
    if (this.ranks.size > 1) yield* this.ranks.copyFirst([...this.#buffers(), randomCounter()]);
    return result as Outcome;
  }

  #buffers(): Tensor[] {
    const parameters = new Set(parametersOf(WHERE, this.objective.model).values());
    return [...this.weights().values()].filter((weight) => !parameters.has(weight));
  }

  async #inTurn<T>(work: () => Promise<T>): Promise<T> {
    while (this.#busy) await this.#busy.catch(() => {});
    const running = work();
    this.#busy = running;
    try {
      return await running;
    } finally {
      this.#busy = undefined;
    }
  }
}
