import { inputOp, scalarOp } from "../ops/core/leaves.js";
import { formatShape, type TensorType } from "../types/shape.js";
import { dataKey } from "./fingerprint.js";
import { resultOp, type Value } from "./value.js";
import { topologicalOrder } from "./walk.js";

const LONGEST_ATTRIBUTES = 200;
/** Their attributes only repeat the type of the result. */
const TOLD_BY_TYPE = new Set(["input", "reshape", "broadcastTo", "cast", "arange"]);

/**
 * A line for each node, with constants in place: `%2 = mul(%1, 0.5) : float32 [4, 3]`.
 */
export function printGraph(roots: readonly Value[]): string {
  const names = new Map<Value, string>();
  const typeOf = ({ dtype, shape }: TensorType): string => `${dtype} ${formatShape(shape)}`;
  const lines: string[] = [];
  for (const node of topologicalOrder(roots)) {
    const { op, inputs, attributes, results } = node;
    const constant = scalarOp.attributesOf(node);
    if (constant || resultOp.matches(node)) {
      names.set(node, constant ? dataKey(constant.value) : `${names.get(inputs[0])}.${attributes}`);
      continue;
    }
    names.set(node, `%${lines.length}`);
    const call = inputOp.matches(node) ? "input" : `${op.name}(${inputs.map((input) => names.get(input)).join(", ")})`;
    const told = attributes === undefined || TOLD_BY_TYPE.has(op.name) ? "" : ` ${dataKey(attributes)}`;
    const shown = told.length > LONGEST_ATTRIBUTES ? `${told.slice(0, LONGEST_ATTRIBUTES)}…` : told;
    lines.push(`%${lines.length} = ${call}${shown} : ${(results ?? [node]).map(typeOf).join(", ")}`);
  }
  return [...lines, `return ${roots.map((root) => names.get(root)).join(", ")}`].join("\n");
}
