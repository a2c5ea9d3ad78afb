import { add } from "../../ops/elementwise/arithmetic.js";
import { arange } from "../../ops/movement/arange.js";
import { scatterSlices, selectOp } from "../../ops/movement/indexing.js";
import { broadcastOp, full, isZeros, reshape } from "../../ops/movement/reshape.js";
import { scatterReduceOp } from "../../ops/movement/scatter-reduce.js";
import { addDims, hintOf, sameDim } from "../../types/dim.js";
import { sizeOf } from "../../types/shape.js";
import { type Pass, patterns } from "./patterns.js";

/** The table must have so many times the rows that are added to it. */
const LEAST_SPARSITY = 4;

/**
 * The gradient of a large embedding is a few rows added to a table of zeros, which the runtime would fill and then copy.
 * This adds them up in a short table, whose row 0 stays zero, and gathers the long one from that in one pass.
 */
export const gatherSparseScatters: Pass = patterns({
  scatterAdd: ({ inputs: [table, indices, terms], attributes: axis, rank, dtype }) => {
    const [height, count] = [table.shape[0], terms.shape[0]];
    const column = axis === 0 && broadcastOp.matches(indices) ? indices.inputs[0] : undefined;
    const isByRow = column?.rank === rank && sameDim(column.shape[0], count) && sameDim(sizeOf(column.shape), count);
    if (!isByRow || !isZeros(table) || hintOf(height) < LEAST_SPARSITY * hintOf(count)) return undefined;
    const rows = reshape(column, [count]);
    const places = scatterReduceOp([full([height], 0, "int32"), rows, add(arange(count, "int32"), 1)], {
      axis: 0,
      reduction: "max",
    });
    const short = full(terms.shape.with(0, addDims(count, 1)), 0, dtype);
    return selectOp([scatterSlices(short, 0, selectOp([places, rows], 0), terms), places], 0);
  },
});
