// Packed weights stay so until the kernels that widen them have been chosen.
import { defineOp, type Value } from "../../ir/value.js";
import { PACKINGS, type Packing, unpackedType, widened } from "../../ops/core/packed.js";
import { selectOp } from "../../ops/movement/indexing.js";
import { reshape } from "../../ops/movement/reshape.js";
import { sizeOf } from "../../types/shape.js";
import type { Composites } from "../passes/decompose.js";
import { type Pass, patterns } from "../passes/patterns.js";
import type { Call } from "./call.js";

export const packedOp = defineOp<Packing>({ name: "packed", infer: unpackedType });

export const UNPACK: Composites = { unpack: ({ inputs, attributes }) => [packedOp(inputs, attributes as Packing)] };

/** As `take_weight` takes it. */
export function withWeight(call: Call, weight: Value): Call {
  const packing = packedOp.attributesOf(weight);
  return packing ? call.sizes(1 + PACKINGS.indexOf(packing)).inputs(...weight.inputs) : call.sizes(0).inputs(weight);
}

/** A lookup widens only its own rows. */
export const selectPackedRows: Pass = patterns({
  indexSelect: ({ inputs: [table, ids], attributes: axis, shape }) => {
    const packing = packedOp.attributesOf(table);
    if (!packing || axis !== 0) return undefined;
    const rows = table.inputs.map((part) => selectOp([part, reshape(ids, [sizeOf(ids.shape)])], 0));
    return reshape(widened(rows, packing), shape);
  },
});

export const widenTheRest: Pass = patterns({
  packed: ({ inputs, attributes }) => widened(inputs, attributes as Packing),
});
