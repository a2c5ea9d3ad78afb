import { defineOp, type Value } from "../../ir/value.js";
import type { Dim } from "../../types/dim.js";
import type { DType } from "../../types/dtypes.js";
import { cast } from "../elementwise/cast.js";

const arangeOp = defineOp<Dim>({
  name: "arange",
  infer: (_, length) => ({ shape: [length], dtype: "int32" }),
  lower: (onnx, { attributes: length }) => onnx.range(length),
});

/** 0 up to but not including `length`. */
export function arange(length: Dim, dtype: DType): Value {
  return cast(arangeOp([], length), dtype);
}
