import type { Value } from "../../ir/value.js";
import { rewrite, topologicalOrder } from "../../ir/walk.js";
import {
  type Convolution,
  convInputGradientOp,
  convOp,
  convWeightGradientOp,
} from "../../ops/images/conv-primitives.js";
import { averageBatchLast, averagePoolOp, maxPoolOp, poolBatchLast } from "../../ops/images/pool-primitives.js";
import {
  FROM_BATCH_LAST,
  fixedPlane,
  fold,
  fromBatchLast,
  isPointwise,
  toBatchLast,
  unfold,
} from "../../ops/images/windows.js";
import { permute, reshape, reshapeOp, transpose, transposeOp } from "../../ops/movement/reshape.js";
import { padAxis } from "../../ops/movement/slice.js";
import { product } from "../../ops/reductions/matmul.js";
import { sumOp } from "../../ops/reductions/reduce.js";
import { specialize } from "../../types/dim.js";
import { DTYPES } from "../../types/dtypes.js";
import { countOf, type Shape, sameShape } from "../../types/shape.js";
import { convolve, convolveBack, weightGradient } from "./blocked-conv.js";
import { fuseRows } from "./fuse-rows.js";

/** With fewer samples, unfolding copies runs so short that the runtime's own Conv is faster. */
const LEAST_BATCH = 8;
const MOST_COLUMN_BYTES = 256 * 2 ** 20;

/**
 * Computes the convolutions of a training step on batch-last images, and keeps that layout through the ops between
 * them, so that the transposes meet and cancel. What the blocked kernels cannot do is unfolded into a matrix product.
 */
export function batchLast(channelBlock?: () => number | undefined): (roots: readonly Value[]) => Value[] {
  return (roots) => {
    const training = topologicalOrder(roots).some((node) => convWeightGradientOp.matches(node));
    const block = training ? channelBlock?.() : undefined;
    const turned = rewrite(
      roots,
      (node) => (block ? inBlocks(node, block) : undefined) ?? asProduct(node, training) ?? keepLayout(node),
    );
    return block ? fuseRows(turned, block) : turned;
  };
}

function inBlocks(node: Value, block: number): Value | undefined {
  const [first, second, bias] = node.inputs;
  if (node.dtype !== "float32" || first?.rank !== 4 || specialize(first.shape[0]) < LEAST_BATCH) return undefined;
  const toWeight = convWeightGradientOp.attributesOf(node);
  if (toWeight) return weightGradient(toBatchLast(first), toBatchLast(second), node.shape, toWeight, block);
  const [forward, toInput] = [convOp.attributesOf(node), convInputGradientOp.attributesOf(node)];
  const images = forward
    ? convolve(toBatchLast(first), second, bias, forward, block)
    : toInput && convolveBack(toBatchLast(first), second, node.shape.slice(2), toInput, block);
  return images && fromBatchLast(images);
}

/** Only what has to be: the CPU has no float64 Conv or AveragePool, and neither has WebGPU. */
export function unfoldFloat64(roots: readonly Value[]): Value[] {
  return rewrite(roots, (node) => asProduct(node, false) ?? node);
}

function asProduct(node: Value, training: boolean): Value | undefined {
  const pays = (weight: Shape, output: Shape, { groups }: Convolution): boolean => {
    if (node.dtype === "float64") return true;
    if (!training) return false;
    const columns = countOf(weight.slice(1)) * groups * countOf(output.toSpliced(1, 1));
    return specialize(output[0]) >= LEAST_BATCH && columns * DTYPES[node.dtype].bytes <= MOST_COLUMN_BYTES;
  };
  const [first, second, bias] = node.inputs;

  const averaged = averagePoolOp.attributesOf(node);
  if (averaged && (node.dtype === "float64" || isBatchLast(first))) {
    return fromBatchLast(averageBatchLast(toBatchLast(first), averaged));
  }

  const forward = convOp.attributesOf(node);
  if (forward && pays(second.shape, node.shape, forward)) {
    const columns = matrices(unfold(toBatchLast(first), forward.window, 0), 2, forward);
    const offsets = bias && matrices(bias, 1, forward);
    const images = product(matrices(second, 1, forward), columns, [false, false], offsets);
    return fromBatchLast(reshape(images, [...node.shape.slice(1), node.shape[0]]));
  }

  const toInput = convInputGradientOp.attributesOf(node);
  if (toInput && pays(second.shape, first.shape, toInput)) {
    const [batch, channels] = node.shape;
    const dy = matrices(toBatchLast(first), 1, toInput);
    if (isPointwise(toInput.window)) {
      return fromBatchLast(
        reshape(product(matrices(second, 1, toInput), dy, [true, false]), [...node.shape.slice(1), batch]),
      );
    }
    const columns = product(matrices(second, 1, toInput), padAxis(dy, dy.rank - 1, 0, batch), [true, false]);
    const shape = [channels, countOf(toInput.window.kernel), -1, batch];
    return fromBatchLast(fold(reshape(columns, shape), fixedPlane("conv2d", node.shape.slice(2)), toInput.window));
  }

  const toWeight = convWeightGradientOp.attributesOf(node);
  if (toWeight && pays(node.shape, second.shape, toWeight)) {
    const columns = matrices(unfold(toBatchLast(first), toWeight.window, 0), 2, toWeight);
    const dy = matrices(toBatchLast(second), 1, toWeight);
    // The kernel repacks its right operand, so the smaller one goes there.
    const larger = countOf(columns.shape) > countOf(dy.shape);
    const weight = larger
      ? transpose(product(columns, dy, [false, true]), -2, -1)
      : product(dy, columns, [false, true]);
    return reshape(weight, node.shape);
  }
  return undefined;
}

/** One matrix per group, whose rows come from the first `rowAxes` axes. */
function matrices(x: Value, rowAxes: number, { groups }: Convolution): Value {
  const matrix = [countOf(x.shape.slice(0, rowAxes)) / groups, countOf(x.shape.slice(rowAxes))];
  return reshape(x, groups === 1 ? matrix : [groups, ...matrix]);
}

function isBatchLast(value: Value): boolean {
  const order = transposeOp.attributesOf(value);
  return order !== undefined && sameShape(order, FROM_BATCH_LAST);
}

/** Does an op before its input is transposed back, instead of after. */
function keepLayout(node: Value): Value {
  const [x] = node.inputs;
  const order = transposeOp.attributesOf(node);
  if (order) return permute(x, order);
  if (reshapeOp.matches(node)) return reshape(x, node.shape);

  if (node.op.elementwise && node.inputs.some((input) => isBatchLast(input) && sameShape(input.shape, node.shape))) {
    const aligned = (input: Value): Value => reshape(input, [1, 1, 1, 1, ...input.shape].slice(-4));
    return fromBatchLast(
      node.withInputs(node.inputs.map((input) => (input.rank === 0 ? input : toBatchLast(aligned(input))))),
    );
  }
  if (x === undefined || !isBatchLast(x)) return node;

  const window = maxPoolOp.attributesOf(node);
  if (window) return fromBatchLast(poolBatchLast(toBatchLast(x), window).maxima);
  const axes = sumOp.attributesOf(node)?.map((axis) => FROM_BATCH_LAST[axis]);
  return axes ? fromBatchLast(sumOp([toBatchLast(x)], axes.sort())) : node;
}
