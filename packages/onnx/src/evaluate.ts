import { NodegradError } from "@nodegrad/base/internal";
import { type DType, ops, Value } from "@nodegrad/graph/internal";
import { dtypeOf } from "./file/tensors.js";
import { interpret } from "./interpret/interpreter.js";
import { Foreign } from "./interpret/operands.js";
import { modesOf } from "./modes.js";
import type { Parts } from "./parts.js";
import { applyAdapters } from "./surgery/lora.js";
import { paddingRowOf } from "./weights/padding.js";
import { isFromTensorFlow } from "./weights/tensorflow.js";

export interface Evaluation {
  readonly outputs: readonly Value[];
  /** The next values of running statistics, by name. */
  readonly updates: ReadonlyMap<string, Value>;
}

export interface Mode {
  readonly training: boolean;
  /** Whether in training all batch norms use the batch's statistics, and not only those that the file says do. */
  readonly updateBatchNorm: boolean;
}

export const EVALUATION: Mode = { training: false, updateBatchNorm: false };

/** A model's outputs as a graph. `values` are its inputs in order, and then its tensors. */
export function evaluate(parts: Parts, values: readonly Value[], mode: Mode = EVALUATION): Evaluation {
  const { inputs, constants, graph } = parts.network;
  const names = [...inputs.map(({ name }) => name), ...parts.tensors.keys()];
  // A module that was cast holds its tensors in another dtype, but the file's nodes go on computing in theirs.
  const asDeclared = (name: string, value: Value): Value => {
    const proto = constants.get(name);
    return proto ? ops.cast(value, dtypeOf(proto.dataType) as DType) : value;
  };
  const given = new Map(names.map((name, index) => [name, asDeclared(name, values[index])]));
  const { evaluation, trainedNorms } = modesOf(parts.network);
  const network = applyAdapters(mode.training ? parts : { ...parts, network: evaluation }, given, mode.training);
  const { outputs, updates } = interpret(network, given, (node) => ({
    updatesStatistics: mode.training && (mode.updateBatchNorm || trainedNorms.has(node.output[0])),
    paddingRow: paddingRowOf(node),
    hasOneBias: isFromTensorFlow(network),
  }));
  const tensors = outputs.map((output, index) => {
    if (output instanceof Value) return output;
    const kind = output instanceof Foreign ? output.typeName : "a sequence";
    const problem = `the output ${JSON.stringify(graph.output[index].name)} is ${kind}, which no Tensor holds.`;
    throw new NodegradError("UNSUPPORTED", "forward", `${problem} Choose others with setOutputs.`);
  });
  return { outputs: tensors, updates };
}
