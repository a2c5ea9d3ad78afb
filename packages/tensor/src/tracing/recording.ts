import { invalidArgument, NodegradError } from "@nodegrad/base/internal";
import type { Device } from "@nodegrad/device";
import type { Computation, WritePolicy } from "@nodegrad/graph/compiler";
import {
  fingerprint,
  type Quantization,
  type Sizes,
  SymbolicDim,
  sourceOf,
  specialize,
  type Value,
} from "@nodegrad/graph/internal";
import { currentContext } from "../execution/context.js";
import { feedOf } from "../execution/eager.js";
import { runProgram } from "../execution/execute.js";
import type { Execution, Feed } from "../execution/program.js";
import type { Scratch } from "../execution/scratch.js";
import { withLiveCounter } from "../random-stream.js";
import { type Storage, View } from "../storage.js";
import { Tensor, viewOf, wrap } from "../tensor.js";
import { onHost } from "../transfer.js";
import { activeTrace, isArgument, type Source, Trace, withTrace } from "./trace.js";
import { identityKey, mapTree, treeKey } from "./tree.js";

/** Stands in a recorded result for the graph's next output. */
const OUTPUT = Symbol("output");

export interface RecordingOptions {
  readonly productsIn?: Computation["productsIn"];
  /** When the function's assignments are made. With "never", they are left out of the graph. */
  readonly writes?: WritePolicy | "never";
  /** The function reads no JavaScript value that could go stale, so it is never traced again to find one. */
  readonly isSettled?: boolean;
  /** Asked last: all that its plan may assume about the symbolic axes. */
  readonly sizing?: () => string;
  /** The arguments that have symbolic axes. A graph may use the size of one without its elements. */
  readonly sized?: readonly Value[];
}

/** Where one run of a recording takes place, if not as it was traced. */
export interface Placement {
  /** `viewFor` must see to it that nothing comes from another GPU. */
  readonly device: Device;
  /** Other runs have the other cores. */
  readonly oneThread: boolean;
  /** The tensor that takes the place of one that the graph reads, or also assigns to. */
  viewFor(view: View, isAssigned: boolean): View;
}

/** A finished trace: the graph, what feeds it, and how to put its outputs together. */
export class Recording {
  readonly #key: string;
  readonly #computation: Computation;
  readonly #sources: readonly Source[];
  /** For each source: whether it is a tensor that the function made itself, and so is new in every trace. */
  readonly #temporary: readonly boolean[];
  readonly #result: unknown;
  readonly #targets: ReadonlySet<Storage>;
  readonly #device: Device;
  readonly #outputDevices: Device[] = [];
  readonly #quantizations: (Quantization | undefined)[] = [];

