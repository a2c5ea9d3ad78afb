// A model's bytes, with no copy of its weights. A field is a tag, a length and its bytes, and fields come in any order.
import { type DescField, toBinary } from "@bufbuild/protobuf";
import { BinaryWriter, WireType } from "@bufbuild/protobuf/wire";
import { type GraphProto, GraphProtoSchema, type ModelProto, ModelProtoSchema, TensorProtoSchema } from "onnx-buf";
import { changed } from "./protos.js";
import { withData } from "./tensors.js";

function field({ number }: DescField, pieces: readonly Uint8Array[]): Uint8Array[] {
  const length = pieces.reduce((sum, piece) => sum + piece.length, 0);
  return [new BinaryWriter().tag(number, WireType.LengthDelimited).uint32(length).finish(), ...pieces];
}

export function piecesOf({ graph: whole, ...model }: ModelProto): Uint8Array[] {
  const graph = whole as GraphProto;
  const initializers = graph.initializer.flatMap((tensor) => {
    const data = tensor.rawData.length > 0 ? field(TensorProtoSchema.field.rawData, [tensor.rawData]) : [];
    const rest = toBinary(TensorProtoSchema, data.length > 0 ? withData(tensor) : tensor);
    return field(GraphProtoSchema.field.initializer, [rest, ...data]);
  });
  const nodes = toBinary(GraphProtoSchema, changed(graph, { initializer: [] }));
  return [toBinary(ModelProtoSchema, model), ...field(ModelProtoSchema.field.graph, [nodes, ...initializers])];
}
