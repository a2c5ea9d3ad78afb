import { describe, invalidArgument, isRecord, NodegradError } from "@nodegrad/base/internal";
import type { Device } from "@nodegrad/device";
import { isFloat } from "@nodegrad/graph/internal";
import { SelectedRows } from "./selected-rows.js";
import type { Storage } from "./storage.js";
import { Tensor, viewOf } from "./tensor.js";
import { dependOn } from "./tracing/guards.js";
import { activeTrace, untraced } from "./tracing/trace.js";

const states = new WeakMap<Tensor, { frozen: boolean }>();
const byStorage = new WeakMap<Storage, Tensor>();
let made = 0;

/**
 * A trainable copy of a tensor. In a field of a `Module` it is listed by `parameters()`.
 *
 * @example const scale = parameter(ones([1]));
 */
export function parameter(initial: Tensor): Tensor {
  const view = viewOf(initial, "parameter");
  if (!isFloat(view.dtype)) {
    throw new NodegradError("DTYPE_MISMATCH", "parameter", `only floats can be trained, but got ${view.dtype}.`);
  }
  if (view.isTraced || activeTrace()?.written.has(view.storage)) {
    const problem = "its initial value is being traced. Make parameters before grad, compile or a Trainer runs.";
    throw new NodegradError("TRACED_VALUE", "parameter", problem);
  }
  return asParameter(untraced(() => initial.clone()));
}

/** `parameter` without the copy, for floats that were just made and that nobody else holds. */
export function asParameter(fresh: Tensor): Tensor {
  states.set(fresh, { frozen: false });
  byStorage.set(viewOf(fresh).storage, fresh);
  made++;
  return fresh;
}

/** How many have been made so far. */
export function parameterCount(): number {
  return made;
}

/** The parameter that a storage belongs to, unless that is frozen. */
export function trainableIn(storage: Storage): Tensor | undefined {
  const found = byStorage.get(storage);
  return found && !isFrozen(found) ? found : undefined;
}

export function isParameter(tensor: Tensor): boolean {
  return states.has(tensor);
}

export function isFrozen(tensor: Tensor): boolean {
  return states.get(tensor)?.frozen ?? false;
}

export function setFrozen(tensor: Tensor, frozen: boolean): void {
  const state = states.get(tensor);
  if (state) state.frozen = frozen;
}

export type NamedTensors = ReadonlyMap<string, Tensor> | Readonly<Record<string, Tensor>>;

/** What can be differentiated and updated: a `Module`, or any other holder of named tensors. */
export type Trainable = { parameters(): NamedTensors } | NamedTensors;

/** Gradients by path. That of a table with few rows in use may be sparse. */
export type NamedGradients = Named<Tensor | SelectedRows>;

type Named<T> = ReadonlyMap<string, T> | Readonly<Record<string, T>>;

function checkedMap<T>(
  where: string,
  name: string,
  named: Named<T>,
  isValid: (value: unknown) => boolean,
): ReadonlyMap<string, T> {
  const map: unknown = isRecord(named) ? new Map(Object.entries(named)) : named;
  if (!(map instanceof Map)) throw invalidArgument(where, name, "a Map or an object of tensors", named);
  for (const [key, value] of map) {
    if (!isValid(value)) throw invalidArgument(where, `${describe(key)} in ${name}`, "a Tensor", value);
  }
  return map;
}

export function toMap(where: string, name: string, tensors: NamedTensors): ReadonlyMap<string, Tensor> {
  return checkedMap(where, name, tensors, (value) => value instanceof Tensor);
}

export function gradientMap(where: string, grads: NamedGradients): ReadonlyMap<string, Tensor | SelectedRows> {
  return checkedMap(where, "the gradients", grads, (value) => value instanceof Tensor || value instanceof SelectedRows);
}

export function hasParameters(source: unknown): source is { parameters(): NamedTensors } {
  return typeof (source as { parameters?: unknown } | undefined)?.parameters === "function";
}

/** Every tensor of the source. A function being compiled comes to depend on which they are, and which are frozen. */
export function parametersOf(where: string, source: Trainable): ReadonlyMap<string, Tensor> {
  const list = (): ReadonlyMap<string, Tensor> =>
    toMap(where, "the parameters", hasParameters(source) ? source.parameters() : source);
  const parameters = list();
  dependOn(source, parametersOf, () => {
    const described: unknown[] = [];
    for (const [path, tensor] of list()) described.push(path, tensor, isFrozen(tensor));
    return described;
  });
  return parameters;
}

/** Where a model computes: on the GPU if any of its parameters is on one. */
export function deviceOf(where: string, source: Trainable): Device | undefined {
  const devices = Array.from(parametersOf(where, source).values(), ({ device }) => device);
  return devices.find(({ kind }) => kind !== "cpu") ?? devices.at(0);
}
