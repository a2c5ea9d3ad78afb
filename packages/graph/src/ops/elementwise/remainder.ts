import { div, mul, sub } from "./arithmetic.js";
import { defineBinary } from "./define.js";
import { round } from "./rounding.js";

/** a - trunc(a / b) b for floats, without rounding. It has the sign of a. */
export const remainder = defineBinary("remainder", {
  onnx: (onnx, { inputs }) => onnx.node("Mod", inputs, { fmod: 1 }),
  atLeast: "float",
  /** dy = da + (y - a) / b db */
  gradient: ({ upstream, inputs: [a, b], output, index }) =>
    index === 0 ? upstream : mul(upstream, round(div(sub(output, a), b))),
});
