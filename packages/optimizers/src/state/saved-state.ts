import { describe, invalidArgument, isRecord, NodegradError } from "@nodegrad/base/internal";
import { DTYPES, formatType } from "@nodegrad/graph/internal";
import type { NamedTensors, Tensor } from "@nodegrad/tensor";
import { toMap } from "@nodegrad/tensor/internal";
import type { Json } from "../settings/setting.js";
import type { Settings } from "../settings/settings.js";
import { counterAt, type Entry, type Layout, type Store, sameLayout } from "./store.js";

/** Copies of all that an optimizer has learned or been told. Checkpoints hold these names, so they never change. */
export interface OptimizerState {
  /** By slot and path: "velocity/head.weight". */
  readonly tensors: Map<string, Tensor>;
  readonly values: OptimizerValues;
}

/** Plain JSON. */
export interface OptimizerValues {
  /** Of this format. */
  readonly version: number;
  readonly kind: string;
  /** How many updates the optimizer has made. */
  readonly step: number;
  /** As they are now. A constant is `{ constant: 0.9 }`, a schedule is "schedule", and what is not set is null. */
  readonly options: { readonly [name: string]: Json };
  readonly parameters: { readonly [path: string]: SavedParameter };
}

interface SavedParameter extends Layout {
  /** How many updates it has had. */
  readonly step: number;
  readonly slots: { readonly [name: string]: Layout };
}

interface Parts {
  readonly kind: string;
  readonly settings: Settings;
  readonly store: Store;
}

const VERSION = 1;

/** Its tensors are the live ones. */
export function liveState({ kind, settings, store }: Parts): OptimizerState {
  const tensors = new Map<string, Tensor>();
  const counts = new Map<Tensor, number>();
  const layoutOf = ({ dtype, shape }: Layout): Layout => ({ dtype, shape: [...shape] });
  const parameters = Array.from(store.entries, ([path, entry]): [string, SavedParameter] => {
    const step = counts.get(entry.counter) ?? entry.counter.item();
    counts.set(entry.counter, step);
    for (const [name, slot] of entry.slots) tensors.set(`${name}/${path}`, slot);
    const slots = Object.fromEntries(Array.from(entry.slots, ([name, slot]) => [name, layoutOf(slot)]));
    return [path, { ...layoutOf(entry), step, slots }];
  });
  const [step, options] = [store.step.item(), settings.toJSON()];
  return { tensors, values: { version: VERSION, kind, step, options, parameters: Object.fromEntries(parameters) } };
}

export function loadState(
  where: string,
  { kind, settings, store }: Parts,
  state: { readonly tensors: NamedTensors; readonly values: OptimizerValues },
): void {
  if (!isRecord(state)) throw invalidArgument(where, "the state", "{ tensors, values }, as state() gives", state);
  const [tensors, values] = [toMap(where, "the state's tensors", state.tensors), state.values];
  const refuse = (problem: string): NodegradError => new NodegradError("STATE_MISMATCH", where, problem);
  if (!isRecord(values)) throw invalidArgument(where, "the state's values", "an object", values);
  if (values.version !== VERSION) {
    throw refuse(`the state's version is ${describe(values.version)}, and this release reads ${VERSION}.`);
  }
  if (values.kind !== kind) throw refuse(`the state is that of ${describe(values.kind)}, not of "${kind}".`);
  if (!isCount(values.step) || !isRecord(values.options) || !isRecord(values.parameters)) {
    throw refuse("the state is damaged: its values need a step, options and parameters.");
  }

  const problems: string[] = [];
  const commitSettings = settings.prepareSaved(where, values.options, (check) => {
    try {
      check();
    } catch (error) {
      if (!(error instanceof NodegradError)) throw error;
      problems.push(error.message.slice(`${where}: `.length));
    }
  });
  problems.push(...tensorProblems(store, values, tensors));
  if (problems.length > 0) throw refuse(`the state does not match, so nothing was loaded.\n- ${problems.join("\n- ")}`);

  // Copied first, since a tensor may turn out to be unreadable.
  const copies = new Map(Array.from(tensors, ([name, tensor]) => [name, tensor.clone()]));
  commitSettings();
  restore(store, values, copies);
}

function isCount(value: unknown): boolean {
  return Number.isInteger(value) && (value as number) >= 0 && (value as number) < 2 ** 31;
}

function isLayout(value: unknown): boolean {
  if (!isRecord(value) || typeof value.dtype !== "string" || !Object.hasOwn(DTYPES, value.dtype)) return false;
  return Array.isArray(value.shape) && value.shape.every(isCount);
}

function tensorProblems(store: Store, values: OptimizerValues, tensors: ReadonlyMap<string, Tensor>): string[] {
  const problems: string[] = [];
  const unused = new Set(tensors.keys());
  for (const [path, saved] of Object.entries(values.parameters)) {
    if (
      !isLayout(saved) ||
      !isCount(saved.step) ||
      !isRecord(saved.slots) ||
      !Object.values(saved.slots).every(isLayout)
    ) {
      problems.push(`the record of "${path}" is damaged.`);
      continue;
    }
    const own = store.isInUse(path) ? store.entries.get(path) : undefined;
    if (own && !sameLayout(own, saved)) {
      problems.push(`"${path}" is ${formatType(own)} here, but ${formatType(saved)} in the state.`);
    }
    for (const [slot, layout] of Object.entries(saved.slots)) {
      const name = `${slot}/${path}`;
      const tensor = tensors.get(name);
      unused.delete(name);
      if (tensor === undefined) problems.push(`"${name}" is missing.`);
      else if (!sameLayout(tensor, layout)) {
        problems.push(`"${name}" is ${formatType(tensor)} and should be ${formatType(layout)}.`);
      }
    }
  }
  return [...problems, ...Array.from(unused, (name) => `"${name}" belongs to no parameter.`)];
}

/** Slots are overwritten where they exist, since an old trace would keep replaced ones alive. */
function restore(store: Store, values: OptimizerValues, copies: ReadonlyMap<string, Tensor>): void {
  const counters = new Map<number, Tensor>();
  const entries = Object.entries(values.parameters).map(([path, { shape, dtype, step, slots }]): [string, Entry] => {
    const restored = Object.keys(slots).map((name): [string, Tensor] => {
      const [own, copy] = [store.entries.get(path)?.slots.get(name), copies.get(`${name}/${path}`) as Tensor];
      return [name, own && sameLayout(own, copy) ? own.assign(copy) : copy];
    });
    const counter = counters.get(step) ?? counterAt(step);
    counters.set(step, counter);
    return [path, { shape: [...shape], dtype, slots: new Map(restored), counter }];
  });
  store.step.assign(counterAt(values.step));
  store.replaceEntries(new Map(entries));
}
