import type { Value } from "../../ir/value.js";
import { rewrite, useCounts } from "../../ir/walk.js";
import { add, mul, sub } from "../../ops/elementwise/arithmetic.js";
import { neg } from "../../ops/elementwise/unary.js";
import { full, reshape } from "../../ops/movement/reshape.js";
import { sumOp } from "../../ops/reductions/reduce.js";
import { specialize } from "../../types/dim.js";
import { countOf, sameShape } from "../../types/shape.js";
import { blockedConv, forEachLane } from "./blocked-kernels.js";

/** On a shorter row, the kernel's set-up costs more than a pass. */
const LEAST_ROW = 256;
/** How many products one lane adds up, which bounds its rounding error. */
const MOST_TERMS = 512;

const PLAIN_SLIDING = { stride: [1, 1], padding: [0, 0], dilation: [1, 1] } as const;

/** x scale + shift + other, where the scale and the shift have one number for each row along axis 0. */
interface Affine {
  readonly x: Value;
  readonly scale: Value;
  readonly shift?: Value;
  readonly other?: Value;
}

/**
 * Batch norm on batch-last images is a chain of passes over memory, with one number for each channel. The blocked
 * depthwise kernel does several at once: with a filter of one tap it scales, shifts and adds, and with a whole row as
 * its filter it sums products without storing them.
 */
export function fuseRows(roots: readonly Value[], block: number): Value[] {
  const uses = useCounts(roots);
  const affines = new Map<Value, Affine>();
  return rewrite(roots, (node, original) => {
    const isUsedOnce = (index: number): boolean => uses.get(original.inputs[index]) === 1;
    const [first, second] = node.inputs;
    const axes = sumOp.attributesOf(node);
    if (axes && mul.matches(first) && isUsedOnce(0) && hasLongRows(first, block) && isPerRow(node, first)) {
      const [a, b] = first.inputs;
      return sameShape(a.shape, b.shape) ? reshape(sumOfProducts(a, b, block), node.shape) : node;
    }
    if (!hasLongRows(node, block)) return node;
    if (mul.matches(node) && sameShape(first.shape, node.shape) && isPerRow(second, node)) {
      affines.set(node, { x: first, scale: second });
    }
    if (!add.matches(node) && !sub.matches(node)) return node;

    const affineAt = (index: number): Affine | undefined =>
      isUsedOnce(index) ? affines.get(node.inputs[index]) : undefined;
    const [left, right] = [affineAt(0), affineAt(1)];
    const extended = add.matches(node)
      ? (plus(left, second) ?? plus(right, first))
      : (plus(right && negated(right), first) ?? (isPerRow(second, node) ? plus(left, neg(second)) : undefined));
    if (extended === undefined) return node;
    const fused = applied(extended, block);
    affines.set(fused, extended);
    return fused;
  });
}

function hasLongRows({ shape, dtype }: Value, block: number): boolean {
  const length = countOf(shape.slice(1));
  return dtype === "float32" && length >= LEAST_ROW && length % block === 0;
}

function isPerRow(value: Value, of: Value): boolean {
  return sameShape(
    value.shape,
    of.shape.map((size, axis) => (axis === 0 ? size : 1)),
  );
}

function plus(affine: Affine | undefined, term: Value): Affine | undefined {
  if (affine === undefined) return undefined;
  const { x, shift, other } = affine;
  if (isPerRow(term, x)) return { ...affine, shift: shift ? add(shift, term) : term };
  return !other && sameShape(term.shape, x.shape) ? { ...affine, other: term } : undefined;
}

function negated({ x, scale, shift, other }: Affine): Affine | undefined {
  return other ? undefined : { x, scale: neg(scale), shift: shift && neg(shift) };
}

function applied({ x, scale, shift = full(scale.shape, 0, "float32"), other }: Affine, block: number): Value {
  const groups = specialize(x.shape[0]) * block;
  const lanes = (rows: Value): Value => reshape(rows, [1, groups, 1, -1]);
  const [filters, bias] = [reshape(scale, [-1, 1, 1, 1]), reshape(shift, [-1])].map((part) => forEachLane(part, block));
  return reshape(blockedConv(lanes(x), filters, { ...PLAIN_SLIDING, groups }, bias, other && lanes(other)), x.shape);
}

function sumOfProducts(a: Value, b: Value, block: number): Value {
  const length = countOf(a.shape.slice(1)) / block;
  let terms = Math.min(length, MOST_TERMS);
  while (length % terms !== 0) terms--;
  const groups = countOf(a.shape) / terms;
  const lanes = blockedConv(reshape(a, [1, groups, 1, terms]), reshape(b, [groups, 1, 1, terms]), {
    ...PLAIN_SLIDING,
    groups,
  });
  return sumOp([reshape(lanes, [a.shape[0], -1])], [1]);
}
