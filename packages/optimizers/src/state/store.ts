import { NodegradError } from "@nodegrad/base/internal";
import { formatType, sameShape } from "@nodegrad/graph/internal";
import { type Device, type DType, full, type Tensor, zeros } from "@nodegrad/tensor";
import { activeTrace, dependOn, moveStorage, untraced, viewOf } from "@nodegrad/tensor/internal";

export interface Layout {
  readonly shape: readonly number[];
  readonly dtype: DType;
}

export function sameLayout(a: Layout, b: Layout): boolean {
  return a.dtype === b.dtype && sameShape(a.shape, b.shape);
}

/** One parameter's state. */
export interface Entry extends Layout {
  readonly slots: Map<string, Tensor>;
  /**
   * How many updates it has had. Parameters that have always been updated together share this tensor, so that
   * what depends on it is computed once.
   */
  counter: Tensor;
}

export interface NamedParameter {
  readonly path: string;
  readonly parameter: Tensor;
}

/** The tensor under a path, and those that it replaced. It keeps none of them alive. */
interface Owner {
  readonly identity: string;
  readonly storages: WeakSet<object>;
}

export function counterAt(count: number): Tensor {
  return untraced(() => full([], count, { dtype: "int32", device: "cpu" }));
}

/** Zeros that outlive the current trace. */
export function lastingZeros({ shape, dtype }: Layout, device: Device): Tensor {
  return untraced(() => zeros(shape, { dtype, device }));
}

/** Moves state to where its parameter now is. */
export function follow(state: Tensor, device: Device): Tensor {
  untraced(() => moveStorage("update", viewOf(state).storage, device));
  return state;
}

/** An optimizer's state, by parameter path. */
export class Store {
  /** How many updates the optimizer has made. */
  readonly step: Tensor = counterAt(0);
  #entries = new Map<string, Entry>();
  readonly #owners = new Map<string, Owner>();
  /** Grows when a graph that was traced earlier would use the wrong tensors. */
  #version = 0;

  get entries(): ReadonlyMap<string, Entry> {
    return this.#entries;
  }

  /** Whether an update has met this path, as opposed to a loaded state alone. */
  isInUse(path: string): boolean {
    return this.#owners.has(path);
  }

  replaceEntries(entries: Map<string, Entry>): void {
    this.#entries = entries;
    this.#version++;
  }

  /** The state of each parameter, which starts or restarts as needed. */
  bind(where: string, parameters: readonly NamedParameter[]): Entry[] {
    dependOn(this, "version", () => this.#version);
    // One that exists only in this trace, such as the stand-in for an argument, has no identity to remember.
    const lasting = parameters.filter(({ parameter }) => {
      const { storage } = viewOf(parameter);
      return !storage.isTraced && !activeTrace()?.made(storage);
    });
    for (const named of lasting) this.#refuseReturn(where, named);
    for (const named of lasting) this.#claim(named);
    let fresh: Tensor | undefined;
    return parameters.map(({ path, parameter }) => {
      const known = this.#entries.get(path);
      if (known && sameLayout(known, parameter)) return known;
      if (known) this.#version++;
      fresh ??= counterAt(0);
      const entry = { shape: parameter.shape, dtype: parameter.dtype, slots: new Map(), counter: fresh };
      this.#entries.set(path, entry);
      return entry;
    });
  }

  /** Gives these bound parameters counters that no other shares, and returns those. */
  countersOf(paths: readonly string[]): Set<Tensor> {
    const entries = paths.map((path) => this.#entries.get(path) as Entry);
    const chosen = new Set(entries);
    const others = new Set([...this.#entries.values()].filter((e) => !chosen.has(e)).map(({ counter }) => counter));
    const copies = new Map<Tensor, Tensor>();
    for (const entry of entries) {
      if (!others.has(entry.counter)) continue;
      const copy = copies.get(entry.counter) ?? copyOfCounter(entry.counter);
      copies.set(entry.counter, copy);
      entry.counter = copy;
      this.#version++;
    }
    return new Set(entries.map(({ counter }) => counter));
  }

  #refuseReturn(where: string, { path, parameter }: NamedParameter): void {
    const [owner, { identity, storage }] = [this.#owners.get(path), viewOf(parameter)];
    if (owner === undefined || owner.identity === identity || !owner.storages.has(storage)) return;
    const problem =
      `"${path}" is again a tensor that another had replaced, so two models would share one state. State is kept ` +
      "by path: give each model its own optimizer, or put both in one model under different paths.";
    throw new NodegradError("STATE_MISMATCH", where, problem);
  }

  #claim({ path, parameter }: NamedParameter): void {
    const [owner, { identity, storage }] = [this.#owners.get(path), viewOf(parameter)];
    if (owner && owner.identity !== identity) this.#version++;
    this.#owners.set(path, { identity, storages: (owner?.storages ?? new WeakSet()).add(storage) });
  }
}

function copyOfCounter(counter: Tensor): Tensor {
  const copy = untraced(() => counter.clone());
  // An earlier update in this trace has counted in the graph alone.
  return activeTrace()?.written.has(viewOf(counter).storage) ? copy.assign(counter) : copy;
}

/** An entry's state tensor, which starts as zeros. */
export function slotOf(where: string, entry: Entry, name: string, layout: Layout, device: Device): Tensor {
  const slot = entry.slots.get(name) ?? lastingZeros(layout, device);
  if (!sameLayout(slot, layout)) {
    const problem = `the loaded state has ${formatType(slot)} for "${name}", but the update needs ${formatType(layout)}.`;
    throw new NodegradError("STATE_MISMATCH", where, problem);
  }
  entry.slots.set(name, slot);
  return follow(slot, device);
}
