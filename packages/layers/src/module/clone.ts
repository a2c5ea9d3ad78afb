import { isRecord, NodegradError } from "@nodegrad/base/internal";
import { parameter, Tensor } from "@nodegrad/tensor";
import { isFrozen, isParameter, setFrozen, untraced, viewOf } from "@nodegrad/tensor/internal";
import { contentsOf, moduleObjects } from "./fields.js";
import { keptInEval } from "./modes.js";
import { slicesAmong } from "./slices.js";
import { watched } from "./watch.js";

/**
 * Copies modules and the containers that hold them, and tensors through `convert`. What was shared inside stays shared
 * in the copy, and a slice stays a slice.
 */
export function cloneModule<M extends object>(where: string, module: M, convert: (tensor: Tensor) => Tensor): M {
  const slices = slicesAmong(contentsOf(module).tensors.values());
  const copies = new Map<unknown, unknown>();
  const remember = <T>(original: unknown, copy: T): T => {
    copies.set(original, copy);
    return copy;
  };
  const copyOfTensor = (tensor: Tensor): Tensor => {
    const { isTraced, firstRow } = viewOf(tensor);
    if (isTraced) return tensor;
    const owner = slices.get(tensor);
    if (owner) return (copyOf(owner) as Tensor).slice(firstRow, firstRow + tensor.shape[0]);
    if (!isParameter(tensor)) return convert(tensor);
    const copy = parameter(untraced(() => convert(tensor)));
    setFrozen(copy, isFrozen(tensor));
    return copy;
  };
  const copyOf = (value: unknown): unknown => {
    if (copies.has(value)) return copies.get(value);
    if (value instanceof Tensor) return remember(value, copyOfTensor(value));
    if (value instanceof Map) {
      const map = remember(value, new Map());
      for (const [key, item] of value) map.set(key, copyOf(item));
      return map;
    }
    if (value instanceof Set) {
      const set = remember(value, new Set());
      for (const item of value) set.add(copyOf(item));
      return set;
    }
    const own = moduleObjects.get(value as object);
    if (!own && !Array.isArray(value) && !isRecord(value)) return value;
    const copy = remember(value, own ? blankLike(where, own) : Array.isArray(value) ? [] : {});
    for (const [key, item] of Object.entries(own ?? (value as object))) {
      Object.defineProperty(copy, key, { value: copyOf(item), writable: true, enumerable: true, configurable: true });
    }
    return copy;
  };
  return copyOf(module) as M;
}

/** A module of the same class with no fields, if such a one can work. */
function blankLike(where: string, module: Record<string, unknown>): object {
  const refuse = (problem: string): Error => new NodegradError("INVALID_ARGUMENT", where, problem);
  const { name: className } = module.constructor;
  for (const [name, value] of Object.entries(module)) {
    // An arrow function keeps the `this` that it was made with, so the copy would use the original's weights.
    if (typeof value !== "function" || !(value.name.startsWith("bound ") || /\bthis\b/.test(String(value)))) continue;
    throw refuse(`the field "${name}" of ${className} is a function tied to the original. Make it a method.`);
  }
  const member = privateMemberOf(module);
  if (member !== undefined) {
    const advice = "Make it an ordinary member, or construct a second model and give it loadState(model.state()).";
    throw refuse(`${className} has the private member ${member}, which only its constructor can make. ${advice}`);
  }
  const blank = Object.create(Object.getPrototypeOf(module));
  if (keptInEval.has(module)) keptInEval.add(blank);
  return watched(blank);
}

/** `this.#name`, or what TypeScript and esbuild turn that into for older targets. */
const PRIVATE_USE =
  /\bthis\.#([\p{ID_Continue}$]+)|__(?:classPrivateFieldGet|privateGet)\(this, _([\p{ID_Continue}$]+)/gu;

/** JavaScript has no reflection on private members, so this reads the source of the module's classes. */
function privateMemberOf(module: object): string | undefined {
  for (let type = module.constructor; typeof type === "function"; type = Object.getPrototypeOf(type)) {
    const source = Function.prototype.toString.call(type);
    const statics = Array.from(source.matchAll(/\bstatic\s[\w\s*]*#([\p{ID_Continue}$]+)/gu), ([, name]) => name);
    const names = Array.from(source.matchAll(PRIVATE_USE), ([, native, lowered]) => native ?? lowered);
    const found = names.find((name) => !statics.includes(name));
    if (found !== undefined) return `#${found}`;
  }
  return undefined;
}
