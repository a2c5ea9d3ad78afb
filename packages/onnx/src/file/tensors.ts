import { create } from "@bufbuild/protobuf";
import { NodegradError } from "@nodegrad/base/internal";
import {
  allocateArray,
  arrayOver,
  type ConcreteType,
  countOf,
  DTYPES,
  type DType,
  formatShape,
  loadElement,
  MAX_TENSOR_BYTES,
  storeElement,
  type TypedArray,
} from "@nodegrad/graph/internal";
import {
  TensorProto_DataType as DataType,
  type NodeProto,
  type SparseTensorProto,
  type TensorProto,
  TensorProtoSchema,
} from "onnx-buf";
import { badFile, changed, labelOf, WHERE } from "./protos.js";

const DTYPE_OF = new Map(Object.entries(DTYPES).map(([dtype, { onnx }]) => [onnx as number, dtype as DType]));

/** By ONNX's number for the type. Strings have no fixed size. */
const BITS = [0, 32, 8, 8, 16, 16, 32, 64, 0, 8, 16, 64, 32, 64, 64, 128, 16, 8, 8, 8, 8, 4, 4, 4, 8, 2, 2];
const MOST_AXES = 32;

/** Undefined for a type that a `Tensor` cannot hold. The runtime computes nothing on complex numbers. */
export function dtypeOf(elementType: number): DType | undefined {
  const dtype = DTYPE_OF.get(elementType);
  return dtype && !DTYPES[dtype].part ? dtype : undefined;
}

export function typeName(elementType: number): string {
  return DTYPE_OF.get(elementType) ?? DataType[elementType]?.toLowerCase() ?? `type ${elementType}`;
}

function shapeOf({ dims }: Pick<TensorProto, "dims">): number[] {
  return dims.map(Number);
}

export function tensorTypeOf(proto: TensorProto): ConcreteType | undefined {
  const dtype = dtypeOf(proto.dataType);
  return dtype && { dtype, shape: shapeOf(proto) };
}

function describeTensor(proto: TensorProto): string {
  return `the tensor ${JSON.stringify(proto.name)}, ${typeName(proto.dataType)} ${formatShape(shapeOf(proto).slice(0, MOST_AXES))},`;
}

/** The bytes that a tensor's type and shape call for, if those make sense. */
export function declaredBytes(proto: TensorProto): number {
  const bits = BITS[proto.dataType];
  if (!bits && proto.dataType !== DataType.STRING) throw badFile(`${describeTensor(proto)} has no known element type.`);
  if (proto.dims.length > MOST_AXES || proto.dims.some((size) => size < 0n || size > Number.MAX_SAFE_INTEGER)) {
    throw badFile(`${describeTensor(proto)} needs at most ${MOST_AXES} sizes, each from 0 to 2⁵³.`);
  }
  return proto.dims.includes(0n) ? 0 : Math.ceil((countOf(shapeOf(proto)) * bits) / 8);
}

/** The list that holds the elements unless they are raw bytes, and how many bytes one of its entries stands for. */
function listOf(proto: TensorProto): [list: readonly (number | bigint)[], bytes: number] {
  const { dataType: type } = proto;
  if (type === DataType.FLOAT || type === DataType.COMPLEX64) return [proto.floatData, 4];
  if (type === DataType.DOUBLE || type === DataType.COMPLEX128) return [proto.doubleData, 8];
  if (type === DataType.INT64) return [proto.int64Data, 8];
  const bytes = Math.ceil(BITS[type] / 8);
  return [type === DataType.UINT32 || type === DataType.UINT64 ? proto.uint64Data : proto.int32Data, bytes];
}

/** Refuses a tensor whose data is not as long as its shape says. Nothing is allocated before this. */
export function checkTensor(proto: TensorProto): void {
  const needed = declaredBytes(proto);
  const [list, bytes] = listOf(proto);
  const [expected, found, unit] =
    proto.dataType === DataType.STRING
      ? [countOf(shapeOf(proto)), proto.stringData.length, "strings"]
      : [needed, proto.rawData.length || list.length * bytes, "bytes"];
  if (found !== expected) throw sizeLies(proto, expected, found, unit);
}

export function sizeLies(proto: TensorProto, expected: number, found: number, unit = "bytes"): NodegradError {
  return badFile(`${describeTensor(proto)} needs ${expected} ${unit}, but has ${found}. The file is damaged.`);
}

export function requireFit(proto: TensorProto, most = MAX_TENSOR_BYTES): void {
  if (declaredBytes(proto) <= most) return;
  throw new NodegradError("TOO_LARGE", WHERE, `${describeTensor(proto)} takes more than ${most / 2 ** 20} MiB.`);
}

