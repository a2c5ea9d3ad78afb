import type { Value } from "../../ir/value.js";
import { check } from "../core/markers.js";
import { equal, where } from "./compare.js";
import { defineBinary } from "./define.js";
import { neg } from "./unary.js";

const quotientOp = defineBinary("quotient", { onnx: "Div" });

/** Division of integers that rounds toward 0. The processor traps on a divisor of 0, and on the least integer over -1. */
export function quotient(at: string, a: Value, b: Value): Value {
  const isZero = equal(b, 0);
  const failure = { code: "INVALID_ARGUMENT", where: at, problem: "the divisor at position {position} is 0." } as const;
  const divisor = where(isZero, 1, check(b, isZero, failure));
  if (b.dtype === "uint8") return quotientOp(a, divisor);
  const negates = equal(b, -1);
  return where(negates, neg(a), quotientOp(a, where(negates, 1, divisor)));
}
