import { defineOp, type Value } from "../../ir/value.js";
import { divideDims, multiplyDims } from "../../types/dim.js";

export const chunkOp = defineOp<{ readonly count: number; readonly index: number }>({
  name: "chunk",
  infer: ([x], { count }) => ({ shape: x.shape.with(-1, divideDims(x.shape[x.rank - 1], count)), dtype: x.dtype }),
  lower: (onnx, { inputs: [x], attributes: { count, index } }) =>
    onnx.nodeWithOutputs(count, "Split", [x], { axis: x.rank - 1, num_outputs: count })[index],
  gradient: ({ upstream, attributes: { index } }) => {
    const axis = upstream.rank - 1;
    return { axis, start: multiplyDims(upstream.shape[axis], index), slab: upstream };
  },
});

/** A few equal parts of the last axis, from one kernel where `split` takes one for each part. Unchecked. */
export function chunk(x: Value, count: number): Value[] {
  return count === 1 ? [x] : Array.from({ length: count }, (_, index) => chunkOp([x], { count, index }));
}
