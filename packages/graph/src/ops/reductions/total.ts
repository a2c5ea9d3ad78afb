import { defineComposite } from "../../autodiff/composite.js";
import type { Value } from "../../ir/value.js";
import { commonDType } from "../../types/dtypes.js";
import { add } from "../elementwise/arithmetic.js";
import { cast } from "../elementwise/cast.js";
import { sum } from "./reduce.js";

export function addSums(values: readonly Value[]): Value {
  return values.map((value) => sum(cast(value, commonDType(value.dtype, "float32")))).reduce((a, b) => add(a, b));
}

const totalOp = defineComposite<undefined>({
  name: "total",
  infer: (values) => [{ shape: [], dtype: values.map(({ dtype }) => dtype).reduce(commonDType, "float32") }],
  decompose: (values) => [addSums(values)],
});

/** The sum of all the elements of some floats, in float32 at least. */
export function sumOfAll(values: readonly Value[]): Value {
  return totalOp(values, undefined)[0];
}
