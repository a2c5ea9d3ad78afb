import { defineOp, type Value } from "../../ir/value.js";
import type { Dim } from "../../types/dim.js";
import { allocateArray, type DType, storeElement } from "../../types/dtypes.js";
import type { TensorType } from "../../types/shape.js";

interface InputAttributes extends TensorType {
  /** Whatever the caller needs to find the input's data again. The graph never looks inside. */
  readonly source: unknown;
  /** Set when the input stands for a JavaScript number, which takes the dtype of the tensor that it meets. */
  readonly number?: "integer" | "float";
}

export const inputOp = defineOp<InputAttributes>({
  name: "input",
  infer: (_, type) => type,
  lower: () => {
    throw new Error("An input was left out of the model's ports.");
  },
});

export function input({ shape, dtype }: TensorType, source: unknown): Value {
  return inputOp([], { shape, dtype, source });
}

export function numberInput(example: number, source: unknown): Value {
  return inputOp([], { shape: [], dtype: "float32", source, number: Number.isInteger(example) ? "integer" : "float" });
}

export function sourceOf(value: Value): unknown {
  return inputOp.attributesOf(value)?.source;
}

export const scalarOp = defineOp<{ readonly value: number; readonly dtype: DType }>({
  name: "scalar",
  infer: (_, { dtype }) => ({ shape: [], dtype }),
  lower: (onnx, { attributes: { value, dtype } }) => onnx.scalar(value, dtype),
});

export function scalar(value: number, dtype: DType, where = "scalar"): Value {
  storeElement(where, allocateArray(dtype, 1), 0, value, dtype);
  return scalarOp([], { value, dtype });
}

/** The size of a dynamic axis, as an int64 scalar. */
export const dimensionOp = defineOp<Dim>({
  name: "dimension",
  infer: () => ({ shape: [], dtype: "int64" }),
  lower: (onnx, node) => onnx.dimension(node.attributes),
});

export function isNumberInput(value: Value): boolean {
  return inputOp.attributesOf(value)?.number !== undefined;
}

const constantOp = defineOp<TensorType & { readonly values: readonly (number | bigint)[] }>({
  name: "constant",
  infer: (_, type) => type,
  lower: (onnx, { attributes: { values, shape, dtype } }) => onnx.literal(values, { shape, dtype }),
});

/** A small table that is part of the graph. */
export function constant(values: readonly (number | bigint)[], { shape, dtype }: TensorType): Value {
  return constantOp([], { values, shape, dtype });
}
