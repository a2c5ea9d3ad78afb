import { knownElements } from "../known.js";
import { add } from "../ops/arithmetic.js";
import { cast } from "../ops/cast.js";
import { checkOp } from "../ops/markers.js";
import { defineOp, type Value } from "../value.js";
import { rewrite } from "../walk.js";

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
export function enforceChecks(roots: readonly Value[]): Value[] {
  return rewrite(roots, (node) => {
    const failure = checkOp.attributesOf(node);
    if (failure === undefined) return node;
    const [x, invalid] = node.inputs;
    if (knownElements(invalid)?.every((element) => element === 0)) return x;
    const label = `${failure.where}_${failure.code}`.replace(/\W+/g, "_");
    return add(x, cast(zerosOrRefusalOp([invalid], label), x.dtype));
  });
}
