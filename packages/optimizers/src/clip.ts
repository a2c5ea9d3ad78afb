import { invalidArgument, isRecord } from "@nodegrad/base/internal";
import { requireFloat, sumOfSquares } from "@nodegrad/graph/internal";
import { type NamedGradients, SelectedRows, Tensor, zeros } from "@nodegrad/tensor";
import { asOneGraph, compose, gradientMap } from "@nodegrad/tensor/internal";
import { checkMaxNorm } from "./settings/clip-groups.js";
import { at, literal, placeOf } from "./update/coefficient.js";
import { listedRows } from "./update/regions.js";

/** PyTorch's. */
const NORM_EPSILON = 1e-6;

/** The L2 norm of all the elements of at least one tensor. */
export function globalNorm(tensors: readonly Tensor[]): Tensor {
  return tensors
    .map((x) => compose("sumOfSquares", [x.cast(placeOf(x).dtype)], undefined, ([value]) => sumOfSquares(value)))
    .reduce((a, b) => a.add(b))
    .sqrt();
}

/** min(1, maxNorm / (norm + 10⁻⁶)) */
export function clipFactor(norm: Tensor, maxNorm: Tensor): Tensor {
  return maxNorm.div(norm.add(literal(NORM_EPSILON, norm))).minimum(literal(1, norm));
}

/**
 * Scales gradients down so that their joint L2 norm is at most `maxNorm`, as PyTorch's `clip_grad_norm_`, and gives
 * the norm that they had. An optimizer's option `clipNorm` does the same with one pass less over memory.
 *
 * @example const { grads: clipped, norm } = clipByGlobalNorm(grads, 1);
 */
export function clipByGlobalNorm<Grads extends NamedGradients>(
  grads: Grads,
  maxNorm: number | Tensor,
): { readonly grads: Grads; readonly norm: Tensor } {
  const where = "clipByGlobalNorm";
  if (!(maxNorm instanceof Tensor)) checkMaxNorm(where, "maxNorm", maxNorm);
  else if (maxNorm.shape.length > 0) throw invalidArgument(where, "the shape of maxNorm", "[]", maxNorm.shape);
  const given = [...gradientMap(where, grads)];
  for (const [path, gradient] of given) requireFloat(where, `the gradient for "${path}"`, gradient);
  const collect = (entries: [string, Tensor | SelectedRows][]): Grads =>
    (isRecord(grads) ? Object.fromEntries(entries) : new Map(entries)) as NamedGradients as Grads;
  if (given.length === 0) return { grads: collect([]), norm: zeros([]) };
  return asOneGraph(where, () => {
    const norm = globalNorm(given.map(([, g]) => (g instanceof SelectedRows ? listedRows(where, g).totals : g)));
    const factor = clipFactor(norm, literal(1, norm).mul(maxNorm));
    const clip = (x: Tensor): Tensor => x.mul(at(placeOf(x), factor)).cast(x.dtype);
    return {
      grads: collect(
        given.map(([path, g]) => [path, g instanceof SelectedRows ? g.withValue(clip(g.value)) : clip(g)]),
      ),
      norm,
    };
  });
}
