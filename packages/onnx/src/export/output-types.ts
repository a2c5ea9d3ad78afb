import { create } from "@bufbuild/protobuf";
import { NodegradError } from "@nodegrad/base/internal";
import {
  type Dim,
  DTYPES,
  type DType,
  exampleOf,
  input,
  symbolicAxis,
  type TensorType,
} from "@nodegrad/graph/internal";
import { ones, type Tensor } from "@nodegrad/tensor";
import { TypeProtoSchema, type ValueInfoProto } from "onnx-buf";
import { EVALUATION, evaluate } from "../evaluate.js";
import { changed } from "../file/protos.js";
import { record } from "../forward.js";
import type { Parts } from "../parts.js";
import { portOf } from "../signature.js";

/** Without examples, these are tried in turn for every dynamic axis but the first. */
const SIZES = [8, 64, 224, 1];
const BATCH = 2;

interface Declared {
  readonly dtype: DType;
  readonly shape: readonly (number | string | null)[];
}

/** The outputs, each with the dtype and the axes that ONNX's checker demands. An inner tensor seldom has them. */
export function typedOutputs(parts: Parts, examples: readonly Tensor[] | undefined): ValueInfoProto[] {
  const { output } = parts.network.graph;
  const isTyped = ({ type }: ValueInfoProto): boolean =>
    type?.value.case !== undefined && (type.value.case !== "tensorType" || type.value.value.shape !== undefined);
  if (output.every(isTyped)) return output;
  const found = learnTypes(parts, examples);
  return output.map((info, index) => {
    if (isTyped(info)) return info;
    const dim = found[index].shape.map((size) => {
      if (size === null) return {};
      return typeof size === "number"
        ? { value: { case: "dimValue", value: BigInt(size) } as const }
        : { value: { case: "dimParam", value: size } as const };
    });
    const value = { elemType: DTYPES[found[index].dtype].onnx, shape: { dim } };
    return changed(info, { type: create(TypeProtoSchema, { value: { case: "tensorType", value } }) });
  });
}

function learnTypes(parts: Parts, examples: readonly Tensor[] | undefined): Declared[] {
  const ports = parts.network.inputs.map(portOf);
  const labels = new Map<string, string | null>();
  const typesAt = (size: number): TensorType[] =>
    ports.map(({ name, dtype, shape }, index) => ({
      dtype: dtype ?? examples?.[index].dtype ?? "float32",
      shape: (shape ?? examples?.[index].shape.map(() => null) ?? []).map((declared, axis): Dim => {
        if (typeof declared === "number") return declared;
        // A name in a file may be any text, and would be confused with arithmetic on other names.
        const key = `axis${Buffer.from(declared ?? `${name}:${axis}`).toString("hex")}`;
        labels.set(key, declared);
        return symbolicAxis({ name: key, example: examples?.[index].shape[axis] ?? (axis === 0 ? BATCH : size) });
      }),
    }));
  const bySymbols = (types: readonly TensorType[]): Declared[] => {
    const values = [...types, ...parts.tensors.values()].map((type, index) => input(type, index));
    return evaluate(parts, values).outputs.map(({ dtype, shape }) => ({
      dtype,
      shape: shape.map((dim) => (typeof dim === "number" ? dim : (labels.get(dim.key) ?? null))),
    }));
  };
  const byRunning = (types: readonly TensorType[]): Declared[] => {
    const device = parts.tensors.values().next().value?.device;
    const inputs = examples ?? types.map(({ shape, dtype }) => ones(shape.map(exampleOf), { dtype, device }));
    return record(parts, inputs, EVALUATION).map(({ dtype, shape }) => ({ dtype, shape: shape.map(() => null) }));
  };

  let cause: Error | undefined;
  for (const learn of [bySymbols, byRunning]) {
    for (const size of examples ? [0] : SIZES) {
      try {
        return learn(typesAt(size));
      } catch (error) {
        cause ??= error as Error;
      }
    }
  }
  const problem = `the file does not give the types of the outputs, and the model fails on the inputs tried (${cause?.message})`;
  throw new NodegradError("EXPORT_FAILED", "saveOnnx", `${problem} Pass examples as inputs.`, { cause });
}
