import { NodegradError } from "@nodegrad/base/internal";
import { EXPORT, type ModelParts, type Named, optimize } from "@nodegrad/graph/compiler";
import {
  type Axis,
  axesIn,
  type Dim,
  fingerprint,
  input,
  type Shape,
  SizeGuards,
  sourceOf,
  symbolicAxis,
  topologicalOrder,
  type Value,
} from "@nodegrad/graph/internal";
import { Memory, Session } from "@nodegrad/runtime";
import { memoryOfNumber } from "../execution/eager.js";
import { portOf } from "../execution/stage.js";
import { allocate, View } from "../storage.js";
import { type Tensor, viewOf, wrap } from "../tensor.js";
import { onHost } from "../transfer.js";
import { Trace, withTrace } from "./trace.js";

export interface ExportRequest {
  /** An example of each input, and its shape with the dynamic axes in place. */
  readonly inputs: ReadonlyMap<string, { readonly example: Tensor; readonly shape: Shape }>;
  readonly forward: (inputs: Map<string, Tensor>) => ReadonlyMap<string, Tensor>;
  /** What to call the captured tensors in the file. */
  readonly weightNames: ReadonlyMap<string, Tensor>;
}

/** Traces a function into the parts of a standard ONNX model. The tensors that it captures are its weights. */
export function traceToOnnx(
  where: string,
  request: ExportRequest,
): Required<Omit<ModelParts, "nameOf">> & { checkSizes(): void } {
  const guards = new SizeGuards();
  const { ports, outputs } = traceAt(where, request, (axis) => ({ ...axis, guards }));
  const roots = outputs.map(({ value }) => value);
  const checkSizes = (): void => {
    for (const name of guards.specialized) requireIndependence(where, request, name, fingerprint(roots).key);
  };

  const taken = new Set([...ports, ...outputs].map(({ name }) => name));
  const paths = new Map(Array.from(request.weightNames, ([path, tensor]) => [viewOf(tensor).identity, path]));
  const weights = topologicalOrder(roots).flatMap((value) => weightOf(where, value, paths, taken));
  return { inputs: ports, outputs, weights, checkSizes };
}

/** A model may demand a multiple of its stride, or a greatest length. */
const OTHER_SIZES: readonly ((size: number) => number)[] = [
  (size) => size + 1,
  (size) => 2 * size,
  (size) => 1024 * size,
];

/** The model has read the number of a dynamic axis, as `x.shape` gives it. That is harmless only if the graph does not follow it. */
function requireIndependence(where: string, request: ExportRequest, name: string, key: string): void {
  const keyAt = (other: (size: number) => number): string => {
    const resized = (axis: Axis): Axis => (axis.name === name ? { name, example: other(axis.example) } : axis);
    try {
      return fingerprint(traceAt(where, request, resized).outputs.map(({ value }) => value)).key;
    } catch {
      // The model does not take that size.
      return key;
    }
  };
  if (OTHER_SIZES.every((other) => keyAt(other) === key)) return;
  const problem = `the model does other things when "${name}" has another size, and the file would keep the example's.`;
  const advice =
    "A size from x.shape is fixed in the file; x.dim(axis) follows a dynamic axis. Or fix the axis with null in dynamicAxes.";
  throw new NodegradError("EXPORT_FAILED", where, `${problem} ${advice}`);
}

function traceAt(
  where: string,
  { inputs, forward }: ExportRequest,
  axisFor: (axis: Axis) => Axis,
): { ports: Named[]; outputs: Named[] } {
  const trace = new Trace("export");
  const dimFor = (dim: Dim): Dim => (typeof dim === "number" ? dim : symbolicAxis(axisFor(axesIn(dim)[0])));
  const ports = Array.from(inputs, ([name, { example, shape }]) => ({
    name,
    example,
    value: input({ shape: shape.map(dimFor), dtype: example.dtype }, name),
  }));
  const results = withTrace(trace, () =>
    forward(
      new Map(
        ports.map(({ name, value, example }) => [
          name,
          wrap(trace.hold(value, example.device).quantizedAs(example.quantization)),
        ]),
      ),
    ),
  );
  if ([...trace.written].some((storage) => !storage.isTraced && !trace.made(storage))) {
    const problem =
      "in evaluation mode the model draws random numbers or assigns to a tensor, which an ONNX file cannot do.";
    throw new NodegradError("EXPORT_FAILED", where, `${problem} Do that only while this.training is true.`);
  }
  const values = Array.from(results.values(), (tensor) => trace.read(where, viewOf(tensor, where)));
  const roots = optimize(trace.finish(values, []), EXPORT);
  return { ports, outputs: Array.from(results.keys(), (name, index) => ({ name, value: roots[index] })) };
}

function weightOf(
  where: string,
  value: Value,
  paths: ReadonlyMap<string, string>,
  taken: Set<string>,
): (Named & { data: Uint8Array })[] {
  const source = sourceOf(value);
  if (!(source instanceof View) && typeof source !== "number") return [];
  const wanted = (source instanceof View && paths.get(source.identity)) || "captured";
  let name = wanted;
  for (let suffix = 1; taken.has(name); suffix++) name = `${wanted}_${suffix}`;
  taken.add(name);
  const memory =
    source instanceof View ? onHost(where, source).memory(where) : memoryOfNumber(where, source, value.dtype);
  return [{ name, value, data: memory.bytes }];
}

/** Runs a model once on the CPU, as a stranger would. `like` gives the names and types of its outputs, and `weights` are further inputs. */
export function runOnnx(
  where: string,
  model: Uint8Array,
  inputs: ReadonlyMap<string, Tensor>,
  like: ReadonlyMap<string, Tensor>,
  weights: NonNullable<ModelParts["weights"]> = [],
): Map<string, Tensor> {
  const outputs = new Map(
    Array.from(like, ([name, tensor]) => [name, wrap(allocate(where, tensor).quantizedAs(tensor.quantization))]),
  );
  const ports = (tensors: ReadonlyMap<string, Tensor>) =>
    Array.from(tensors, ([name, { shape, dtype }]) => portOf({ name, shape, dtype }));
  const memories = (tensors: ReadonlyMap<string, Tensor>) =>
    Array.from(tensors.values(), (tensor) => onHost(where, viewOf(tensor)).memory(where));
  const stored = weights.map(({ name, value: { shape, dtype } }) => portOf({ name, shape, dtype }));
  const session = new Session(model, { inputs: [...ports(inputs), ...stored], outputs: ports(outputs) });
  try {
    session.run([...memories(inputs), ...weights.map(({ data }) => new Memory(data))], memories(outputs));
  } finally {
    session.release();
  }
  return outputs;
}
