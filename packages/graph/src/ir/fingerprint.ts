import { inputOp } from "../ops/core/leaves.js";
import { SymbolicDim } from "../types/dim.js";
import type { Value } from "./value.js";
import { topologicalOrder } from "./walk.js";

/** Text that is equal for equal plain data. Unlike JSON, it tells NaN, the infinities and -0 apart. */
export function dataKey(data: unknown): string {
  if (typeof data === "number") return Object.is(data, -0) ? "-0" : String(data);
  if (typeof data === "string") return JSON.stringify(data);
  if (typeof data === "bigint") return `${data}n`;
  if (typeof data === "function") return "function";
  if (typeof data !== "object" || data === null || data instanceof SymbolicDim) return String(data);
  if (Array.isArray(data)) return `[${data.map(dataKey).join()}]`;
  return `{${Object.entries(data).map(([name, item]) => `${name}:${dataKey(item)}`)}}`;
}

export interface Fingerprint {
  /** Equal for graphs that do the same to their inputs, whichever tensors feed them. */
  readonly key: string;
  /** The graph's inputs, in an order that graphs with equal keys share. */
  readonly inputs: readonly Value[];
}

export function fingerprint(roots: readonly Value[]): Fingerprint {
  const positions = new Map<Value, number>();
  const inputs: Value[] = [];
  const lines = topologicalOrder(roots).map((node, position) => {
    positions.set(node, position);
    if (!inputOp.matches(node)) {
      return `${node.op.name}(${node.inputs.map((input) => positions.get(input))})${dataKey(node.attributes)}`;
    }
    inputs.push(node);
    return `${node.dtype}[${node.shape}]`;
  });
  return { key: `${lines.join("\n")}\n${roots.map((root) => positions.get(root))}`, inputs };
}
