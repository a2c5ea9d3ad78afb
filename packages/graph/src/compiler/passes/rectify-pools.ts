import { floatRelu } from "../../ops/elementwise/unary.js";
import { maxPoolOp } from "../../ops/images/pool-primitives.js";
import { reshape, reshapeOp } from "../../ops/movement/reshape.js";
import { type Pass, patterns } from "./patterns.js";

/** Tells a max pool that only a ReLU reads it, which saves it two passes over its input. */
export const rectifyPools: Pass = patterns({
  relu: ({ inputs: [x], shape }, isUsedOnce) => {
    const pool = reshapeOp.matches(x) ? x.inputs[0] : x;
    const window = maxPoolOp.attributesOf(pool);
    if (!window || window.rectified || !isUsedOnce(0) || (pool !== x && !isUsedOnce(0, 0))) return undefined;
    return floatRelu(reshape(maxPoolOp(pool.inputs, { ...window, rectified: true }), shape));
  },
});
