import { maxPoolOp } from "../ops/pool-primitives.js";
import { reshape, reshapeOp } from "../ops/reshape.js";
import { floatRelu } from "../ops/unary.js";
import type { Value } from "../value.js";
import { rewrite, useCounts } from "../walk.js";

/** Tells a max pool that only a ReLU reads it, which saves it two passes over its input. */
export function rectifyPools(roots: readonly Value[]): Value[] {
  const uses = useCounts(roots);
  const poolIn = ({ inputs: [x] }: Value): Value => (reshapeOp.matches(x) ? x.inputs[0] : x);
  return rewrite(roots, (node, original) => {
    const window = floatRelu.matches(node) ? maxPoolOp.attributesOf(poolIn(node)) : undefined;
    if (!window || window.rectified || [original.inputs[0], poolIn(original)].some((x) => uses.get(x) !== 1))
      return node;
    return floatRelu(reshape(maxPoolOp(poolIn(node).inputs, { ...window, rectified: true }), node.shape));
  });
}
