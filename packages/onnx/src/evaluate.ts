import { NodegradError } from "@nodegrad/base/internal";
import { type DType, ops, Value } from "@nodegrad/graph/internal";
import { dtypeOf } from "./file/tensors.js";
import { interpret } from "./interpret/interpreter.js";
import { Foreign } from "./interpret/operands.js";
import type { Parts } from "./parts.js";
import { applyAdapters } from "./surgery/lora.js";

export interface Evaluation {
  readonly outputs: readonly Value[];
  /** The next values of running statistics, by name. */
  readonly updates: ReadonlyMap<string, Value>;
}

/** A model's outputs as a graph. `values` are its inputs in order, and then its tensors. */
export function evaluate(parts: Parts, values: readonly Value[], updatesStatistics: boolean): Evaluation {
  const { inputs, constants, graph } = parts.network;
  const names = [...inputs.map(({ name }) => name), ...parts.tensors.keys()];
  // A module that was cast holds its tensors in another dtype, but the file's nodes go on computing in theirs.
  const asDeclared = (name: string, value: Value): Value => {
    const proto = constants.get(name);
    return proto ? ops.cast(value, dtypeOf(proto.dataType) as DType) : value;
  };
  const given = new Map(names.map((name, index) => [name, asDeclared(name, values[index])]));
  const { outputs, updates } = interpret(applyAdapters(parts, given), given, updatesStatistics);
  const tensors = outputs.map((output, index) => {
    if (output instanceof Value) return output;
    const kind = output instanceof Foreign ? output.typeName : "a sequence";
    const problem = `the output ${JSON.stringify(graph.output[index].name)} is ${kind}, which no Tensor holds.`;
    throw new NodegradError("UNSUPPORTED", "forward", `${problem} Choose others with setOutputs.`);
  });
  return { outputs: tensors, updates };
}
