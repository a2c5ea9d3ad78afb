import { describe, NodegradError } from "@nodegrad/base/internal";
import { cpuDevice, defaultDevice } from "@nodegrad/device";
import { formatQuantization, input, numberInput } from "@nodegrad/graph/internal";
import { numberKey } from "../execution/eager.js";
import { isParameter } from "../parameter.js";
import { Storage, View } from "../storage.js";
import { Tensor, viewOf, wrap } from "../tensor.js";
import { moveCount } from "../transfer.js";
import { Recording, type RecordingOptions } from "./recording.js";
import { Trace, withTrace } from "./trace.js";
import { identityKey, mapTree, treeKey } from "./tree.js";

/**
 * A traced function's two halves. The first has run the user's code, which gave `observed`. The second, such as a
 * backward pass and an update, is our own, so a trace that looks for stale values can leave it out.
 */
export interface Staged<Result> {
  readonly observed: unknown;
  readonly finish?: () => Result;
}

/** The tensors and numbers among the arguments, in order. */
type Leaves = (View | number)[];

/** Stands for an argument of a trace, and holds none of its data. */
class StandIn {
  readonly like: View | number;

  constructor(leaf: Tensor | number) {
    this.like =
      typeof leaf === "number" ? leaf : new View(new Storage(viewOf(leaf), leaf.device)).quantizedAs(leaf.quantization);
  }
}

/** A trace for one signature, valid while its guards hold. */
interface Variant {
  /** With a `StandIn` for each leaf. */
  readonly args: unknown[];
  readonly recording: Recording;
  /** The first half, if nothing in the second can go stale. */
  readonly observed: Recording | undefined;
  readonly guards: readonly (() => boolean)[];
  /** Whether the argument at a position has to be passed as itself, and not through its stand-in. */
  readonly needsIdentity: (position: number, leaves: Leaves) => boolean;
  readonly refusal: Error | undefined;
  calls: number;
  /** The call, and the count of refreshes, at which it was last known to be right. */
  checkedAt: number;
  refreshes: number;
}

const MOST_SIGNATURES = 256;
const MOST_VARIANTS = 8;
/** A function is traced again on calls 2, 4, 8 and so on, and then at this interval. */
const MOST_UNCHECKED_CALLS = 128;

/** The traces of one function. */
export class TraceCache {
  readonly #where: string;
  readonly #fn: (...args: unknown[]) => Staged<unknown>;
  readonly #options: RecordingOptions;
  /** Least recently used first. */
  readonly #signatures = new Map<string, Variant[]>();
  #latest: { readonly variant: Variant; readonly among: Variant[] } | undefined;
  #refreshes = 0;

  constructor(where: string, fn: (...args: unknown[]) => Staged<unknown>, options: RecordingOptions) {
    this.#where = where;
    this.#fn = fn;
    this.#options = options;
  }

  /**
   * An argument is normally traced through a stand-in, so that any tensor of its type can take its place. That
   * fails where identity matters: for a parameter, and for a storage that the function overwrites, or
   * differentiates by while it reaches it under two names (`pinned`). Those are passed as themselves, and are
   * part of the signature.
   */
  find(args: unknown[], pinned: Set<Storage> = new Set()): { recording: Recording; leaves: Leaves } {
    const standsIn = (leaf: Tensor): boolean => !isParameter(leaf) && !pinned.has(viewOf(leaf).storage);
    const leaves: Leaves = [];
    const variants = this.#variantsOf(treeKey(args, (leaf) => this.#leafKey(leaf, standsIn, leaves)));
    let variant = this.#validAmong(variants);
    if (variant === undefined) {
      const isLeaf = (leaf: unknown): leaf is Tensor | number =>
        typeof leaf === "number" || (leaf instanceof Tensor && standsIn(leaf));
      variant = this.#trace(mapTree(args, (leaf) => (isLeaf(leaf) ? new StandIn(leaf) : leaf)) as unknown[]);
      if (variants.unshift(variant) > MOST_VARIANTS) variants.pop();
    }

    const { recording, needsIdentity } = variant;
    const pinnedBefore = pinned.size;
    leaves.forEach((leaf, position) => {
      if (typeof leaf !== "number" && needsIdentity(position, leaves)) pinned.add(leaf.storage);
    });
    if (pinned.size > pinnedBefore) return this.find(args, pinned);
    if (variant.refusal) {
      variants.splice(variants.indexOf(variant), 1);
      throw variant.refusal;
    }

    this.#latest = { variant, among: variants };
    const calls = ++variant.calls;
    if (calls % MOST_UNCHECKED_CALLS === 0 || Number.isInteger(Math.log2(calls))) this.verify();
    return { recording, leaves };
  }

