// trace → differentiate → optimize → lower → assign buffers → fuse. This file has the last four.
import type { Value } from "../ir/value.js";
import { topologicalOrder } from "../ir/walk.js";
import type { ModelParts } from "../onnx/model.js";
import { checkOp, type Failure } from "../ops/core/markers.js";
import type { Backend } from "./backends/backend.js";
import { assignBuffers, type Lowered, type Plan } from "./buffers/assign.js";
import type { Computation } from "./computation.js";
import { decompose } from "./passes/decompose.js";
import { narrowProducts } from "./passes/mixed-precision.js";
import { runPasses } from "./passes/patterns.js";
import { isEmpty } from "./passes/simplify.js";

/** `nameOf` names the ONNX nodes that each value is lowered to, for a profile. */
export function planComputation(computation: Computation, backend: Backend, nameOf?: ModelParts["nameOf"]): Plan {
  return assignBuffers(computation, lowerComputation(computation, backend), backend.buffers, {
    backend,
    nameOf,
  });
}

/** Passes work on a list of roots: here the outputs, the new values, and the two inputs of each check. */
export function lowerComputation({ outputs, writes, productsIn }: Computation, backend: Backend): Lowered {
  const effects = writes.filter(({ value }) => !isEmpty(value));
  const expanded = decompose([...outputs, ...effects.map(({ value }) => value)], backend.composites);
  const checks = topologicalOrder(expanded).filter((node) => checkOp.matches(node) && !isEmpty(node));
  const flag = checks.length > 0 ? backend.buffers.summarize?.(checks.map(({ inputs }) => inputs[1])) : undefined;

  const roots = runPasses(
    [...expanded, ...checks.flatMap(({ inputs }) => inputs), ...(flag ? [flag] : [])],
    [...(productsIn ? [narrowProducts(productsIn)] : []), ...backend.optimize, ...backend.lower],
  );
  let taken = 0;
  const take = (): Value => roots[taken++];
  return {
    outputs: outputs.map(take),
    writes: effects.map(({ target }) => ({ target, value: take() })).filter(({ target, value }) => target !== value),
    checks: checks.map(({ attributes }) => ({ failure: attributes as Failure, elements: take(), invalid: take() })),
    failureFlag: roots.at(taken),
  };
}

/** The graph of an ONNX file. */
export function optimize(roots: readonly Value[], backend: Pick<Backend, "composites" | "optimize">): Value[] {
  return runPasses(decompose(roots, backend.composites), backend.optimize);
}
