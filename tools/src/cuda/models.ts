import { type Computation, CUDA, planComputation } from "@nodegrad/graph/compiler";
import { withContext } from "@nodegrad/tensor/internal";

/** Calls a function, and gives the ONNX models that it would have run with its tensors on a CUDA card. */
export function modelsForCuda(action: () => unknown): Uint8Array[] {
  const computations: Computation[] = [];
  withContext({ onCompile: (computation) => computations.push(computation) }, action);
  return computations.flatMap((computation) => planComputation(computation, CUDA).compute.map(({ model }) => model));
}
