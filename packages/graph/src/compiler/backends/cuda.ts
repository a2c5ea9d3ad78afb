import { isFloat } from "../../types/dtypes.js";
import { widenProducts } from "../passes/mixed-precision.js";
import { answerEmpties, dropMarkers, shareCommonNodes } from "../passes/simplify.js";
import type { Backend } from "./backend.js";
import { GPU } from "./gpu.js";

export const CUDA: Backend = {
  ...GPU,
  optimize: [
    dropMarkers,
    widenProducts(({ op, dtype }) => dtype === "float16" || op.name === "matmul"),
    answerEmpties,
    shareCommonNodes,
  ],
  lowerings: {
    ...GPU.lowerings,
    /** ArgMax and ArgMin take floats only. */
    argExtreme: (onnx, { inputs: [x], attributes }) => {
      const { axis, type } = attributes as { axis: number; type: string };
      if (isFloat(x.dtype) || x.dtype === "int64") return undefined;
      return onnx.node(`Arg${type}`, [onnx.cast(x, "float64")], { axis });
    },
  },
};
