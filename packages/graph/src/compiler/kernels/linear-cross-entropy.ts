import type { Backward } from "../../autodiff/composite.js";
import { resultOp, resultsOf, type Value } from "../../ir/value.js";
import { rewrite, topologicalOrder } from "../../ir/walk.js";
import { mul } from "../../ops/elementwise/arithmetic.js";
import { cast } from "../../ops/elementwise/cast.js";
import { unsqueeze } from "../../ops/movement/arrange.js";
import type { Composites } from "../passes/decompose.js";
import { Call, floats, KERNEL_OPS } from "./call.js";
import { withWeight } from "./packed.js";

const SLOPES = 2;

function lossCall([x, weight, ids, counts]: readonly Value[]): Call {
  const start = new Call().sizes(...x.shape, weight.shape[0]).inputs(x);
  return withWeight(start, weight).inputs(cast(ids, "int64"), counts);
}

function measure(inputs: readonly Value[]): Value[] {
  const { shape } = inputs[0];
  return lossCall(inputs)
    .flags(true)
    .run("linearCrossEntropy", [floats([shape[0]]), floats([shape[0], 2]), floats(shape)]);
}

export const LINEAR_CROSS_ENTROPY: Composites = {
  linearCrossEntropy: ({ inputs }) => measure(inputs).slice(0, 1),
  linearCrossEntropyBackward: ({ inputs, attributes }) => {
    const { wanted } = attributes as Backward<undefined>;
    const [[, statistics, slopes], upstream] = [measure(inputs), inputs[inputs.length - 1]];
    const ofWeight = (): Value[] =>
      lossCall(inputs)
        .inputs(statistics, upstream)
        .run("linearCrossEntropyWeightGradient", [floats(inputs[1].shape)]);
    return [...(wanted[0] ? [mul(slopes, unsqueeze(upstream, 1))] : []), ...(wanted[1] ? ofWeight() : [])];
  },
};

/** The slopes are half of the work, and an evaluation does not read them. */
export function dropUnusedSlopes(roots: readonly Value[]): Value[] {
  const results = topologicalOrder(roots).filter((node) => resultOp.attributesOf(node) === SLOPES);
  const needed = new Set(results.map(({ inputs }) => inputs[0]));
  return rewrite(roots, (node, original) => {
    if (!KERNEL_OPS.linearCrossEntropy.matches(node) || needed.has(original)) return node;
    const [losses] = Call.reopened(node)
      .flags(false)
      .run(
        "linearCrossEntropy",
        resultsOf(node)
          .slice(0, SLOPES)
          .map(({ shape }) => floats(shape)),
      );
    return losses.inputs[0];
  });
}