/** The elements of a checked tensor. Raw data that has a buffer to itself is used as it is, and all else is copied. */
export function elementsOf(proto: TensorProto, dtype: DType): TypedArray {
  const { rawData } = proto;
  const isOwn = rawData.length > 0 && rawData.length === rawData.buffer.byteLength;
  const array = isOwn ? arrayOver(rawData, dtype) : allocateArray(dtype, countOf(shapeOf(proto)));
  if (rawData.length === 0) (array as Float64Array).set(listOf(proto)[0] as number[]);
  else if (!isOwn) new Uint8Array(array.buffer).set(rawData);
  return dtype === "bool" ? (array as Uint8Array).map((byte) => Number(byte !== 0)) : array;
}

/** As JavaScript values, for a tensor that is small. Bools are 0 and 1. */
export function numbersIn(array: TypedArray, dtype: DType): (number | bigint)[] {
  return Array.from({ length: array.length }, (_, index) => {
    const element = loadElement(array, index, dtype);
    return typeof element === "bigint" && !Number.isSafeInteger(Number(element)) ? element : Number(element);
  });
}

export function bytesOf({ buffer, byteOffset, byteLength }: ArrayBufferView): Uint8Array<ArrayBuffer> {
  return new Uint8Array(buffer as ArrayBuffer, byteOffset, byteLength);
}

export function makeTensor(
  values: readonly (number | bigint)[],
  { shape, dtype }: ConcreteType,
  name = "",
): TensorProto {
  const array = allocateArray(dtype, values.length);
  for (const [index, value] of values.entries()) storeElement(WHERE, array, index, value, dtype);
  return create(TensorProtoSchema, {
    name,
    dataType: DTYPES[dtype].onnx,
    dims: shape.map(BigInt),
    rawData: bytesOf(array),
  });
}

/** The same name, type and notes, with other data or none. */
export function withData(proto: TensorProto, data?: ArrayBufferView): TensorProto {
  const { name, dataType, dims, docString, metadataProps } = proto;
  const notes = docString ? { docString, metadataProps } : { metadataProps };
  return create(TensorProtoSchema, { name, dataType, dims, ...notes, rawData: data && bytesOf(data) });
}

/** The value of a `Constant` node, under the name of its output. */
export function constantOf(node: NodeProto): TensorProto {
  const [attribute, name] = [node.attribute.at(0), node.output.at(0) ?? ""];
  const strings = (stringData: Uint8Array<ArrayBuffer>[], dims: bigint[]): TensorProto =>
    create(TensorProtoSchema, { name, dataType: DataType.STRING, dims, stringData });
  switch (attribute?.name) {
    case "value_float":
      return makeTensor([attribute.f], { shape: [], dtype: "float32" }, name);
    case "value_floats":
      return makeTensor(attribute.floats, { shape: [attribute.floats.length], dtype: "float32" }, name);
    case "value_int":
      return makeTensor([attribute.i], { shape: [], dtype: "int64" }, name);
    case "value_ints":
      return makeTensor(attribute.ints, { shape: [attribute.ints.length], dtype: "int64" }, name);
    case "value_string":
      return strings([attribute.s], []);
    case "value_strings":
      return strings(attribute.strings, [BigInt(attribute.strings.length)]);
    default:
      if (attribute?.t) return changed(attribute.t, { name });
      throw badFile(`the node ${labelOf(node)} has no value.`);
  }
}

/** A sparse tensor in full. Its parts are checked already, and `most` bounds the bytes of the result. */
export function densified({ values, indices, dims }: SparseTensorProto, most: number): TensorProto {
  const dtype = values && dtypeOf(values.dataType);
  if (!values || !dtype || indices?.dataType !== DataType.INT64) {
    throw badFile(`the sparse tensor ${JSON.stringify(values?.name ?? "")} needs numbers, and int64 indices.`);
  }
  const whole = changed(values, { dims });
  requireFit(whole, most);
  const [entries, positions] = [elementsOf(values, dtype), elementsOf(indices, "int64")];
  const array = allocateArray(dtype, countOf(shapeOf(whole)));
  // Each entry has one flat position, or one for each axis.
  const sizes = indices.dims.length === 1 ? [array.length] : shapeOf(whole);
  for (let entry = 0; entry < entries.length; entry++) {
    const flat = sizes.reduce((sum, size, axis) => {
      const position = Number(positions[entry * sizes.length + axis]);
      if (position >= 0 && position < size) return sum * size + position;
      throw badFile(`${describeTensor(whole)} is sparse, and its entry ${entry} lies outside it.`);
    }, 0);
    array[flat] = entries[entry];
  }
  return withData(whole, array);
}
