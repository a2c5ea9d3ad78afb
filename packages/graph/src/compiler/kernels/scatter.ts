// The gradient of an embedding, or of any other selection of whole slices.
import { defineOp } from "../../ir/value.js";
import { cast } from "../../ops/elementwise/cast.js";
import { broadcastOp, isZeros, reshape } from "../../ops/movement/reshape.js";
import { type Dim, sameDim } from "../../types/dim.js";
import { sizeOf } from "../../types/shape.js";
import { type Pass, patterns } from "../passes/patterns.js";
import { Call, floats } from "./call.js";

/** Zeros of `height` entries along an axis, with each of the first input's slices added at its index. */
export const scatterRowsOp = defineOp<{ readonly axis: number; readonly height: Dim }>({
  name: "scatterRows",
  infer: ([slices], { axis, height }) => floats(slices.shape.with(axis, height)),
});

export const findScatteredRows: Pass = patterns({
  scatterAdd: ({ inputs: [table, indices, slices], attributes, rank, dtype }) => {
    const [axis, list] = [attributes as number, broadcastOp.matches(indices) ? indices.inputs[0] : indices];
    const count = slices.shape[axis];
    const isBySlice = list.rank === rank && sameDim(list.shape[axis], count) && sameDim(sizeOf(list.shape), count);
    if (dtype !== "float32" || !isBySlice || !isZeros(table)) return undefined;
    return scatterRowsOp([slices, cast(reshape(list, [count]), "int64")], { axis, height: table.shape[axis] });
  },
});

export const takeScatteredRows: Pass = patterns({
  scatterRows: ({ inputs: [slices, indices], attributes, shape }) => {
    const { axis } = attributes as { axis: number };
    return new Call()
      .shape([sizeOf(shape.slice(0, axis)), shape[axis], sizeOf(shape.slice(axis + 1))])
      .sizes(indices.shape[0])
      .inputs(indices, slices)
      .run("scatterRows", [floats(shape)])[0];
  },
});
