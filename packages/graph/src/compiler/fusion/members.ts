// The nodes that an elementwise kernel can compute, and where each finds its operands.
import type { Value } from "../../ir/value.js";
import { reshapeOp } from "../../ops/movement/reshape.js";
import { sumOp } from "../../ops/reductions/reduce.js";
import { type Dim, sameDim } from "../../types/dim.js";
import { type Shape, sizeOf } from "../../types/shape.js";
import { MOST_RANK } from "../kernels/call.js";
import { broadcastStrides, denseStrides, isMovement, viewOf } from "../kernels/views.js";
import { constantBits, type Formula, formulasOf, hasLanes } from "./formulas.js";
import { type Run, runsOf } from "./space.js";

/** A tensor that is read from memory. */
export interface Leaf {
  /** Equal for the same elements in the same order. */
  readonly key: string;
  readonly base: Value;
  readonly offset: Dim;
  readonly runs: readonly Run[];
}

/** Another member has the same flat index, and need not be stored in between. */
export type Operand = { readonly bits: number } | { readonly leaf: Leaf } | { readonly member: Member };

export interface Member {
  readonly node: Value;
  /** How many elements it goes through. */
  readonly count: Dim;
  readonly operands: readonly Operand[];
  readonly formulas: readonly Formula[];
  /** For a sum: where each term goes. */
  readonly sums?: readonly Run[];
}

export function withoutReshapes(value: Value): Value {
  return reshapeOp.matches(value) ? withoutReshapes(value.inputs[0]) : value;
}

export function leafOf(base: Value, offset: Dim, runs: readonly Run[]): Leaf {
  return { key: `${base.id} ${offset} ${runs.map(({ inner, stride }) => `${inner}:${stride}`)}`, base, offset, runs };
}

export function wholeLeaf(base: Value): Leaf {
  return leafOf(base, 0, runsOf([sizeOf(base.shape)], [1]));
}

const COPY: readonly Formula[] = [[0]];

/** `members` has those that come before it. */
export function memberOf(node: Value, members: ReadonlyMap<Value, Member>): Member | undefined {
  if (node.results || !hasLanes(node) || node.rank > MOST_RANK || node.shape.includes(0)) return undefined;
  const operandIn = (shape: Shape, x: Value): Operand => {
    const source = withoutReshapes(x);
    const member = members.get(source);
    if (member && !member.sums && !isMovement(source) && sameDim(member.count, sizeOf(shape))) return { member };
    const { base, offset, strides } = viewOf(x, "stream");
    const bits = constantBits(base);
    if (bits !== undefined) return { bits };
    return { leaf: leafOf(withoutReshapes(base), offset, runsOf(shape, broadcastStrides(strides, x.shape, shape))) };
  };

  const [first] = node.inputs;
  if (sumOp.matches(node) && node.dtype === "float32") {
    const sums = runsOf(first.shape, broadcastStrides(denseStrides(node.shape), node.shape, first.shape));
    return { node, count: sizeOf(first.shape), operands: [operandIn(first.shape, first)], formulas: COPY, sums };
  }
  const count = sizeOf(node.shape);
  if (isMovement(node)) {
    if (reshapeOp.matches(node) || viewOf(node, "stream").base === node) return undefined;
    return { node, count, operands: [operandIn(node.shape, node)], formulas: COPY };
  }
  const formulas = formulasOf(node);
  return formulas && { node, count, operands: node.inputs.map((input) => operandIn(node.shape, input)), formulas };
}
