// Layer and RMS norm have a kernel. Batch and group norm are decomposed into their moments and elementwise ops, which
// then fuse with whatever activation and residual follow.
import { type Backward, namedInputs } from "../../autodiff/composite.js";
import { resultOp, resultsOf, type Value } from "../../ir/value.js";
import { depthsOf, substitute, topologicalOrder, useCounts } from "../../ir/walk.js";
import { dimensionOp, scalarOp } from "../../ops/core/leaves.js";
import { add, div, mul, sub } from "../../ops/elementwise/arithmetic.js";
import { greater } from "../../ops/elementwise/compare.js";
import { floatRelu, square } from "../../ops/elementwise/unary.js";
import { reshape, reshapeOp } from "../../ops/movement/reshape.js";
import type { Normalization } from "../../ops/networks/normalization.js";
import { sum, sumOp } from "../../ops/reductions/reduce.js";
import { type Dim, hintOf, sameDim } from "../../types/dim.js";
import { hintedCount, sameShape, sizeOf } from "../../types/shape.js";
import type { Composites } from "../passes/decompose.js";
import { type Pass, patterns } from "../passes/patterns.js";
import { Call, floats, KERNEL_OPS } from "./call.js";

/** A longer row's running totals would lose digits. */
const WIDEST_ROW = 65_536;

/** The start of both calls, if the norm is over rows. Without a weight, several axes are likely an image's planes. */
function rowCall([x, ...affine]: readonly Value[], { axes, epsilon, centre, names }: Normalization): Call | undefined {
  const first = x.rank - axes.length;
  const row = x.shape.map((dim, axis) => (axis < first ? 1 : dim));
  const width = sizeOf(row);
  const isOverRows = axes[0] === first && affine.every(({ shape }) => sameShape(shape, row));
  if (!isOverRows || (axes.length > 1 && affine.length === 0) || hintOf(width) > WIDEST_ROW) return undefined;
  return new Call()
    .sizes(sizeOf(x.shape.slice(0, first)), width)
    .flags(centre)
    .number(epsilon)
    .inputs(x)
    .optional(namedInputs(names, affine).weight);
}

function normalizeRows(inputs: readonly Value[], settings: Normalization): Value[] | undefined {
  const [x, ...affine] = inputs;
  const statistic = floats(x.shape.map((dim, axis) => (settings.axes.includes(axis) ? 1 : dim)));
  return rowCall(inputs, settings)
    ?.optional(namedInputs(settings.names, affine).bias)
    .run("rowNorm", [floats(x.shape), statistic, statistic]);
}

export const ROW_NORMS: Composites = {
  normalization: ({ inputs, attributes }) => normalizeRows(inputs, attributes as Normalization),
  normalizationBackward: ({ inputs, attributes }) => {
    const { forward, wanted, given } = attributes as Backward<Normalization>;
    const own = inputs.slice(0, wanted.length);
    const results = given[1] || given[2] ? undefined : normalizeRows(own, forward);
    const wants = (name: "weight" | "bias"): boolean =>
      forward.names.includes(name) && wanted[forward.names.indexOf(name) + 1];
    return (
      results &&
      rowCall(own, forward)
        ?.inputs(results[1], results[2], inputs[inputs.length - 1])
        .optional(undefined)
        .flags(wanted[0], wants("weight"), wants("bias"))
        .run(
          "rowNormBackward",
          own.filter((_, at) => wanted[at]).map(({ shape }) => floats(shape)),
        )
    );
  },
};

/** Has a row norm's gradient take in that of the residual connection around it. */
export function fuseResidualGradients(roots: readonly Value[]): Value[] {
  const order = topologicalOrder(roots);
  const [uses, depths, replacements] = [useCounts(roots), depthsOf(order), new Map<Value, Value>()];
  const [ADDEND, GRADIENT] = [-4, -3];
  const fused = new Map<Value, Value[]>();
  for (const total of order.filter(add.matches)) {
    for (const [side, term] of total.inputs.entries()) {
      const [kernel, addend] = [term.inputs[0], total.inputs[1 - side]];
      const call = resultOp.attributesOf(term) === 0 ? KERNEL_OPS.rowNormBackward.attributesOf(kernel) : undefined;
      if (call?.words.at(GRADIENT) !== 1 || uses.get(term) !== 1 || !sameShape(addend.shape, term.shape)) continue;
      // Only something deeper could depend on the kernel's other results.
      if ((depths.get(addend) ?? 0) > (depths.get(kernel) ?? 0)) continue;
      const results = resultsOf(
        KERNEL_OPS.rowNormBackward([...kernel.inputs, addend], { ...call, words: call.words.with(ADDEND, 1) }),
      );
      fused.set(kernel, results);
      replacements.set(total, results[0]);
      break;
    }
  }
  for (const node of order) {
    const results = resultOp.matches(node) ? fused.get(node.inputs[0]) : undefined;
    if (results) replacements.set(node, results[node.attributes as number]);
  }
  return substitute(roots, replacements);
}

