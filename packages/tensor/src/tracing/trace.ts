import { NodegradError } from "@nodegrad/base/internal";
import { cpuDevice, type Device } from "@nodegrad/device";
import {
  addDims,
  input,
  numberInput,
  type Operand,
  ops,
  rewrite,
  sourceOf,
  subtractDims,
  unpack,
  type Value,
  variable,
} from "@nodegrad/graph/internal";
import { BLANK } from "../packed.js";
import { escapedError, Storage, setMaker, View } from "../storage.js";

/** What feeds an input of a traced graph: a captured tensor, a number, or the caller's n-th argument. */
export type Source = View | number | { readonly argument: number };

/** "once" is for a graph that runs now and is traced again next time; the others outlive their trace. */
export type Purpose = "once" | "compile" | "export";

/** Of a module's method. */
export interface Call {
  readonly module: object;
  readonly args: readonly unknown[];
}

export function isArgument(source: unknown): source is { readonly argument: number } {
  return typeof source === "object" && source !== null && "argument" in source;
}

let nextTraceId = 1;

/** Records ops instead of running them. No tensor changes while it does. */
export class Trace {
  readonly id: number = nextTraceId++;
  readonly purpose: Purpose;
  /** Conditions under which the recording stays valid. */
  readonly guards: (() => boolean)[] = [];
  /** In order of their first assignment. */
  readonly written = new Set<Storage>();
  /** Where the graph will run: on the GPU, if any of its tensors is on one. */
  device: Device = cpuDevice();
  /** Those that a gradient is taken with respect to, as parameters. */
  readonly watched = new Set<Storage>();
  /** The tensors from outside that the graph reads. */
  readonly captured = new Set<Storage>();
  /** The modules that the function has touched, and the calls of their methods that are under way. */
  readonly modules = new Set<object>();
  readonly running: Call[] = [];
  /** For each captured tensor, the calls that were under way when it was read. */
  readonly readers = new Map<Storage, Set<Call>>();
  /** Whether a user's function ran inside our own code, as a gradient rule or a schedule does. */
  ranUserCode = false;
  /** See `refuse`. */
  refusal: Error | undefined;
  readonly #current = new Map<Storage, Value>();
  readonly #inputs = new Map<string, Value>();
  readonly #guarded = new Map<object, Set<unknown>>();

  constructor(purpose: Purpose) {
    this.purpose = purpose;
  }

  /** A tensor for a value of this trace. */
  hold(value: Value, device: Device): View {
    this.#meet(device);
    const storage = new Storage(value, device);
    this.#current.set(storage, value);
    return new View(storage);
  }

  /** A graph that runs once takes its numbers as inputs, so that the next call finds the same program. */
  number(value: number): Operand {
    return this.purpose === "once" ? numberInput(value, value) : value;
  }

  read(where: string, view: View): Value {
    const whole = this.#current.get(view.storage);
    if (whole) return rowsOf(whole, view);
    if (view.isTraced) throw escapedError(where);
    const readers = this.readers.get(view.storage) ?? new Set();
    for (const call of this.running) this.readers.set(view.storage, readers.add(call));
    return this.#capture(view);
  }

