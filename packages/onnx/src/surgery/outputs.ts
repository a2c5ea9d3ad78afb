import { create } from "@bufbuild/protobuf";
import { invalidArgument, isRecord, NodegradError } from "@nodegrad/base/internal";
import { ValueInfoProtoSchema } from "onnx-buf";
import { neededBy } from "../file/order.js";
import { changed, makeNode, namesDefinedBy } from "../file/protos.js";
import { adapterNames, type Parts } from "../parts.js";

/** Names of tensors in the graph, or new names for them: `{ features: "/pool/Flatten_output_0" }`. */
export type OutputNames = string | readonly string[] | Readonly<Record<string, string>>;

const WHERE = "setOutputs";

/** Other outputs, and only the nodes and tensors that those need. The inputs stay. */
export function withOutputs(parts: Parts, wanted: OutputNames): Parts {
  const { graph, constants } = parts.network;
  const pairs = pairsOf(wanted, namesDefinedBy(graph));
  const declared = new Map([...graph.valueInfo, ...graph.input, ...graph.output].map((info) => [info.name, info]));
  const infoOf = (name: string) => declared.get(name) ?? create(ValueInfoProtoSchema, { name });
  const { nodes, names } = neededBy(changed(graph, { output: pairs.map(([, source]) => infoOf(source)) }));

  const kept = changed(graph, {
    node: nodes,
    initializer: graph.initializer.filter(({ name }) => names.has(name)),
    input: graph.input.filter(({ name }) => names.has(name) || !constants.has(name)),
  });
  const defined = new Set(namesDefinedBy(kept));
  const renamings = pairs.filter(([name, source]) => name !== source);
  const clash = renamings.find(([name]) => defined.has(name));
  if (clash) {
    throw new NodegradError(
      "INVALID_ARGUMENT",
      WHERE,
      `"${clash[0]}" names another tensor of the model. Choose a new name.`,
    );
  }
  const outputs = new Set(pairs.map(([name]) => name));
  const network = parts.network.with({
    ...kept,
    node: nodes.concat(renamings.map(([name, source]) => makeNode("Identity", [source], [name]))),
    output: pairs.map(([name, source]) => changed(infoOf(source), { name })),
    valueInfo: graph.valueInfo.filter(({ name }) => defined.has(name) && !outputs.has(name)),
    quantizationAnnotation: graph.quantizationAnnotation.filter(({ tensorName }) => defined.has(tensorName)),
  });
  const adapters = new Map([...parts.adapters].filter(([name]) => defined.has(name)));
  const held = new Set([...network.constants.keys(), ...[...adapters.keys()].flatMap(adapterNames)]);
  const tensors = new Map([...parts.tensors].filter(([name]) => held.has(name)));
  return { ...parts, network, tensors, adapters, merged: parts.merged.filter((name) => held.has(name)) };
}

function pairsOf(wanted: OutputNames, defined: readonly string[]): [name: string, source: string][] {
  const pairs: [string, unknown][] = isRecord(wanted)
    ? Object.entries(wanted)
    : [wanted].flat().map((name) => [name, name]);
  if (pairs.length === 0 || new Map(pairs).size < pairs.length || pairs.some(([name]) => name === "")) {
    throw invalidArgument(WHERE, "the outputs", "one or more distinct names", wanted);
  }
  const known = new Set(defined);
  return pairs.map(([name, source]) => {
    if (typeof source !== "string") throw invalidArgument(WHERE, "an output", "the name of a tensor", source);
    if (known.has(source)) return [name, source];
    const alike = defined.filter((other) => other.includes(source));
    const examples = (alike.length > 0 ? alike : defined).slice(-3).map((other) => JSON.stringify(other));
    const problem = `the model has no tensor ${JSON.stringify(source)}. Its nodes list them all, such as ${examples.join(", ")}.`;
    throw new NodegradError("INVALID_ARGUMENT", WHERE, problem);
  });
}
