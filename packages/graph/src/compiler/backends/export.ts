import { type RecurrenceAttributes, recurrenceIn } from "../../ops/networks/recurrent.js";
import { exportedRecurrence } from "../../ops/networks/recurrent-kernel.js";
import { enforceChecks } from "../passes/enforce-checks.js";
import { rectifyPools } from "../passes/rectify-pools.js";
import { dropMarkers, shareCommonNodes } from "../passes/simplify.js";
import type { Backend } from "./backend.js";

/** Standard ONNX for any runtime. A file has no parts and no buffers, so it ends after `optimize`. */
export const EXPORT: Pick<Backend, "composites" | "optimize"> = {
  composites: {
    /** ONNX's own LSTM and GRU take any number of steps. The runtime has neither for float64. */
    recurrence: ({ inputs, attributes }) => {
      const { cell } = attributes as RecurrenceAttributes;
      if (cell.kind === "plain" || inputs[0].dtype === "float64") return undefined;
      const { output, state } = exportedRecurrence(cell, recurrenceIn(inputs, attributes as RecurrenceAttributes));
      return [output, ...state];
    },
  },
  optimize: [enforceChecks, dropMarkers, rectifyPools, shareCommonNodes],
};
