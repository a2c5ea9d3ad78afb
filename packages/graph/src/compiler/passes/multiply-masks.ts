import type { Value } from "../../ir/value.js";
import { rewrite } from "../../ir/walk.js";
import { scalarOp } from "../../ops/core/leaves.js";
import { add, div, maximum, mul, sub } from "../../ops/elementwise/arithmetic.js";
import { cast } from "../../ops/elementwise/cast.js";
import { equal, maskGradientOp, notOp, whereOp } from "../../ops/elementwise/compare.js";
import { log, log1p, power, powOp, sqrt } from "../../ops/elementwise/unary.js";
import { hintedCount } from "../../types/shape.js";

/**
 * Masks gradients by multiplying, because the CPU's Where takes ten times as long on an irregular mask.
 *
 * The two differ where a masked gradient is infinite, and that happens in healthy programs: the gradient of
 * sqrt(relu(x)) divides by 0 exactly where ReLU masks it. So Where stays after a division, unless its divisor
 * is known not to be 0.
 */
export function multiplyMasks(roots: readonly Value[]): Value[] {
  const mayBeInfinite = new Set<Value>();
  return rewrite(roots, (node) => {
    if (hasPole(node) || node.inputs.some((input) => input.dtype !== "bool" && mayBeInfinite.has(input))) {
      mayBeInfinite.add(node);
      return node;
    }
    if (!maskGradientOp.matches(node)) return node;
    const [keep, gradient] = node.inputs;
    const masked = (mask: Value): Value => mul(gradient, cast(mask, node.dtype));
    // The opposite mask is usually applied as well, and then this costs one pass.
    const opposite = notOp.matches(keep) && hintedCount(gradient.shape) === hintedCount(node.shape);
    return opposite ? sub(gradient, masked(keep.inputs[0])) : masked(keep);
  });
}

function hasPole(node: Value): boolean {
  return div.matches(node) ? !isNonZero(node.inputs[1]) : [log, log1p, powOp, power].some((op) => op.matches(node));
}

/** Recognises a constant, a norm's √(variance + ε), max(x, ε), where(x = 0, 1, x), and multiples of those. */
function isNonZero(x: Value): boolean {
  const isPositive = (value: Value): boolean => (scalarOp.attributesOf(value)?.value ?? 0) > 0;
  const [first, second, third] = x.inputs;
  if (sqrt.matches(x)) return isNonZero(first) || (add.matches(first) && first.inputs.some(isPositive));
  if (mul.matches(x)) return scalarOp.matches(second) && isNonZero(first);
  if (maximum.matches(x)) return x.inputs.some(isPositive);
  if (!whereOp.matches(x)) return scalarOp.matches(x);
  return (
    equal.matches(first) &&
    first.inputs[0] === third &&
    scalarOp.attributesOf(first.inputs[1])?.value === 0 &&
    isPositive(second)
  );
}
