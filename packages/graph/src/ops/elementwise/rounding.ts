import type { Value } from "../../ir/value.js";
import { isFloat } from "../../types/dtypes.js";
import { stopGradient, withGradient } from "../core/markers.js";
import { type Operand, promote } from "../core/promotion.js";
import { maximum, minimum, sub } from "./arithmetic.js";
import { cast } from "./cast.js";
import { greater, greaterEqual, isNotANumber, less, lessEqual, logicalAnd, maskGradient, where } from "./compare.js";
import { defineUnary } from "./define.js";
import { abs } from "./unary.js";

function defineRounding(name: string, onnx: string): (x: Value) => Value {
  const op = defineUnary(name, { onnx, gradient: () => undefined });
  return (x) => (isFloat(x.dtype) ? op(x) : x);
}

export const floor = defineRounding("floor", "Floor");
export const ceil = defineRounding("ceil", "Ceil");
/** Ties go to the even number. */
export const round = defineRounding("round", "Round");

/** Through comparisons, since the runtime's Sign gives -1 for the int64 2147483648. */
export function sign(x: Value): Value {
  if (x.dtype === "bool") return x;
  const signs = sub(cast(greater(x, 0), x.dtype), cast(less(x, 0), x.dtype));
  return isFloat(x.dtype) ? where(isNotANumber(x), stopGradient(x), signs) : signs;
}

export function isFiniteNumber(x: Value): Value {
  return less(abs(x), Number.POSITIVE_INFINITY);
}

/** Unlike with `maximum` and `minimum`, an element at a bound keeps its whole gradient, as in PyTorch. */
export function clamp(input: Value, least: Operand | undefined, most: Operand | undefined): Value {
  const [x, ...bounds] = promote(
    "clamp",
    [input, least, most].filter((operand) => operand !== undefined),
  );
  const [low, high] = [least === undefined ? undefined : bounds[0], most === undefined ? undefined : bounds.at(-1)];
  const raised = low ? maximum(x, low) : x;
  return withGradient(high ? minimum(raised, high) : raised, [x, ...bounds], ({ upstream, index }) => {
    const [notLow, notHigh] = [low && greaterEqual(x, low), high && lessEqual(raised, high)];
    const both = (a?: Value, b?: Value): Value => (a && b ? logicalAnd(a, b) : ((a ?? b) as Value));
    if (index === 0) return maskGradient(upstream, both(notLow, notHigh));
    return maskGradient(upstream, low && index === 1 ? both(less(x, low), notHigh) : greater(raised, high as Value));
  });
}
