import { create, fromBinary } from "@bufbuild/protobuf";
import { encodeModel } from "@nodegrad/graph/compiler";
import { DTYPES, exampleOf, storedType } from "@nodegrad/graph/internal";
import type { Module } from "@nodegrad/layers";
import { inMode, storedTensors, whileMerged } from "@nodegrad/layers/internal";
import { traceToOnnx } from "@nodegrad/tensor/internal";
import { type GraphProto, type ModelProto, ModelProtoSchema, TensorProtoSchema } from "onnx-buf";
import { changed } from "../file/protos.js";
import { bytesOf } from "../file/tensors.js";
import type { ExportInput } from "./axes.js";
import { importsIn, notesOf } from "./imports.js";
import { type Forward, verifyExport } from "./verify.js";

const WHERE = "saveOnnx";
/** Larger weights are inputs while the file is checked, since the runtime would make two copies of them. */
const MOST_STORED_BYTES = 2 ** 18;

/** Traces and checks a model. The result reads the model's live weights. */
export function traced(model: Module, inputs: ReadonlyMap<string, ExportInput>, forward: Forward): ModelProto {
  const build = (): ModelProto => {
    const parts = traceToOnnx(WHERE, { inputs, forward, weightNames: storedTensors(model) });
    const large = parts.weights.filter(({ data }) => data.byteLength > MOST_STORED_BYTES);
    const weights = parts.weights.filter(({ data }) => data.byteLength <= MOST_STORED_BYTES);
    const bytes = encodeModel({ inputs: [...parts.inputs, ...large], outputs: parts.outputs, weights });
    verifyExport({ bytes, weights: large }, inputs, forward);
    parts.checkSizes();

    const proto = fromBinary(ModelProtoSchema, bytes);
    const graph = proto.graph as GraphProto;
    const stored = large.map(({ name, value, data }) => {
      const { shape, dtype } = storedType(value);
      const dims = shape.map((dim) => BigInt(exampleOf(dim)));
      return create(TensorProtoSchema, { name, dataType: DTYPES[dtype].onnx, dims, rawData: bytesOf(data) });
    });
    const input = graph.input.slice(0, parts.inputs.length);
    return changed(proto, {
      ...notesOf(importsIn(model)),
      graph: changed(graph, { input, initializer: stored.concat(graph.initializer) }),
    });
  };
  return inMode(model, false, () => whileMerged(model, build));
}