  refresh(): void {
    this.#refreshes++;
  }

  verify(): void {
    if (this.#latest === undefined) return;
    const { variant, among } = this.#latest;
    if (variant.checkedAt === variant.calls || variant.refreshes !== this.#refreshes || !holds(variant)) return;
    const difference = this.#staleness(variant);
    variant.checkedAt = variant.calls;
    if (difference === undefined) return;
    among.splice(among.indexOf(variant), 1);
    throw new NodegradError(
      "STALE_TRACE",
      this.#where,
      `the function depends on a JavaScript value that has changed since it was traced: ${difference}. Calls ` +
        "since then used the old value. Pass it as an argument, or keep it in a tensor and assign() to that.",
    );
  }

  /** One that a refresh has outdated is dropped without an error, since no call has used it since. */
  #validAmong(variants: Variant[]): Variant | undefined {
    const variant = variants.find(holds);
    if (variant === undefined || variant.refreshes === this.#refreshes) return variant;
    if (this.#staleness(variant) === undefined) {
      [variant.refreshes, variant.checkedAt] = [this.#refreshes, variant.calls + 1];
      return variant;
    }
    variants.splice(variants.indexOf(variant), 1);
    return this.#validAmong(variants);
  }

  #leafKey(leaf: unknown, standsIn: (leaf: Tensor) => boolean, leaves: Leaves): string {
    if (typeof leaf === "number") {
      leaves.push(leaf);
      return numberKey(leaf);
    }
    if (ArrayBuffer.isView(leaf)) {
      throw new NodegradError("INVALID_ARGUMENT", this.#where, `got ${describe(leaf)}. Wrap it with tensor().`);
    }
    if (!(leaf instanceof Tensor)) return identityKey(leaf);
    const view = viewOf(leaf);
    if (!standsIn(leaf)) return `@${view.identity}`;
    leaves.push(view);
    return `${view.dtype}[${view.shape}]${view.storage.cell ? view.device : ""}${formatQuantization(view.quantization)}`;
  }

  #variantsOf(signature: string): Variant[] {
    const variants = this.#signatures.get(signature) ?? [];
    this.#signatures.delete(signature);
    this.#signatures.set(signature, variants);
    if (this.#signatures.size > MOST_SIGNATURES)
      this.#signatures.delete(this.#signatures.keys().next().value as string);
    return variants;
  }

  /** Tracing holds up the event loop, so this leaves out the second half where it can. */
  #staleness({ args, recording, observed }: Variant): string | undefined {
    if (observed === undefined) return recording.differenceFrom(this.#trace(args).recording);
    const { trace, staged } = this.#begin(args);
    return observed.differenceFrom(new Recording(this.#where, trace, staged.observed));
  }

  #begin(args: unknown[]): { trace: Trace; staged: Staged<unknown>; standIns: View[] } {
    const [trace, standIns] = [new Trace("compile"), [] as View[]];
    const hold = (leaf: unknown): unknown => {
      if (!(leaf instanceof StandIn)) return leaf;
      const [{ like }, source] = [leaf, { argument: standIns.length }];
      if (typeof like === "number") standIns.push(trace.hold(numberInput(like, source), cpuDevice()));
      else standIns.push(trace.hold(input(like, source), like.device).quantizedAs(like.quantization));
      return wrap(standIns[source.argument]);
    };
    const traced = mapTree(args, hold) as unknown[];
    return { trace, standIns, staged: withTrace(trace, () => this.#fn(...traced)) };
  }

  #trace(args: unknown[], isRepeat = false): Variant {
    const { trace, staged, standIns } = this.#begin(args);
    const observed = staged.finish && new Recording(this.#where, trace, staged.observed);
    trace.ranUserCode = false;
    const result = staged.finish ? withTrace(trace, staged.finish) : staged.observed;

    // A tensor that the function made and assigned to is either a local, or state made on first use. A second
    // trace tells which: the state is then a captured tensor like any other.
    const madeAndAssigned = [...trace.written].some((storage) => !storage.isTraced && trace.made(storage));
    if (madeAndAssigned && !isRepeat) return this.#trace(args, true);
    const [moves, device] = [moveCount(), defaultDevice()];
    return {
      args,
      recording: new Recording(this.#where, trace, result, this.#options),
      observed: trace.ranUserCode ? undefined : observed,
      guards: [() => moveCount() === moves && defaultDevice() === device, ...trace.guards],
      needsIdentity: identityRule(trace, standIns),
      refusal: trace.refusal,
      calls: 0,
      checkedAt: 1,
      refreshes: this.#refreshes,
    };
  }
}

function holds({ guards }: Variant): boolean {
  return guards.every((guard) => guard());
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