function isCount(value: Value, count: Dim): boolean {
  const size =
    scalarOp.attributesOf(value)?.value ??
    (value.op.name === "cast" ? dimensionOp.attributesOf(value.inputs[0]) : undefined);
  return size !== undefined && sameDim(size, count);
}

/** Σ x, if the node is Σ (x - Σ x / n)². */
function totalUnder(squares: Value): Value | undefined {
  const [axes, [product]] = [sumOp.attributesOf(squares), squares.inputs];
  if (!axes || squares.dtype !== "float32" || !mul.matches(product) || product.inputs[0] !== product.inputs[1])
    return undefined;
  const [x, mean] = sub.matches(product.inputs[0]) ? product.inputs[0].inputs : [];
  const [total, count] = mean && div.matches(mean) ? mean.inputs : [];
  const isMean = total && sumOp.matches(total) && total.inputs[0] === x && sameShape(total.shape, squares.shape);
  return isMean && isCount(count, sizeOf(axes.map((axis) => x.shape[axis]))) ? total : undefined;
}

const [LEAST_ROWS, LEAST_WIDTH] = [8, 4];

/** A mean and a variance in one pass over memory. */
export function takeMoments(roots: readonly Value[]): Value[] {
  const replacements = new Map<Value, Value>();
  for (const squares of topologicalOrder(roots)) {
    const total = totalUnder(squares);
    if (total === undefined) continue;
    const [[x], axes] = [total.inputs, total.attributes as number[]];
    // The kernel sums the first run of axes, and the rest is done on its results.
    let end = axes[0];
    while (axes.includes(end) || x.shape[end] === 1) end++;
    const [outer, rows, width] = [x.shape.slice(0, axes[0]), x.shape.slice(axes[0], end), x.shape.slice(end)].map(
      sizeOf,
    );
    if (hintOf(rows) < LEAST_ROWS || hintOf(width) < LEAST_WIDTH) continue;
    const type = floats(x.shape.map((dim, axis) => (axis >= axes[0] && axis < end ? 1 : dim)));
    const [sums, spreads] = new Call().shape([outer, rows, width]).inputs(x).run("moments", [type, type]);
    const rest = axes.filter((axis) => axis >= end);
    const joined = sum(sums, rest, { keepDims: true });
    const between = div(square(sub(sums, div(joined, sizeOf(rest.map((axis) => x.shape[axis]))))), rows);
    replacements.set(total, joined);
    replacements.set(squares, rest.length > 0 ? sum(add(spreads, between), rest, { keepDims: true }) : spreads);
  }
  return substitute(roots, replacements);
}

/** A norm's gradient reads its input anyway, so the mask of a ReLU after it is found from that, and not from the result. */
export function maskFromNormInputs(roots: readonly Value[]): Value[] {
  const isNormed = (value: Value, depth: number): boolean => {
    const large = value.inputs.filter(({ shape }) => hintedCount(shape) === hintedCount(value.shape));
    if (depth === 0 || large.length !== 1 || !(value.op.elementwise || reshapeOp.matches(value))) return false;
    return sub.matches(value) ? div.matches(value.inputs[1]) : isNormed(large[0], depth - 1);
  };
  const mask: Pass = patterns({
    greater: ({ inputs: [y, bound], shape }) =>
      floatRelu.matches(y) && scalarOp.attributesOf(bound)?.value === 0 && isNormed(y.inputs[0], 4)
        ? reshape(greater(y.inputs[0], bound), shape)
        : undefined,
  });
  return mask(roots);
}
