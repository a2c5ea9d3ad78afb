import { checkOptions, describe, flag, isRecord, NodegradError } from "@nodegrad/base/internal";
import {
  countOf,
  formatType,
  type GradientOptions,
  gradients,
  isFloat,
  ops,
  type Rows,
  requireFloat,
  sizeOf,
  sourceOf,
  topologicalOrder,
  usedGradients,
  type Value,
  variable,
} from "@nodegrad/graph/internal";
import {
  hasParameters,
  isFrozen,
  type NamedGradients,
  type NamedTensors,
  parametersOf,
  type Trainable,
} from "./parameter.js";
import { SelectedRows } from "./selected-rows.js";
import { View } from "./storage.js";
import { Tensor, viewOf, wrap } from "./tensor.js";
import { asOneGraph, checkSynchronous, checkTraceable } from "./tracing/recording.js";
import { activeTrace, isArgument, rowsOf, type Trace } from "./tracing/trace.js";
import { mapTree } from "./tracing/tree.js";
import { refuseHiddenParameters } from "./unlisted.js";

/** A tensor, or tensors in arrays, maps and plain objects. */
export type TensorTree =
  Tensor | readonly TensorTree[] | ReadonlyMap<string, TensorTree> | { readonly [key: string]: TensorTree };

export interface ValueAndGrad<Grads> {
  readonly value: Tensor;
  readonly grads: Grads;
}

/** A plain object of tensors gets its gradients in a plain object, and anything else in a Map. */
export type GradsOf<Source, Gradient = Tensor> = Source extends
  | { parameters(): NamedTensors }
  | ReadonlyMap<string, Tensor>
  ? ReadonlyMap<string, Gradient>
  : { readonly [Key in keyof Source]: Gradient };

type Loss = (...args: unknown[]) => Tensor;

/**
 * The gradient of a scalar function with respect to its first argument, in that argument's structure.
 *
 * @example grad((x: Tensor) => x.mul(x).sum())(tensor([1, 2])).toArray(); // [2, 4]
 */
export function grad<X extends TensorTree = Tensor, Rest extends unknown[] = []>(
  fn: (x: X, ...rest: Rest) => Tensor,
): (x: X, ...rest: Rest) => X {
  checkTraceable("grad", fn);
  return (...args) => asOneGraph("grad", (trace) => ofArgument("grad", trace, fn as Loss, args).grads as X);
}

/**
 * A scalar function's value and its gradients: with respect to its first argument, or to the parameters of a
 * model, under the same keys. Frozen parameters are left out. With `{ sparse: true }`, a table that only
 * sparse embeddings read gets `SelectedRows`, and a parameter that the function does not use is left out.
 * `gradientCheckpointing` is as for a `Trainer`.
 *
 * @example
 * const { value, grads } = valueAndGrad(model, (x: Tensor) => model.forward(x).sum())(x);
 * optimizer.update(model, grads);
 */
export function valueAndGrad<X extends TensorTree = Tensor, Rest extends unknown[] = []>(
  fn: (x: X, ...rest: Rest) => Tensor,
): (x: X, ...rest: Rest) => ValueAndGrad<X>;
export function valueAndGrad<Source extends Trainable, Args extends unknown[] = [x: Tensor]>(
  model: Source,
  fn: (...args: Args) => Tensor,
  options?: { readonly sparse?: false; readonly gradientCheckpointing?: boolean },
): (...args: Args) => ValueAndGrad<GradsOf<Source>>;
export function valueAndGrad<Source extends Trainable, Args extends unknown[] = [x: Tensor]>(
  model: Source,
  fn: (...args: Args) => Tensor,
  options: { readonly sparse?: boolean; readonly gradientCheckpointing?: boolean },
): (...args: Args) => ValueAndGrad<GradsOf<Source, Tensor | SelectedRows>>;
export function valueAndGrad(
  first: Trainable | Loss,
  second?: Loss,
  options: { readonly sparse?: boolean; readonly gradientCheckpointing?: boolean } = {},
): (...args: unknown[]) => ValueAndGrad<unknown> {
  const where = "valueAndGrad";
  const fn = (second ?? first) as Loss;
  checkTraceable(where, fn);
  checkOptions(where, options, ["sparse", "gradientCheckpointing"]);
  const sparse = flag(where, "sparse", options.sparse ?? false);
  const gradientCheckpointing = flag(where, "gradientCheckpointing", options.gradientCheckpointing ?? false);
  return (...args) =>
    asOneGraph(where, (trace) => {
      if (!second) return ofArgument(where, trace, fn, args);
      const backward = watchParameters(where, first as Trainable, { sparse, gradientCheckpointing });
      const value = fn(...args);
      const { grads, isUsed } = backward(value);
      if (!isUsed && readsOuterTensor(trace, lossOf(where, trace, value))) {
        const problem = "the loss has a gradient for none of the parameters, so nothing would be learned.";
        const advice = "Run this model's forward pass inside the function, with no argmax or stopGradient after it.";
        trace.refuse(new NodegradError("NOT_DIFFERENTIABLE", where, `${problem} ${advice}`));
      }
      return { value, grads };
    });
}

