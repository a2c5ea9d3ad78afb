import type { Value } from "../../ir/value.js";
import { add, div, mul, sub } from "./arithmetic.js";
import { defineUnary } from "./define.js";
import { sqrt, square } from "./unary.js";

/** A function that ONNX has an op for, given with its derivative. The runtime has few of these for float64. */
function define(type: string, slope: (x: Value, y: Value) => Value): (x: Value) => Value {
  return defineUnary(type.toLowerCase(), {
    onnx: type,
    atLeast: "float",
    gradient: ({ upstream, inputs: [x], output }) => mul(upstream, slope(x, output)),
  });
}

/** 1 - x², without cancelling near ±1. */
function complement(x: Value): Value {
  return mul(sub(1, x), add(1, x));
}

export const tan = define("Tan", (_, y) => add(square(y), 1));
export const asin = define("Asin", (x) => div(1, sqrt(complement(x))));
export const acos = define("Acos", (x) => div(-1, sqrt(complement(x))));
export const atan = define("Atan", (x) => div(1, add(square(x), 1)));
export const sinh: (x: Value) => Value = define("Sinh", (x) => cosh(x));
export const cosh: (x: Value) => Value = define("Cosh", (x) => sinh(x));
export const asinh = define("Asinh", (_, y) => div(1, cosh(y)));
export const acosh = define("Acosh", (_, y) => div(1, sinh(y)));
export const atanh = define("Atanh", (x) => div(1, complement(x)));
