// Images stay channels-last between the kernels that want them so. A kernel's result is marked as laid out in another
// order, and the ops that follow are done in that order too, until the next kernel's transpose cancels it.
import { defineOp, Value } from "../../ir/value.js";
import { rewrite } from "../../ir/walk.js";
import { selectOp } from "../../ops/movement/indexing.js";
import { broadcastOp, broadcastTo, permute, reshape, reshapeOp, transposeOp } from "../../ops/movement/reshape.js";
import { concatOp, narrowOp } from "../../ops/movement/slice.js";
import { sumOp } from "../../ops/reductions/reduce.js";
import { hintedCount, sameShape } from "../../types/shape.js";
import { patterns } from "../passes/patterns.js";
import { scatterRowsOp } from "./scatter.js";
import { reshapedRuns } from "./views.js";

/** Axis i of a value is axis `order[i]` of its data. */
type Order = readonly number[];

const laidOutOp = defineOp<Order>({
  name: "laidOut",
  takesComplex: true,
  infer: ([data], order) => ({ shape: order.map((axis) => data.shape[axis]), dtype: data.dtype }),
});

/** A transpose that `keepLayouts` puts off. */
export function laidOut(data: Value, order: Order): Value {
  return order.every((axis, at) => axis === at) ? data : laidOutOp([data], order);
}

function inverseOf(order: Order): number[] {
  return order.map((_, axis) => order.indexOf(axis));
}

/** A reshape can keep the layout if the axes that it merges lie together in the data. */
function reshapeLaidOut(node: Value, x: Value, order: Order): Value | undefined {
  const long = inverseOf(order).filter((axis) => x.shape[axis] !== 1);
  const runs = reshapedRuns(x.shape, node.shape);
  if (!runs.every(([from]) => from.every((axis, at) => long.indexOf(axis) === long.indexOf(from[0]) + at)))
    return undefined;
  const axes = runs.toSorted(([a], [b]) => order[a[0]] - order[b[0]]).flatMap(([, to]) => to);
  // An axis of size 1 stays behind the one before it, with which it is merged if it is broadcast.
  for (const axis of node.shape.keys()) if (!axes.includes(axis)) axes.splice(axes.indexOf(axis - 1) + 1, 0, axis);
  return laidOut(
    reshape(
      x.inputs[0],
      axes.map((axis) => node.shape[axis]),
    ),
    inverseOf(axes),
  );
}

/** Beyond this many ops, a value is transposed as it stands. */
const DEEPEST_SPREAD = 8;

export function keepLayouts(roots: readonly Value[]): Value[] {
  /** Values that are made of smaller ones alone, as a random mask is, and so can be made in any order. By their depth. */
  const spread = new Map<Value, number>();

  const dataOf = (x: Value, order: Order): Value => {
    if (x.rank === 0) return x;
    const [inverse, own] = [inverseOf(order), laidOutOp.attributesOf(x)];
    if (x.rank < order.length)
      return dataOf(
        reshape(own ? permute(x.inputs[0], own) : x, [...order.slice(x.rank).map(() => 1), ...x.shape]),
        order,
      );
    if (own)
      return permute(
        x.inputs[0],
        inverse.map((axis) => own[axis]),
      );
    if (!spread.has(x)) return permute(x, inverse);
    const inputs = x.inputs.map((input) => dataOf(input, order));
    return broadcastOp.matches(x)
      ? broadcastTo(
          inputs[0],
          inverse.map((axis) => x.shape[axis]),
        )
      : x.withInputs(inputs);
  };

  const inLayout = (node: Value): Value | undefined => {
    const laid = node.inputs.filter((input) => laidOutOp.matches(input) && input.rank === node.rank);
    const [first] = node.inputs;
    const firstOrder = first && laidOutOp.attributesOf(first);
    if (firstOrder && reshapeOp.matches(node)) return reshapeLaidOut(node, first, firstOrder);
    if (laid.length === 0) return undefined;
    const leader = laid.reduce((a, b) => (hintedCount(b.shape) > hintedCount(a.shape) ? b : a));
    const order = leader.attributes as Order;
    const made = (attributes: unknown, count = node.inputs.length): Value => {
      const inputs = node.inputs.map((input, at) => (at < count ? dataOf(input, order) : input));
      return laidOut(new Value(node.op, inputs, attributes), order);
    };

    if (node.op.elementwise) return sameShape(leader.shape, node.shape) ? made(node.attributes) : undefined;
    if (concatOp.matches(node)) return made(order[node.attributes as number]);
    if (leader !== first) return undefined;
    if (transposeOp.matches(node) || laidOutOp.matches(node))
      return laidOut(
        first.inputs[0],
        (node.attributes as Order).map((axis) => order[axis]),
      );
    if (broadcastOp.matches(node) && 4 * hintedCount(first.shape) >= hintedCount(node.shape))
      return made(inverseOf(order).map((axis) => node.shape[axis]));
    if (sumOp.matches(node))
      return made((node.attributes as number[]).map((axis) => order[axis]).sort((a, b) => a - b));
    if (selectOp.matches(node)) return made(order[node.attributes as number], 1);
    const along = narrowOp.attributesOf(node) ?? scatterRowsOp.attributesOf(node);
    return along && made({ ...along, axis: order[along.axis] }, 1);
  };

  const moved = rewrite(roots, (node) => {
    const result = inLayout(node);
    if (result) return result;
    const whole = broadcastOp.matches(node) ? [] : node.inputs.filter(({ shape }) => sameShape(shape, node.shape));
    const depth = 1 + whole.reduce((most, input) => Math.max(most, spread.get(input) ?? DEEPEST_SPREAD), 0);
    if ((node.op.elementwise || broadcastOp.matches(node)) && depth <= DEEPEST_SPREAD) spread.set(node, depth);
    return node;
  });
  return patterns({ laidOut: ({ inputs: [data], attributes }) => permute(data, attributes as Order) })(moved);
}
