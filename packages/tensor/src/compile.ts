import { describe, NodegradError } from "@nodegrad/base/internal";
import { cpuDevice, defaultDevice } from "@nodegrad/device";
import { formatQuantization, input, numberInput } from "@nodegrad/graph/internal";
import { numberKey } from "./execution/eager.js";
import { isParameter } from "./parameter.js";
import type { Storage, View } from "./storage.js";
import { Tensor, viewOf, wrap } from "./tensor.js";
import { checkSynchronous, checkTraceable, type OpenRun, Recording, type Setting } from "./tracing/recording.js";
import { activeTrace, Trace, withTrace } from "./tracing/trace.js";
import { identityKey, mapTree, treeKey } from "./tracing/tree.js";
import { moveCount } from "./transfer.js";

/** A number is a Tensor inside a compiled function, so a parameter that is declared as a number takes nothing. */
interface DeclareItAsTensor {
  readonly aNumberIsATensorInsideCompile: never;
}

/** Where the function takes a Tensor, its compiled form also takes a number. */
export type Compiled<Args extends unknown[], Result> = (
  ...args: {
    [I in keyof Args]: Args[I] extends Tensor ? Tensor | number : Args[I] extends number ? DeclareItAsTensor : Args[I];
  }
) => Result;

/**
 * The same function as one graph. It is traced once for each combination of argument shapes and dtypes.
 *
 * Tensors that it captures, and numbers passed as arguments, are read at every call; inside, such a number is a
 * scalar Tensor. Any other JavaScript value is fixed when traced. To catch one that has gone stale, the function
 * is traced again on calls 2, 4, 8 and so on, and a difference is an error.
 *
 * @example
 * const step = compile((x: Tensor, rate: Tensor) => x.sub(x.mul(rate)));
 * step(tensor([1, 2]), 0.5).toArray(); // [0.5, 1]
 */
export function compile<Args extends unknown[], Result>(fn: (...args: Args) => Result): Compiled<Args, Result> {
  return compileAs("compile", fn);
}

/** `compile`, with another name in its errors. */
export function compileAs<Args extends unknown[], Result>(
  where: string,
  fn: (...args: Args) => Result,
): Compiled<Args, Result> {
  checkTraceable(where, fn);
  const compiled = new CompiledFunction(where, fn as (...args: unknown[]) => unknown);
  return (...args) => compiled.call(args) as Result;
}

/** `compile` for a caller who carries out the phases of each run, and may put them on other threads. */
export function compileInPhases<Args extends unknown[], Result>(
  where: string,
  fn: (...args: Args) => Result,
): (setting: Setting, ...args: Args) => OpenRun<Result> {
  const compiled = new CompiledFunction(where, fn as (...args: unknown[]) => unknown);
  return (setting, ...args) => {
    const { recording, leaves } = compiled.find(args, new Set());
    return recording.open(where, leaves, setting) as OpenRun<Result>;
  };
}

/** A trace for one signature, valid while its guards hold. */
interface Variant {
  readonly recording: Recording;
  /** The trace up to the end of the user's own code, if nothing after that can go stale. */
  readonly userPart: Recording | undefined;
  readonly guards: readonly (() => boolean)[];
  /** Whether the argument at a position has to be passed as itself, and not through its stand-in. */
  readonly needsIdentity: (position: number, leaves: Leaves) => boolean;
  calls: number;
}

/** The tensors and numbers among the arguments, in order. */
type Leaves = (View | number)[];

const MOST_SIGNATURES = 256;
const MOST_VARIANTS = 8;

class CompiledFunction {
  readonly #where: string;
  readonly #fn: (...args: unknown[]) => unknown;
  /** Least recently used first. */
  readonly #signatures = new Map<string, Variant[]>();

  constructor(where: string, fn: (...args: unknown[]) => unknown) {
    this.#where = where;
    this.#fn = fn;
  }