  write(where: string, view: View, value: Value): void {
    const { storage, firstRow, shape } = view;
    let updated = value;
    storage.unpack(where);
    if (view.isTraced && !this.#current.has(storage)) throw escapedError(where);
    if (!view.isWhole) {
      const whole = this.read(where, new View(storage));
      const end = addDims(firstRow, shape[0]);
      const [before, after] = [
        ops.narrow(whole, 0, 0, firstRow),
        ops.narrow(whole, 0, end, subtractDims(whole.shape[0], end)),
      ];
      updated = ops.concat([before, value, after], 0);
    }
    this.#current.set(storage, updated);
    this.written.add(storage);
  }

  /** From here on, reads of the storage give a value that a gradient can be taken with respect to. */
  watch(where: string, storage: Storage): Value {
    storage.unpack(where);
    const watched = variable(this.read(where, new View(storage)));
    this.#current.set(storage, watched);
    this.watched.add(storage);
    return watched;
  }

  /** Whether the traced function made this storage itself. */
  made(storage: Storage): boolean {
    return storage.maker === this.id;
  }

  /** JavaScript may see a tensor's elements only where they are what the graph would see. */
  checkAccess(where: string, { storage, isTraced }: View, mayWrite: boolean): void {
    if (isTraced && !this.#current.has(storage)) throw escapedError(where);
    const settled = !isTraced && !this.written.has(storage) && !(mayWrite && this.captured.has(storage));
    if (settled && (this.purpose !== "compile" || this.made(storage))) return;
    throw new NodegradError(
      "TRACED_VALUE",
      where,
      "cannot read a tensor under grad, compile or a Trainer, where ops are recorded and run later. " +
        "Return the tensor and read it outside, or choose between values with where().",
    );
  }

  /** An error that may come from a stand-in. Under `compile` it waits until no argument has to be passed as itself. */
  refuse(error: Error): void {
    if (this.purpose !== "compile") throw error;
    this.refusal ??= error;
  }

  /** True the first time that a property of an object is named. */
  isNewDependency(owner: object, property: unknown): boolean {
    const known = this.#guarded.get(owner) ?? new Set();
    this.#guarded.set(owner, known);
    return known.size < known.add(property).size;
  }

  /**
   * The graph of the results, and of the assignments to `targets`, as [results, target, value, target, value…].
   */
  finish(results: readonly Value[], targets: readonly Storage[]): Value[] {
    const whole = (storage: Storage): Value => this.#capture(new View(storage));
    const writes = targets.flatMap((storage) => [whole(storage), this.read("assign", new View(storage))]);
    // A slice is an input of its own, unless its storage is overwritten: the planner must see that they overlap.
    return rewrite([...results, ...writes], (node) => {
      const source = sourceOf(node);
      const overlaps = source instanceof View && !source.isWhole && this.written.has(source.storage);
      return overlaps ? rowsOf(whole(source.storage), source) : node;
    });
  }

  #meet(device: Device): void {
    if (device.kind === "cpu" || device === this.device) return;
    if (this.device.kind !== "cpu") {
      const problem = `a traced function runs on one GPU, but this one uses ${this.device} and ${device}. Copy between them outside it.`;
      throw new NodegradError("DEVICE_MISMATCH", "compile", problem);
    }
    this.device = device;
  }

  #capture(view: View): Value {
    const { storage } = view;
    if (storage.packed === BLANK) storage.unpack("compile");
    const { packed } = storage;
    if (packed && this.purpose !== "export") {
      if (!this.captured.has(storage)) this.guards.push(() => storage.packed === packed);
      this.captured.add(storage);
      return rowsOf(
        unpack(
          packed.parts.map((part) => this.#capture(part)),
          packed.packing,
        ),
        view,
      );
    }
    this.#meet(view.device);
    const captured = this.#inputs.get(view.identity) ?? input(view, view);
    this.#inputs.set(view.identity, captured);
    this.captured.add(view.storage);
    return captured;
  }
}

export function rowsOf(whole: Value, view: View): Value {
  return view.isWhole ? whole : ops.narrow(whole, 0, view.firstRow, view.shape[0]);
}

let active: Trace | undefined;

export function activeTrace(): Trace | undefined {
  return active;
}

/** Says that a user's function is being traced, whose JavaScript values may go stale. */
export function noteUserCode(): void {
  if (active) active.ranUserCode = true;
}

export function withTrace<T>(trace: Trace | undefined, body: () => T): T {
  const outer = active;
  active = trace;
  setMaker(trace?.id ?? 0);
  try {
    return body();
  } finally {
    active = outer;
    setMaker(outer?.id ?? 0);
  }
}

/** Runs ops for real even under a trace, to make state that outlives it. */
export function untraced<T>(body: () => T): T {
  return withTrace(undefined, body);
}
