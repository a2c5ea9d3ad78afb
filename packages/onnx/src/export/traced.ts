import { create, fromBinary, toBinary } from "@bufbuild/protobuf";
import { encodeModel } from "@nodegrad/graph/compiler";
import { arrayOver, DTYPES, exampleOf, storedType } from "@nodegrad/graph/internal";
import type { Module } from "@nodegrad/layers";
import { inMode, storedTensors } from "@nodegrad/layers/internal";
import { tensor } from "@nodegrad/tensor";
import { traceToOnnx } from "@nodegrad/tensor/internal";
import { type GraphProto, type ModelProto, ModelProtoSchema, TensorProtoSchema } from "onnx-buf";
import { changed } from "../file/protos.js";
import { bytesOf } from "../file/tensors.js";
import { goesOutside } from "../file/write.js";
import type { ExportInput } from "./axes.js";
import { importsIn, notesOf, whileMerged } from "./imports.js";
import { type Forward, verifyExport } from "./verify.js";

const WHERE = "saveOnnx";

/** Traces and checks a model. It gives the pieces of one file, or a model whose data is to be external. */
export function traced(
  model: Module,
  inputs: ReadonlyMap<string, ExportInput>,
  forward: Forward,
  externalData: boolean | undefined,
): Uint8Array[] | ModelProto {
  const imports = importsIn(model);
  // Messages that follow one another are read as one.
  const notes = toBinary(ModelProtoSchema, notesOf(imports));
  const build = (): Uint8Array[] | ModelProto => {
    const parts = traceToOnnx(WHERE, { inputs, forward, weightNames: storedTensors(model) });
    const size = parts.weights.reduce((sum, { data }) => sum + data.byteLength, 0);
    if (!goesOutside(size, externalData)) {
      const bytes = encodeModel(parts);
      verifyExport({ bytes, weights: new Map() }, inputs, forward);
      parts.checkSizes();
      return [bytes, notes];
    }

    const bytes = encodeModel({ inputs: [...parts.inputs, ...parts.weights], outputs: parts.outputs });
    const weights = new Map(
      parts.weights.map(({ name, value, data }) => {
        const { shape, dtype } = storedType(value);
        return [name, tensor(arrayOver(data, dtype), { shape: shape.map(exampleOf), dtype, device: "cpu" })];
      }),
    );
    verifyExport({ bytes, weights }, inputs, forward);
    parts.checkSizes();
    const proto = fromBinary(ModelProtoSchema, Buffer.concat([bytes, notes]));
    const graph = proto.graph as GraphProto;
    const stored = Array.from(weights, ([name, weight]) =>
      create(TensorProtoSchema, {
        name,
        dataType: DTYPES[weight.dtype].onnx,
        dims: weight.shape.map(BigInt),
        rawData: bytesOf(weight.data()),
      }),
    );
    const input = graph.input.slice(0, parts.inputs.length);
    return changed(proto, { graph: changed(graph, { input, initializer: stored.concat(graph.initializer) }) });
  };
  return inMode(model, false, () => whileMerged(imports, build));
}