  call(args: unknown[]): unknown {
    const outer = activeTrace();
    if (outer === undefined) {
      const { recording, leaves } = this.find(args, new Set());
      return recording.run(this.#where, leaves);
    }
    const lift = (leaf: unknown): unknown =>
      typeof leaf === "number" ? wrap(outer.hold(numberInput(leaf, leaf), cpuDevice())) : leaf;
    return checkSynchronous(this.#where, this.#fn(...(mapTree(args, lift) as unknown[])));
  }

  /**
   * An argument is normally traced through a stand-in, so that any tensor of its type can take its place. That
   * fails where identity matters: for a parameter, and for a storage that the function overwrites, or
   * differentiates by while it reaches it under two names (`pinned`). Those are passed as themselves, and are
   * part of the signature.
   */
  find(args: unknown[], pinned: Set<Storage>): { recording: Recording; leaves: Leaves } {
    const standsIn = (leaf: Tensor): boolean => !isParameter(leaf) && !pinned.has(viewOf(leaf).storage);
    const leaves: Leaves = [];
    const signature = treeKey(args, (leaf) => this.#leafKey(leaf, standsIn, leaves));
    const variants = this.#variantsOf(signature);
    let variant = variants.find(({ guards }) => guards.every((holds) => holds()));
    if (variant === undefined) {
      variant = this.#trace(args, standsIn);
      if (variants.unshift(variant) > MOST_VARIANTS) variants.pop();
    }

    const { recording, needsIdentity } = variant;
    const pinnedBefore = pinned.size;
    leaves.forEach((leaf, position) => {
      if (typeof leaf !== "number" && needsIdentity(position, leaves)) pinned.add(leaf.storage);
    });
    if (pinned.size > pinnedBefore) return this.find(args, pinned);

    variant.calls++;
    const isPowerOfTwo = variant.calls > 1 && Number.isInteger(Math.log2(variant.calls));
    const difference = isPowerOfTwo ? this.#staleness(variant, args, standsIn) : undefined;
    if (difference !== undefined) {
      variants.splice(variants.indexOf(variant), 1);
      throw new NodegradError(
        "STALE_TRACE",
        this.#where,
        `the function depends on a JavaScript value that has changed since it was traced: ${difference}. Calls ` +
          "since then used the old value. Pass it as an argument, or keep it in a tensor and assign() to that.",
      );
    }
    return { recording, leaves };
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

  /** Tracing holds up the event loop, so this leaves out the backward pass and the update where it can. */
  #staleness(variant: Variant, args: unknown[], standsIn: (leaf: Tensor) => boolean): string | undefined {
    const { recording, userPart } = variant;
    if (userPart === undefined) return recording.differenceFrom(this.#trace(args, standsIn).recording);
    const trace = new Trace("compile");
    trace.onUserCodeEnd = (result) => {
      throw new Recording(this.#where, trace, result);
    };
    try {
      this.#record(trace, args, standsIn);
      return "it now records other ops";
    } catch (stop) {
      if (stop instanceof Recording) return userPart.differenceFrom(stop);
      throw stop;
    }
  }

  #record(trace: Trace, args: unknown[], standsIn: (leaf: Tensor) => boolean): { result: unknown; standIns: View[] } {
    const standIns: View[] = [];
    const standIn = (leaf: unknown): unknown => {
      if (typeof leaf !== "number" && !(leaf instanceof Tensor && standsIn(leaf))) return leaf;
      const source = { argument: standIns.length };
      if (typeof leaf === "number") standIns.push(trace.hold(numberInput(leaf, source), cpuDevice()));
      else standIns.push(trace.hold(input(viewOf(leaf), source), leaf.device).quantizedAs(leaf.quantization));
      return wrap(standIns[source.argument]);
    };
    const traced = mapTree(args, standIn) as unknown[];
    return { result: withTrace(trace, () => checkSynchronous(this.#where, this.#fn(...traced))), standIns };
  }

  #trace(args: unknown[], standsIn: (leaf: Tensor) => boolean, isRepeat = false): Variant {
    const trace = new Trace("compile");
    let userPart: Recording | undefined;
    trace.onUserCodeEnd = (result) => {
      userPart = new Recording(this.#where, trace, result);
    };
    const { result, standIns } = this.#record(trace, args, standsIn);

    // A tensor that the function made and assigned to is either a local, or state made on first use. A second
    // trace tells which: the state is then a captured tensor like any other.
    const madeAndAssigned = [...trace.written].some((storage) => !storage.isTraced && trace.made(storage));
    if (madeAndAssigned && !isRepeat) return this.#trace(args, standsIn, true);
    const [moves, device] = [moveCount(), defaultDevice()];
    return {
      recording: new Recording(this.#where, trace, result),
      userPart: trace.hasLateUserCode ? undefined : userPart,
      guards: [() => moveCount() === moves && defaultDevice() === device, ...trace.guards],
      needsIdentity: identityRule(trace, standIns),
      calls: 0,
    };
  }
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