  constructor(
    where: string,
    trace: Trace,
    result: unknown,
    { productsIn, writes: policy, sizing, sized = [] }: RecordingOptions = {},
  ) {
    const results: Value[] = [];
    this.#result = mapTree(result, (leaf) => {
      if (!(leaf instanceof Tensor)) return leaf instanceof SymbolicDim ? specialize(leaf) : leaf;
      results.push(trace.read(where, viewOf(leaf)));
      this.#outputDevices.push(leaf.device);
      this.#quantizations.push(leaf.quantization);
      return OUTPUT;
    });
    const isLocal = (storage: Storage): boolean => trace.purpose !== "once" && trace.made(storage);
    const targets = [...trace.written].filter(
      (storage) => policy !== "never" && !storage.isTraced && !isLocal(storage),
    );
    const roots = trace.finish(results, targets);
    const read = fingerprint(roots);
    const forSizes = withOtherAxes(sized, read.inputs);
    const { key, inputs } = forSizes.length > 0 ? fingerprint([...roots, ...forSizes]) : read;
    const pairs = roots.slice(results.length);
    const writes = targets.map((_, index) => ({ target: pairs[2 * index], value: pairs[2 * index + 1] }));

    this.#targets = new Set(targets);
    this.#device = trace.device;
    this.#sources = inputs.map((value) => sourceOf(value) as Source);
    this.#key = `${results.length} outputs, writes ${policy}, products in ${productsIn}, sizes ${sizing?.()}\n${key}`;
    this.#computation = {
      inputs,
      outputs: roots.slice(0, results.length),
      writes,
      writePolicy: policy === "never" ? undefined : policy,
      productsIn,
    };
    this.#temporary = this.#sources.map((source) => source instanceof View && trace.made(source.storage));
  }

  get computation(): Computation {
    return this.#computation;
  }

  get device(): Device {
    return this.#device;
  }

  run(where: string, args: readonly (View | number)[], sizes?: Sizes): unknown {
    const inputs = this.#feeds(where, args);
    const program = currentContext().programFor(this.#key, this.#device, {}, () => this.#computation);
    return this.resultOf(runProgram(program, where, { inputs, devices: this.#outputDevices, sizes }));
  }

  /** A run for `execute`. */
  open(
    where: string,
    args: readonly (View | number)[],
    sizes: Sizes | undefined,
    scratch: Scratch,
    placement?: Placement,
  ): Execution {
    const { device = this.#device, oneThread, viewFor } = placement ?? {};
    const context = currentContext();
    const inputs = this.#feeds(where, args, viewFor);
    const program = context.programFor(this.#key, device, { oneThread }, () => this.#computation);
    const devices = this.#outputDevices.map((own) => (own.kind === "cpu" ? own : device));
    const execution = program.open(where, { inputs, devices, sizes }, scratch);
    const endLease = context.cache.lease(program);
    const close = (): void => {
      execution.close();
      endLease();
    };
    const { compute, failure, outputs, commit } = execution;
    return { compute, failure, outputs, commit, close };
  }

  #feeds(where: string, args: readonly (View | number)[], viewFor?: Placement["viewFor"]): Feed[] {
    const { inputs } = this.#computation;
    return this.#sources.map((source, index) => {
      const given = isArgument(source) ? args[source.argument] : source;
      if (typeof given === "number") return feedOf(where, given, inputs[index].dtype);
      const live = withLiveCounter(given);
      return feedOf(where, viewFor ? viewFor(live, this.#targets.has(given.storage)) : live, inputs[index].dtype);
    });
  }

  resultOf(outputs: readonly View[]): unknown {
    let next = 0;
    return mapTree(this.#result, (leaf) =>
      leaf === OUTPUT ? wrap(outputs[next].quantizedAs(this.#quantizations[next++])) : leaf,
    );
  }

  /** How a later trace of the same function differs from this one, if it does. */
  differenceFrom(later: Recording): string | undefined {
    if (later.#key !== this.#key) {
      const [before, after] = [this.#key.split("\n"), later.#key.split("\n")];
      const line = before.findIndex((text, index) => text !== after[index]);
      const [was, is] = [before[line], after[line]].map((text) => /^scalar\(\)\{value:([^,]*)/.exec(text ?? "")?.[1]);
      return was !== undefined && is !== undefined ? `the number ${was} has become ${is}` : "it now records other ops";
    }
    if (treeKey(later.#result, identityKey) !== treeKey(this.#result, identityKey)) {
      return "it returns other JavaScript values";
    }
    const changed = this.#sources.findIndex((source, index) => {
      const other = later.#sources[index];
      if (isArgument(source) && isArgument(other)) return source.argument !== other.argument;
      if (!(source instanceof View && other instanceof View)) return !Object.is(source, other);
      const remade = this.#temporary[index] && later.#temporary[index];
      return remade ? Buffer.compare(bytesOf(source), bytesOf(other)) !== 0 : source.identity !== other.identity;
    });
    if (changed < 0) return undefined;
    const [was, is] = [this.#sources[changed], later.#sources[changed]];
    if (typeof was === "number" && typeof is === "number") return `the number ${was} has become ${is}`;
    return "it uses another tensor, or makes one from other data";
  }
}

/** Those of `sized` that have a symbolic size which none of `inputs` has. */
function withOtherAxes(sized: readonly Value[], inputs: readonly Value[]): Value[] {
  const known = new Set(sized.length > 0 ? inputs.flatMap(({ shape }) => shape.map(String)) : []);
  return sized.filter(({ shape }) => shape.some((dim) => typeof dim !== "number" && !known.has(dim.key)));
}

function bytesOf(view: View): Uint8Array {
  return onHost("compile", view).memory("compile").bytes;
}

export function checkTraceable(where: string, fn: unknown, name = "what is traced"): void {
  if (typeof fn !== "function") throw invalidArgument(where, name, "a function", fn);
  if (fn.constructor.name === "AsyncFunction") throw asyncError(where);
}

/** A trace ends when its function returns, so ops after an `await` would be missed. */
export function checkSynchronous<T>(where: string, result: T): T {
  if (typeof (result as { then?: unknown } | undefined)?.then !== "function") return result;
  // What it goes on to do fails for the same cause, and should not end the process as an unhandled rejection.
  Promise.resolve(result).catch(() => {});
  throw asyncError(where);
}

function asyncError(where: string): NodegradError {
  const problem = "the function is async or returns a promise. Await outside it, and pass the tensors in.";
  return new NodegradError("ASYNC_TRACE", where, problem);
}

/** Records `body` in the current trace, or if there is none, runs it as one graph now. */
export function asOneGraph<T>(where: string, body: (trace: Trace) => T): T {
  const outer = activeTrace();
  if (outer) return body(outer);
  const trace = new Trace("once");
  const result = withTrace(trace, () => body(trace));
  return new Recording(where, trace, result).run(where, []) as T;
}
