import type { Value } from "../../ir/value.js";
import { topologicalOrder } from "../../ir/walk.js";
import { inputOp } from "../../ops/core/leaves.js";
import { sameShape } from "../../types/shape.js";
import type { Write } from "../computation.js";

/**
 * Chooses the nodes that run in a second graph, whose outputs are bound onto the targets of the writes.
 *
 * Overwriting an input is right only if every read of it comes first, and the runtime promises no order but that
 * of the data. So a node joins the second graph only if it is elementwise, and if each target that it reads is
 * written by the node itself or by one that depends on it. All else is computed beforehand, into other buffers;
 * at worst the second graph merely copies. A node that replaces some rows of its own target joins too.
 */
export function chooseInPlaceNodes(results: readonly Value[], writes: readonly Write[]): Set<Value> {
  const newValues = new Map(writes.map(({ target, value }) => [target, value]));
  const order = topologicalOrder([...results, ...newValues.values()]);

  const late = new Set<Value>();
  for (const node of order) {
    const follows = (input: Value): boolean =>
      (newValues.has(input) || late.has(input)) && sameShape(input.shape, node.shape);
    if (node.op.elementwise && node.inputs.some(follows)) late.add(node);
    if (node.op.overwritesFirstInput && newValues.get(node.inputs[0]) === node) late.add(node);
  }
  // What is computed early needs its inputs early.
  const bringForward = (values: readonly Value[]): void => {
    for (const node of topologicalOrder(values, (value) => late.has(value))) late.delete(node);
  };
  // So is what gets broadcast, such as Adam's corrections, which leaves each weight's update independent of the rest.
  const earlyInputs = (node: Value): readonly Value[] =>
    late.has(node)
      ? node.inputs.filter(({ shape }) => node.op.elementwise && !sameShape(shape, node.shape))
      : node.inputs;
  bringForward([...results, ...order.flatMap(earlyInputs)]);

  const readsTooLate = (node: Value): boolean =>
    node.inputs.some((input) => {
      const writer = newValues.get(input);
      return writer !== undefined && !topologicalOrder([writer], (value) => late.has(value)).includes(node);
    });
  for (let unsafe = [...late].filter(readsTooLate); unsafe.length > 0; unsafe = [...late].filter(readsTooLate)) {
    bringForward(unsafe);
  }
  postpone(order, late, new Set([...results, ...newValues.values()]), newValues);
  return late;
}

/**
 * Adds each function of one tensor, such as a gradient's square, that only the second graph needs. Then that tensor
 * is carried once, and not several things made from it. Inputs need no carrying.
 */
function postpone(order: readonly Value[], late: Set<Value>, early: Set<Value>, targets: Map<Value, Value>): void {
  for (const node of order.toReversed()) {
    const tensors = [...new Set(node.inputs.filter(({ rank }) => rank > 0))];
    const areAlike = tensors.every(({ dtype, shape }) => dtype === node.dtype && sameShape(shape, node.shape));
    const isOfOne = areAlike && tensors.length > 0 && tensors.filter((value) => !inputOp.matches(value)).length <= 1;
    const isFree = !early.has(node) && !node.inputs.some((input) => targets.has(input));
    if (node.op.elementwise && isOfOne && isFree) late.add(node);
    if (!late.has(node)) for (const input of node.inputs) early.add(input);
  }
}

/**
 * The values that the second graph reads and does not compute. `fromMemory` can be read where they are; `carried`
 * must be left for it by the first graph.
 */
export function boundaryOf(
  late: ReadonlySet<Value>,
  writes: readonly Write[],
): { fromMemory: Value[]; carried: Value[] } {
  const targets = new Set(writes.map(({ target }) => target));
  const operands = [...late].flatMap((node) => node.inputs).filter((value) => !late.has(value));
  const copied = writes.map(({ value }) => value).filter((value) => !late.has(value));
  // In a swap, a target is another's new value. It is set aside first, as nothing orders two copies.
  const setAside = new Set(copied.filter((value) => targets.has(value)));
  const all = [...new Set([...operands, ...copied])];
  return {
    fromMemory: all.filter((value) => inputOp.matches(value) && !setAside.has(value)),
    carried: all.filter((value) => !inputOp.matches(value) || setAside.has(value)),
  };
}
