import type { Value } from "../../ir/value.js";
import type { Convolution } from "../../ops/images/conv-primitives.js";
import {
  fixedPlane,
  fold,
  fromBatchLast,
  isPointwise,
  toBatchLast,
  unfold,
  type Window,
} from "../../ops/images/windows.js";
import { reshape } from "../../ops/movement/reshape.js";
import { padAxis } from "../../ops/movement/slice.js";
import { product } from "../../ops/reductions/matmul.js";
import { mean } from "../../ops/reductions/reduce.js";
import { countOf } from "../../types/shape.js";
import { type Pass, type Pattern, patterns } from "./patterns.js";

/** One matrix per group, whose rows come from the first `rowAxes` axes. */
function matrices(x: Value, rowAxes: number, { groups }: Convolution): Value {
  const matrix = [countOf(x.shape.slice(0, rowAxes)) / groups, countOf(x.shape.slice(rowAxes))];
  return reshape(x, groups === 1 ? matrix : [groups, ...matrix]);
}

function columnsOf(images: Value, convolution: Convolution): Value {
  return matrices(unfold(toBatchLast(images), convolution.window, 0), 2, convolution);
}

function imagesLike({ shape }: Value, elements: Value): Value {
  return fromBatchLast(reshape(elements, [...shape.slice(1), shape[0]]));
}

function inFloat64<A>(build: (node: Value, attributes: A) => Value): Pattern {
  return (node) => (node.dtype === "float64" ? build(node, node.attributes as A) : undefined);
}

/** No provider has Conv or AveragePool for float64. */
export const unfoldFloat64: Pass = patterns({
  avgPool2d: inFloat64<Window>((node, window) =>
    imagesLike(node, mean(unfold(toBatchLast(node.inputs[0]), window, 0), 1)),
  ),
  conv2d: inFloat64<Convolution>((node, convolution) => {
    const [x, weight, bias] = node.inputs;
    const offsets = bias && matrices(bias, 1, convolution);
    return imagesLike(
      node,
      product(matrices(weight, 1, convolution), columnsOf(x, convolution), [false, false], offsets),
    );
  }),
  conv2dInputGradient: inFloat64<Convolution>((node, convolution) => {
    const [[batch, channels], { window }] = [node.shape, convolution];
    const [upstream, weight] = [toBatchLast(node.inputs[0]), node.inputs[1]].map((x) => matrices(x, 1, convolution));
    if (isPointwise(window)) return imagesLike(node, product(weight, upstream, [true, false]));
    const columns = product(weight, padAxis(upstream, upstream.rank - 1, 0, batch), [true, false]);
    const plane = fixedPlane("conv2d", node.shape.slice(2));
    return fromBatchLast(fold(reshape(columns, [channels, countOf(window.kernel), -1, batch]), plane, window));
  }),
  conv2dWeightGradient: inFloat64<Convolution>(({ inputs: [x, upstream], shape }, convolution) =>
    reshape(product(matrices(toBatchLast(upstream), 1, convolution), columnsOf(x, convolution), [false, true]), shape),
  ),
});
