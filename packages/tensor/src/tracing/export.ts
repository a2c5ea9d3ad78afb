import { NodegradError } from "@nodegrad/base/internal";
import {
  dropMarkers,
  enforceChecks,
  input,
  type ModelParts,
  type Named,
  rectifyPools,
  type Shape,
  shareCommonNodes,
  sourceOf,
  topologicalOrder,
  type Value,
} from "@nodegrad/graph/internal";
import { Session } from "@nodegrad/runtime";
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
  { inputs, forward, weightNames }: ExportRequest,
): Required<Omit<ModelParts, "nameOf">> {
  const trace = new Trace("export");
  const ports = Array.from(inputs, ([name, { example, shape }]) => ({
    name,
    example,
    value: input({ shape, dtype: example.dtype }, name),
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
  const roots = shareCommonNodes(rectifyPools(dropMarkers(enforceChecks(trace.finish(values, [])))));
  const outputs = Array.from(results.keys(), (name, index) => ({ name, value: roots[index] }));

  const taken = new Set([...inputs.keys(), ...results.keys()]);
  const paths = new Map(Array.from(weightNames, ([path, tensor]) => [viewOf(tensor).identity, path]));
  const weights = topologicalOrder(roots).flatMap((value) => weightOf(where, value, paths, taken));
  return { inputs: ports, outputs, weights };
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

/** Runs a model once on the CPU, as a stranger would. `like` gives the names and types of its outputs. */
export function runOnnx(
  where: string,
  model: Uint8Array,
  inputs: ReadonlyMap<string, Tensor>,
  like: ReadonlyMap<string, Tensor>,
): Map<string, Tensor> {
  const outputs = new Map(
    Array.from(like, ([name, tensor]) => [name, wrap(allocate(where, tensor).quantizedAs(tensor.quantization))]),
  );
  const ports = (tensors: ReadonlyMap<string, Tensor>) =>
    Array.from(tensors, ([name, { shape, dtype }]) => portOf({ name, shape, dtype }));
  const memories = (tensors: ReadonlyMap<string, Tensor>) =>
    Array.from(tensors.values(), (tensor) => onHost(where, viewOf(tensor)).memory(where));
  const session = new Session(model, { inputs: ports(inputs), outputs: ports(outputs) });
  try {
    session.run(memories(inputs), memories(outputs));
  } finally {
    session.release();
  }
  return outputs;
}
