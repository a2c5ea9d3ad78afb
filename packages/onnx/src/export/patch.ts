import type { DType } from "@nodegrad/graph";
import type { Tensor } from "@nodegrad/tensor";
import { onHost, viewOf } from "@nodegrad/tensor/internal";
import type { GraphProto, ModelProto, TensorProto } from "onnx-buf";
import { changed } from "../file/protos.js";
import { dtypeOf, withData } from "../file/tensors.js";
import { modesOf } from "../modes.js";
import type { Parts } from "../parts.js";
import { withoutAdapters } from "../surgery/lora.js";
import { typedOutputs } from "./output-types.js";

/** Before this version of the format, every initializer had to be an input too. */
const FREE_INITIALIZERS = 4n;

/** An imported model's own protobuf, which reads its live tensors. */
export function patched(adapted: Parts, examples: readonly Tensor[] | undefined): ModelProto {
  const network = modesOf(adapted.network).evaluation;
  const parts = { ...withoutAdapters(adapted), network };
  const filled = Array.from(parts.tensors, ([name, tensor]): [string, TensorProto] => {
    const proto = network.constants.get(name) as TensorProto;
    const dtype = dtypeOf(proto.dataType) as DType;
    const view = viewOf(tensor.dtype === dtype ? tensor : tensor.cast(dtype));
    return [name, withData(proto, onHost("saveOnnx", view).array("saveOnnx"))];
  });
  const model = network.modelWith(new Map(filled));
  const inputs = new Set(network.graph.input.map(({ name }) => name));
  const needsNewer =
    model.irVersion < FREE_INITIALIZERS && network.graph.initializer.some(({ name }) => !inputs.has(name));
  return changed(model, {
    irVersion: needsNewer ? FREE_INITIALIZERS : model.irVersion,
    graph: changed(model.graph as GraphProto, { output: typedOutputs(parts, examples) }),
  });
}
