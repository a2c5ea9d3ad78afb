import { invalidArgument } from "@nodegrad/base/internal";
import { ops } from "@nodegrad/graph/internal";
import { apply, compose, elementwise, rearrange } from "./compose.js";
import type { Operand, Tensor } from "./tensor.js";

/**
 * Elements of `a` where the condition holds, and of `b` elsewhere.
 *
 * @example where(x.greater(0), x, x.mul(0.1))
 */
export function where(condition: Tensor, a: Operand, b: Operand): Tensor {
  if (typeof condition === "number") throw invalidArgument("where", "the condition", "a bool Tensor", condition);
  return elementwise("where", condition, a, b);
}

/**
 * Joins tensors along an axis that they already have.
 *
 * @example concat([a, b], 1)
 */
export function concat(tensors: readonly Tensor[], axis = 0): Tensor {
  return join("concat", tensors, axis);
}

/**
 * The same values, through which no gradient flows.
 *
 * @example prediction.sub(stopGradient(target))
 */
export function stopGradient(x: Tensor): Tensor {
  return rearrange("stopGradient", [x]);
}

/**
 * x Wᵀ + bias, for x [..., in], a weight [out, in] and a bias [out].
 *
 * @example linear(zeros([8, 3]), zeros([5, 3])).shape // [8, 5]
 */
export function linear(x: Tensor, weight: Tensor, bias?: Tensor): Tensor {
  return apply("linear", bias === undefined ? [x, weight] : [x, weight, bias]);
}

/**
 * Joins tensors of one shape along a new axis.
 *
 * @example stack([zeros([3]), ones([3])]).shape // [2, 3]
 */
export function stack(tensors: readonly Tensor[], axis = 0): Tensor {
  return join("stack", tensors, axis);
}

/**
 * Class ids as float32 rows with one 1 each.
 *
 * @example oneHot(tensor([2n]), 3).toArray() // [[0, 0, 1]]
 */
export function oneHot(labels: Tensor, classes: number): Tensor {
  return apply("oneHot", [labels], classes);
}

function join(name: "concat" | "stack", tensors: readonly Tensor[], axis: number): Tensor {
  if (!Array.isArray(tensors) || tensors.length === 0) {
    throw invalidArgument(name, "the first argument", "an array of at least one Tensor", tensors);
  }
  return compose(name, tensors, axis, (values) => ops[name](values, axis), { exact: true });
}