function ofArgument(where: string, trace: Trace, fn: Loss, [x, ...rest]: unknown[]): ValueAndGrad<unknown> {
  const variables: Value[] = [];
  const watched = mapTree(x, (leaf) => {
    const view = viewOf(leaf as Tensor, where);
    const value = trace.read(where, view);
    requireFloat(where, "the first argument", value);
    variables.push(variable(value));
    return wrap(trace.hold(variables[variables.length - 1], view.device));
  });
  const value = fn(watched, ...rest);
  const found = gradients(lossOf(where, trace, value), variables).values();
  return { value, grads: mapTree(x, (leaf) => wrap(trace.hold(found.next().value as Value, (leaf as Tensor).device))) };
}

/**
 * Call it under a trace, before the forward pass. It gives the backward pass, from a loss to the parameters' gradients,
 * and whether it reaches any.
 */
export function watchParameters(
  where: string,
  source: Trainable,
  options: GradientOptions,
): (loss: Tensor) => { grads: NamedGradients; isUsed: boolean } {
  const trace = activeTrace() as Trace;
  const views = [...parametersOf(where, source)]
    .filter(([, tensor]) => !isFrozen(tensor))
    .map(([path, tensor]) => ({ path, view: viewOf(tensor) }));
  for (const { path, view } of views) requireFloat(where, `the parameter "${path}"`, view);
  const storages = [...new Set(views.map(({ view }) => view.storage))];
  const variables = storages.map((storage) => trace.watch(where, storage));

  return (value) => {
    const loss = lossOf(where, trace, value);
    refuseHiddenParameters(where, trace, loss);
    const found = usedGradients(loss, variables, options);
    const byStorage = new Map(storages.map((storage, index) => [storage, found[index]]));
    const entries = views.flatMap(({ path, view }) => {
      const { storage } = view;
      const gradient =
        byStorage.get(storage) ?? (options.sparse ? undefined : ops.full(storage.shape, 0, storage.dtype));
      return gradient === undefined ? [] : [[path, gradientOf(trace, view, gradient)] as const];
    });
    const isObject = isRecord(source) && !hasParameters(source);
    const grads = isObject ? Object.fromEntries(entries) : new Map<string, Tensor | SelectedRows>(entries);
    return { grads, isUsed: found.length === 0 || found.some(Boolean) };
  };
}

/** A loss that is a constant on purpose, as for a batch with nothing in it, does not. */
function readsOuterTensor(trace: Trace, loss: Value): boolean {
  return topologicalOrder([loss])
    .map(sourceOf)
    .some((source) => (source instanceof View ? !trace.made(source.storage) : isArgument(source)));
}

function gradientOf(trace: Trace, view: View, gradient: Value | Rows): Tensor | SelectedRows {
  const hold = (part: Value): Tensor => wrap(trace.hold(part, view.device));
  if (!("rows" in gradient)) return hold(rowsOf(gradient, view));
  const height = countOf(view.storage.shape.slice(0, 1));
  const rows = new SelectedRows({ rows: hold(gradient.rows), height, value: hold(gradient.values) });
  return view.isWhole ? rows : rows.toDense().narrow(0, view.firstRow, view.shape[0]);
}

function lossOf(where: string, trace: Trace, result: unknown): Value {
  checkSynchronous(where, result);
  if (!(result instanceof Tensor)) {
    throw new NodegradError(
      "INVALID_ARGUMENT",
      where,
      `the loss must be a Tensor, but the function returned ${describe(result)}.`,
    );
  }
  const loss = trace.read(where, viewOf(result));
  if (sizeOf(loss.shape) !== 1) {
    throw new NodegradError(
      "SHAPE_MISMATCH",
      where,
      `the loss must be one number, but is ${formatType(loss)}. Take its mean() or sum().`,
    );
  }
  if (!isFloat(loss.dtype))
    throw new NodegradError("DTYPE_MISMATCH", where, `the loss must be a float, but is ${loss.dtype}.`);
  return ops.reshape(loss, []);
}
