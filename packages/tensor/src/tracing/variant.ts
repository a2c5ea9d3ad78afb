import { cpuDevice, defaultDevice } from "@nodegrad/device";
import { type Dim, input, isConcrete, numberInput, SizeGuards, type Value } from "@nodegrad/graph/internal";
import { Storage, View } from "../storage.js";
import { type Tensor, viewOf, wrap } from "../tensor.js";
import { moveCount } from "../transfer.js";
import { Recording, type RecordingOptions } from "./recording.js";
import { dimsOf, type SizePattern } from "./size-history.js";
import { Trace, withTrace } from "./trace.js";
import { mapTree } from "./tree.js";

/**
 * A traced function's two halves. The first has run the user's code, which gave `observed`. The second, such as a
 * backward pass and an update, is our own, so a trace that looks for stale values can leave it out.
 */
export interface Staged<Result> {
  readonly observed: unknown;
  readonly finish?: () => Result;
}

/** The tensors and numbers among the arguments, in order. */
export type Leaves = (View | number)[];

/** Stands for an argument of a trace, and holds none of its data. */
export class StandIn {
  readonly like: View | number;

  constructor(leaf: Tensor | number) {
    this.like =
      typeof leaf === "number" ? leaf : new View(new Storage(viewOf(leaf), leaf.device)).quantizedAs(leaf.quantization);
  }
}

/** A function, with all that tracing it takes. */
export interface Traceable {
  readonly where: string;
  readonly fn: (...args: unknown[]) => Staged<unknown>;
  readonly options: RecordingOptions;
}

/** One call of it. */
export interface Example {
  /** With a `StandIn` for each leaf. */
  readonly args: unknown[];
  /** Of all the stand-ins' axes, in order. */
  readonly sizes: readonly number[];
  readonly pattern: SizePattern;
}

/** A trace, and the conditions under which it holds. */
export class Variant {
  readonly recording: Recording;
  readonly sizeGuards: SizeGuards;
  readonly refusal: Error | undefined;
  /** Whether the argument at a position has to be passed as itself, and not through its stand-in. */
  readonly needsIdentity: (position: number, leaves: Leaves) => boolean;
  calls = 0;
  /** The call, and the count of refreshes, at which it was last known to be right. */
  checkedAt = 1;
  refreshes = 0;
  readonly #traceable: Traceable;
  readonly #example: Example;
  readonly #guards: readonly (() => boolean)[];
  /** The first half, if nothing in the second can go stale. */
  readonly #observed: Recording | undefined;

  /** `sizeGuards` hears what the function needs of the sizes, also if tracing it throws. */
  constructor(traceable: Traceable, example: Example, sizeGuards: SizeGuards) {
    const { where, options } = traceable;
    let traced = traceWhole(traceable, example, sizeGuards);
    // A tensor that the function made and assigned to is either a local, or state made on first use. A second
    // trace tells which: the state is then a captured tensor like any other.
    const first = traced.trace;
    if ([...first.written].some((storage) => !storage.isTraced && first.made(storage)))
      traced = traceWhole(traceable, example, sizeGuards);
    const [{ trace, result, observed, standIns, sized }, moves, device] = [traced, moveCount(), defaultDevice()];
    const sizing = (): string =>
      example.pattern.axes.length > 0 ? `${example.pattern.key} if ${sizeGuards.seal()}` : "";
    this.recording = new Recording(where, trace, result, { ...options, sizing, sized });
    this.sizeGuards = sizeGuards;
    this.refusal = trace.refusal;
    this.needsIdentity = identityRule(trace, standIns);
    this.#traceable = traceable;
    this.#example = example;
    this.#guards = [() => moveCount() === moves && defaultDevice() === device, ...trace.guards];
    this.#observed = trace.ranUserCode ? undefined : observed;
  }

  holds(): boolean {
    return this.#guards.every((guard) => guard());
  }

  /** How a new trace differs, if it does. Tracing holds up the event loop, so it leaves out the second half where it can. */
  staleness(): string | undefined {
    const [traceable, example] = [this.#traceable, this.#example];
    if (this.#observed === undefined)
      return this.recording.differenceFrom(new Variant(traceable, example, new SizeGuards()).recording);
    const { trace, staged } = traceFirstHalf(traceable, example, new SizeGuards());
    return this.#observed.differenceFrom(new Recording(traceable.where, trace, staged.observed));
  }
}

function traceFirstHalf(
  { fn }: Traceable,
  { args, sizes, pattern }: Example,
  guards: SizeGuards,
): { trace: Trace; staged: Staged<unknown>; standIns: View[]; sized: Value[] } {
  const [trace, standIns, sized] = [new Trace("compile"), [] as View[], [] as Value[]];
  const dims: Dim[] = dimsOf(pattern, sizes, guards);
  const hold = (leaf: unknown): unknown => {
    if (!(leaf instanceof StandIn)) return leaf;
    const [{ like }, source] = [leaf, { argument: standIns.length }];
    if (typeof like === "number") {
      standIns.push(trace.hold(numberInput(like, source), cpuDevice()));
    } else {
      const value = input({ shape: dims.splice(0, like.shape.length), dtype: like.dtype }, source);
      if (!isConcrete(value.shape)) sized.push(value);
      standIns.push(trace.hold(value, like.device).quantizedAs(like.quantization));
    }
    return wrap(standIns[source.argument]);
  };
  const traced = mapTree(args, hold) as unknown[];
  return { trace, standIns, sized, staged: withTrace(trace, () => fn(...traced)) };
}

function traceWhole(
  traceable: Traceable,
  example: Example,
  guards: SizeGuards,
): { trace: Trace; standIns: View[]; sized: Value[]; observed: Recording | undefined; result: unknown } {
  const { trace, staged, standIns, sized } = traceFirstHalf(traceable, example, guards);
  const observed = staged.finish && new Recording(traceable.where, trace, staged.observed);
  trace.ranUserCode = false;
  const result = staged.finish ? withTrace(trace, staged.finish) : staged.observed;
  return { trace, standIns, sized, observed, result };
}

function identityRule({ written, watched, captured }: Trace, standIns: readonly View[]): Variant["needsIdentity"] {
  const special = new Set([...written, ...watched].filter(({ isTraced }) => !isTraced));
  const roles = standIns.map(({ storage }) => ({ isWritten: written.has(storage), isWatched: watched.has(storage) }));
  return (position, leaves) => {
    const { storage } = leaves[position] as View;
    if (roles[position].isWritten || special.has(storage)) return true;
    const isTwin = (other: View | number, index: number): boolean =>
      index !== position && (other as View).storage === storage;
    return roles[position].isWatched && (captured.has(storage) || leaves.some(isTwin));
  };
}
