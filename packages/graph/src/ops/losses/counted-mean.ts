import type { Value } from "../../ir/value.js";
import { countOp } from "../core/markers.js";
import { div } from "../elementwise/arithmetic.js";
import { equal, where } from "../elementwise/compare.js";

/**
 * total / count for two scalars, where the count depends on the data: the labels that are not ignored, or their
 * weights. With nothing counted it is 0. A step that splits its batch finds the count, and divides by the whole batch's.
 */
export function countedMean(total: Value, count: Value): Value {
  const marked = countOp([count]);
  return div(total, where(equal(marked, 0), 1, marked));
}
