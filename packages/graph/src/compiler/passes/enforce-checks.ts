import { knownElements } from "../../ir/known.js";
import { defineOp } from "../../ir/value.js";
import type { Failure } from "../../ops/core/markers.js";
import { add } from "../../ops/elementwise/arithmetic.js";
import { cast } from "../../ops/elementwise/cast.js";
import { type Pass, patterns } from "./patterns.js";

/** ONNX has no assertion, but a Gather must refuse entry 1 of a table of one zero. Its error gives the node's name. */
const zerosOrRefusalOp = defineOp<string>({
  name: "zerosOrRefusal",
  infer: ([invalid]) => ({ shape: invalid.shape, dtype: "int32" }),
  lower: (onnx, { inputs: [invalid], attributes: label }) => {
    const inputs = [onnx.literal([0], { shape: [1], dtype: "int32" }), onnx.cast(invalid, "int32")];
    const name = onnx.freshName(label);
    onnx.nodes.push({ type: "Gather", inputs, outputs: [name], attributes: {} });
    return name;
  },
});

/** For an export, which runs without us: each check becomes nodes that make the runtime fail where it does not hold. */
export const enforceChecks: Pass = patterns({
  check: ({ inputs: [x, invalid], attributes }) => {
    if (knownElements(invalid)?.every((element) => element === 0)) return x;
    const { where, code } = attributes as Failure;
    return add(x, cast(zerosOrRefusalOp([invalid], `${where}_${code}`.replace(/\W+/g, "_")), x.dtype));
  },
});
