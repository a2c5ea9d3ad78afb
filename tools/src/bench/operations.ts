import { type Computation, operationsOf, optimize, PLAIN_CPU } from "@nodegrad/graph/compiler";
import { topologicalOrder } from "@nodegrad/graph/internal";
import { withContext } from "@nodegrad/tensor/internal";

/** The FLOPs of a step's matrix products and convolutions, before any lowering. The step is traced, but not run. */
export function operationsIn(step: () => unknown): number {
  const counted = new Error("The step has been counted.");
  let operations = 0;
  const onCompile = ({ outputs, writes }: Computation): void => {
    const roots = optimize([...outputs, ...writes.map(({ value }) => value)], PLAIN_CPU);
    operations = topologicalOrder(roots).reduce((sum, node) => sum + operationsOf(node), 0);
    if (operations > 0) throw counted;
  };
  try {
    withContext({ onCompile }, step);
  } catch (error) {
    if (error !== counted) throw error;
  }
  return operations;
}
