import { NodegradError } from "@nodegrad/base/internal";
import { withOrigin } from "@nodegrad/graph/internal";
import type { Tensor } from "@nodegrad/tensor";
import { activeTrace, dependOn, isParameter, viewOf } from "@nodegrad/tensor/internal";
import { contentsOf, forgetWalks, moduleObjects, noteParameters } from "./fields.js";
import { isForcedToEvaluate } from "./modes.js";

const WATCH_FIELDS: ProxyHandler<Record<PropertyKey, unknown>> = {
  /**
   * A compiled function that reads a module's field is traced again when the field changes. That covers the mode,
   * a replaced layer and a user's own settings, and needs no list of the modules that the function captured.
   */
  get(module, key, proxy) {
    const value = Reflect.get(module, key, proxy);
    if (typeof value === "object") noteParameters(value);
    const trace = activeTrace();
    if (!trace) return value;
    trace.modules.add(proxy);
    if (Object.hasOwn(module, key) || !(key in module)) dependOn(module, key, () => module[key]);
    if (key === "training" && isForcedToEvaluate(module)) return false;
    const isMethod =
      typeof value === "function" && key !== "constructor" && (key === "forward" || !Object.hasOwn(module, key));
    return isMethod ? owning(proxy, module, value as Method) : value;
  },
  /** Assignments arrive here too, as well as a subclass's fields. */
  defineProperty(module, key, descriptor) {
    if (typeof key === "string" && Object.hasOwn(module, key)) checkReplacement(module, key, descriptor.value);
    letGo(module, key);
    return Reflect.defineProperty(module, key, descriptor);
  },
  deleteProperty(module, key) {
    letGo(module, key);
    return Reflect.deleteProperty(module, key);
  },
};

function letGo(module: object, key: PropertyKey): void {
  if (typeof Object.getOwnPropertyDescriptor(module, key)?.value === "object") forgetWalks();
}

type Method = (...args: unknown[]) => unknown;

/** Tells a profile which layer an op came from, and a trace which modules are at work when a parameter is read. */
function owning(proxy: object, owner: object, method: Method): Method {
  const apply = (target: Method, self: unknown, args: unknown[]): unknown => {
    const running = activeTrace()?.running;
    running?.push({ module: proxy, args });
    try {
      return withOrigin({ owner }, () => target.apply(self, args));
    } finally {
      running?.pop();
    }
  };
  return new Proxy(method, { apply });
}

/** The proxy through which users hold a module. */
export function watched<M extends object>(module: M): M {
  const own = module as Record<string, unknown>;
  const proxy = new Proxy(own, WATCH_FIELDS);
  moduleObjects.set(proxy, own);
  return proxy as M;
}

/** Refuses a new value for a field if a tensor would silently drop out of `parameters()` or `state()`. */
function checkReplacement(module: Record<string, unknown>, key: string, value: unknown): void {
  const old = Object.getOwnPropertyDescriptor(module, key)?.value;
  if (typeof old !== "object" || old === null || moduleObjects.has(old)) return;
  const [before, after] = [old, value].map((held): ReadonlyMap<string, Tensor> => contentsOf({ [key]: held }).tensors);
  for (const [path, next] of after) {
    const previous = before.get(path);
    if (previous === undefined || viewOf(previous).isTraced) continue;
    const where = module.constructor.name;
    if (viewOf(next).isTraced) {
      const problem = `"${path}" cannot be replaced by a tensor that was computed under grad, compile or a Trainer, which has no value afterwards.`;
      throw new NodegradError("TRACED_VALUE", where, `${problem} Update it in place, with ${path}.assign(value).`);
    }
    if (isParameter(previous) && !isParameter(next)) throw demotionError(module, path);
  }
}

export function demotionError(module: object, path: string): NodegradError {
  const problem = `"${path}" is a parameter, and a plain tensor in its place would not be trained.`;
  const advice = `Overwrite it with ${path}.assign(value), or replace it with parameter(value).`;
  return new NodegradError("INVALID_ARGUMENT", module.constructor.name, `${problem} ${advice}`);
}
