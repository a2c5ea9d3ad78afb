import { NodegradError } from "@nodegrad/base/internal";
import { scalar } from "@nodegrad/graph/internal";
import { RuntimeError, runtimeVersion } from "@nodegrad/runtime";
import { makeNode, WHERE } from "../file/protos.js";
import { Piece } from "./fragment.js";
import { probe } from "./probe.js";

/** Every runtime that we support knows this one. */
let newestKnown = 22;

/** An op may mean something new in an opset that the runtime has not heard of, so such a model is refused. */
export function requireKnownOpset(opset: number): void {
  if (opset <= newestKnown) return;
  const call = { node: makeNode("Relu", ["x"], ["y"]), reads: new Map([["x", scalar(0, "float32")]]) };
  try {
    probe(new Piece(call, new Map([["", opset]])), [{ shape: [], dtype: "float32", elements: new Float32Array(1) }]);
    newestKnown = opset;
  } catch (cause) {
    if (!(cause instanceof RuntimeError) || cause.code !== "RUNTIME_FAILURE") throw cause;
    const problem = `the model has opset ${opset}, which ONNX Runtime ${runtimeVersion()} does not know.`;
    throw new NodegradError(
      "UNSUPPORTED",
      WHERE,
      `${problem} Update onnxruntime-node, or export with an older opset.`,
      { cause },
    );
  }
}
