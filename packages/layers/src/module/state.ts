import { NodegradError } from "@nodegrad/base/internal";
import { DTYPES, formatType, sameShape } from "@nodegrad/graph/internal";
import type { Tensor } from "@nodegrad/tensor";
import { activeTrace, dependOn, viewOf } from "@nodegrad/tensor/internal";
import { contentsOf, tensorsByAnyPath } from "./fields.js";
import { whileFitted } from "./fitting.js";
import { slicesAmong } from "./slices.js";

/** The live tensors. One that `forward` left in a field while it was traced has no value, and is no state. */
export function storedTensors(module: object): Map<string, Tensor> {
  const list = (): Map<string, Tensor> =>
    new Map([...contentsOf(module).tensors].filter(([, tensor]) => !viewOf(tensor).isTraced));
  dependOn(module, "state", list);
  return list();
}

/** What is saved and loaded: the live tensors, less the slices of others. */
export function stateOf(module: object): Map<string, Tensor> {
  const tensors = storedTensors(module);
  const slices = slicesAmong(tensors.values());
  return new Map([...tensors].filter(([, tensor]) => !slices.has(tensor)));
}

/** PyTorch's `running_mean` is `runningMean` here. */
function camelCase(path: string): string {
  return path.replace(/(?<=[a-zA-Z\d])_([a-z])/g, (_, letter: string) => letter.toUpperCase());
}

function sameBits(a: Tensor, b: Tensor): boolean {
  const [left, right] = [a, b].map((tensor) => {
    const { buffer, byteOffset, byteLength } = tensor.copyTo("cpu").data();
    return new Uint8Array(buffer, byteOffset, byteLength);
  });
  return Buffer.compare(left, right) === 0;
}

/** Overwrites all of a module's state, or lists all that does not match and changes nothing. */
export function overwriteState(where: string, module: object, given: ReadonlyMap<string, Tensor>): void {
  whileFitted(module, given, (state) => overwriteTensors(where, module, state));
}

function overwriteTensors(where: string, module: object, given: ReadonlyMap<string, Tensor>): void {
  const own = stateOf(module);
  const reachable = tensorsByAnyPath(module);
  const sources = new Map(Array.from(own.values(), (target) => [target, [] as [string, Tensor][]]));
  const problems: string[] = [];
  for (const [path, source] of given) {
    const target = reachable.get(path) ?? reachable.get(camelCase(path));
    if (!(target && sources.get(target)?.push([path, source]))) problems.push(`"${path}" is not in the model`);
  }
  for (const [path, target] of own) {
    const found = sources.get(target) ?? [];
    // PyTorch lets it be absent too, since older files and many converted ones lack it.
    if (found.length === 0 && /(^|\.)numBatchesTracked$/.test(path)) sources.delete(target);
    else problems.push(...problemsOf(path, target, found));
  }
  if (problems.length > 0) throw new NodegradError("STATE_MISMATCH", where, `${problems.join("; ")}.`);
  // A source is copied first if it is one of the targets, or may turn out to be unreadable.
  const targets = new Set(Array.from(sources.keys(), (target) => viewOf(target).storage));
  const isReady = (target: Tensor, source: Tensor): boolean =>
    source.initialized && !targets.has(viewOf(source).storage) && formatType(source) === formatType(target);
  const copies = Array.from(sources, ([target, [[, source]]]) => [
    target,
    isReady(target, source) ? source : convertedFor(target, source),
  ]);
  for (const [target, source] of copies) target.assign(source);
}

function convertedFor({ dtype, shape }: Tensor, source: Tensor): Tensor {
  const copy = source.dtype === dtype ? source.clone() : source.cast(dtype);
  return sameShape(copy.shape, shape) ? copy : copy.reshape(shape);
}

/** As in PyTorch, a dtype is converted, and a scalar may come as a vector of one. Fractions are never cut off. */
function fits(target: Tensor, source: Tensor): boolean {
  const isAlike =
    DTYPES[source.dtype].kind === DTYPES[target.dtype].kind && !source.quantization && !target.quantization;
  const isScalar = target.shape.length === 0 && sameShape(source.shape, [1]);
  return (source.dtype === target.dtype || isAlike) && (isScalar || sameShape(source.shape, target.shape));
}

function overflows({ dtype }: Tensor, source: Tensor): boolean {
  const { kind, bytes } = DTYPES[source.dtype];
  if (source.dtype === dtype || bytes < DTYPES[dtype].bytes || kind === "complex") return false;
  const converted = source.cast(dtype);
  const lost = kind === "float" ? converted.isFinite().notEqual(source.isFinite()) : converted.notEqual(source);
  return Boolean(lost.any().item());
}

function problemsOf(path: string, target: Tensor, sources: readonly (readonly [string, Tensor])[]): string[] {
  if (sources.length === 0) return [`"${path}" is missing`];
  const misfits = sources.filter(([, source]) => !fits(target, source));
  if (misfits.length > 0) {
    return misfits.map(([name, source]) => `"${name}" is ${formatType(source)} and should be ${formatType(target)}`);
  }
  const [[firstName, first], ...others] = sources;
  // Under a trace there are no values to compare.
  if (activeTrace()) return [];
  if (overflows(target, first)) return [`"${firstName}" has values that do not fit in ${target.dtype}`];
  const differing = others.filter(([, other]) => !sameBits(first, other));
  return differing.map(([name]) => `"${firstName}" and "${name}" differ, but are one tensor in the model`);
}
