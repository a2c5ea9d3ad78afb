import { create, type MessageInitShape, toBinary } from "@bufbuild/protobuf";
import {
  type AttributeProtoSchema,
  AttributeProto_AttributeType as AttributeType,
  ModelProtoSchema,
  type TensorProtoSchema,
  type ValueInfoProtoSchema,
} from "onnx-buf";
import type { Value } from "../ir/value.js";
import { topologicalOrder } from "../ir/walk.js";
import { specialize } from "../types/dim.js";
import { DTYPES, type TypedArray } from "../types/dtypes.js";
import { storedType, type TensorType } from "../types/shape.js";
import type { Dialect } from "./dialect.js";
import { type Attributes, Emitter, type Initializer, type OnnxNode } from "./emitter.js";

export interface Named {
  readonly name: string;
  readonly value: Value;
}

export interface ModelParts {
  /** The graph is cut at these values, whatever computed them. */
  readonly inputs: readonly Named[];
  readonly outputs: readonly Named[];
  /** Names the nodes that a value is lowered to. A number is added to tell them apart. */
  readonly nameOf?: (value: Value) => string;
  /** Inputs whose data is stored in the model. */
  readonly weights?: readonly (Named & { readonly data: TypedArray })[];
}

/** Lowers a graph to the bytes of an ONNX model. */
export function encodeModel({ inputs, outputs, weights = [], nameOf }: ModelParts, dialect: Dialect = {}): Uint8Array {
  const given = [...inputs, ...weights];
  const onnx = new Emitter(
    [...given, ...outputs].map(({ name }) => name),
    dialect,
  );
  for (const { name, value } of given) onnx.declare(value, name);
  const boundary = new Set(given.map(({ value }) => value));
  const roots = outputs.map(({ value }) => value);
  const [names, schedule] = [[] as string[], dialect.schedule?.(roots)];
  onnx.keepsOrder = schedule !== undefined;
  for (const value of topologicalOrder(schedule ?? roots, (value) => !boundary.has(value))) {
    onnx.lower(value);
    while (nameOf && names.length < onnx.nodes.length) names.push(`${nameOf(value)}${names.length}`);
  }

  const stored = weights.map(({ name, value, data }) => ({ name, type: value, data }));
  const results = new Set(roots.map((root) => onnx.nameOf(root)));
  const model = create(ModelProtoSchema, {
    irVersion: onnx.opsets.irVersion,
    producerName: "nodegrad",
    opsetImport: onnx.opsets.imports,
    graph: {
      name: "main",
      node: nameOutputs(onnx, outputs).map(({ domain, type, inputs, outputs, attributes, verbatim }, index) => ({
        name: outputs[0],
        domain,
        opType: type,
        input: [...inputs],
        output: [...outputs],
        attribute: attributeProtos(attributes),
        ...verbatim,
        ...(index < names.length && { name: names[index] }),
      })),
      initializer: [...stored, ...onnx.initializers].map(tensorProto),
      input: inputs.map(valueInfoProto),
      output: outputs.map(valueInfoProto),
      valueInfo: [...onnx.types].flatMap(([name, value]) => (results.has(name) ? [] : valueInfoProto({ name, value }))),
    },
  });
  return toBinary(ModelProtoSchema, model);
}

/** A node writes straight into its output. Only an input, a constant or a repeated output needs a copy. */
function nameOutputs(onnx: Emitter, outputs: readonly Named[]): OnnxNode[] {
  const computed = new Set(onnx.nodes.flatMap((node) => node.outputs));
  const renamed = new Map<string, string>();
  const copies: OnnxNode[] = [];
  for (const { name, value } of outputs) {
    const source = onnx.nameOf(value);
    if (computed.delete(source)) renamed.set(source, name);
    else copies.push({ type: "Identity", inputs: [source], outputs: [name], attributes: {} });
  }
  const rename = (name: string): string => renamed.get(name) ?? name;
  return [...onnx.nodes, ...copies].map((node) => ({
    ...node,
    inputs: node.inputs.map(rename),
    outputs: node.outputs.map(rename),
  }));
}

function attributeProtos(attributes: Attributes): MessageInitShape<typeof AttributeProtoSchema>[] {
  return Object.entries(attributes).map(([name, value]) => {
    if (typeof value === "number") return { name, type: AttributeType.INT, i: BigInt(value) };
    if (typeof value === "string") return { name, type: AttributeType.STRING, s: new TextEncoder().encode(value) };
    if ("float" in value) return { name, type: AttributeType.FLOAT, f: value.float };
    return { name, type: AttributeType.INTS, ints: value.map(BigInt) };
  });
}

function tensorProto({ name, type: logical, data }: Initializer): MessageInitShape<typeof TensorProtoSchema> {
  const type = storedType(logical);
  return {
    name,
    dataType: DTYPES[type.dtype].onnx,
    dims: type.shape.map((dim) => BigInt(specialize(dim))),
    rawData: new Uint8Array(data.buffer as ArrayBuffer, data.byteOffset, data.byteLength),
  };
}

function valueInfoProto({
  name,
  value,
}: {
  name: string;
  value: TensorType;
}): MessageInitShape<typeof ValueInfoProtoSchema> {
  const { shape, dtype } = storedType(value);
  const dim = shape.map((size) =>
    typeof size === "number"
      ? { value: { case: "dimValue", value: BigInt(size) } as const }
      : { value: { case: "dimParam", value: size.key } as const },
  );
  return {
    name,
    type: { value: { case: "tensorType", value: { elemType: DTYPES[dtype].onnx, shape: { dim } } } },
  };
}
