import { defineOp } from "../../ir/value.js";
import { scalarOp } from "../../ops/core/leaves.js";
import { maximum } from "../../ops/elementwise/arithmetic.js";
import { type Pass, patterns } from "./patterns.js";

const clipOp = defineOp({
  name: "clip",
  elementwise: true,
  infer: ([x]) => x,
  lower: (onnx, { inputs }) => onnx.node("Clip", inputs),
});

/** Clamps between two constants in one pass. The CPU's kernel keeps NaN, as Max and Min do. */
export const fuseClips: Pass = patterns({
  minimum: ({ dtype, inputs: [raised, most] }) => {
    if (dtype !== "float32" || !maximum.matches(raised)) return undefined;
    const [x, least] = raised.inputs;
    const [low, high] = [least, most].map((bound) => scalarOp.attributesOf(bound)?.value ?? Number.NaN);
    return low <= high ? clipOp([x, least, most]) : undefined;
  },
});
