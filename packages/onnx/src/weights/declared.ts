import type { NodeProto, TensorProto } from "onnx-buf";
import { noteOf, withNote } from "../file/protos.js";
import type { Network } from "../network.js";

// PyTorch's dynamo exporter notes what each tensor was in the module, and what it folded a constant from.

const SIGNATURE = "pkg.torch.export.ExportedProgram.graph_signature";
const KIND = "pkg.torch.export.graph_signature.InputSpec.kind";
const FOLDED_FROM = "pkg.onnxscript.optimizer.folded_from";
const CALL = "pkg.torch.onnx.fx_node";
/** Our own note, on a copy that was set apart, so that it is taken for the same when a saved file is loaded. */
const VERDICT = "nodegrad.trained";

/** The module's tensors, by what the calls call them. */
export function signatureOf({ graph }: Network): Map<string, { readonly kind: string; readonly name: string }> {
  const lines = (noteOf(graph, SIGNATURE) ?? "").matchAll(
    /^(\w+): (PARAMETER|BUFFER|CONSTANT_TENSOR) target='([^'\n]*)'/gm,
  );
  return new Map(Array.from(lines, ([, id, kind, name]) => [id, { kind, name }]));
}

export function foldedSources({ graph }: Network): Map<string, string[]> {
  const sources = new Map<string, string[]>();
  for (const one of [...graph.initializer, ...graph.valueInfo]) {
    const note = noteOf(one, FOLDED_FROM);
    if (note)
      sources.set(
        one.name,
        Array.from(note.matchAll(/'([^']*)'/g), ([, name]) => name),
      );
  }
  return sources;
}

export interface Call {
  /** "torch.ops.aten.embedding.default" */
  readonly target: string;
  /** With lists opened: "%p_embed_weight", "%ids", "0". */
  readonly args: readonly string[];
}

/** The call in PyTorch that a node is a part of. */
export function callOf(node: NodeProto): Call | undefined {
  const match = /\[target=([^\]]*)\]\(args = \((.*)\), kwargs/.exec(noteOf(node, CALL) ?? "");
  return match ? { target: match[1], args: match[2].replace(/[[\]()]/g, "").split(/, ?/) } : undefined;
}

/** For the constants of which the file tells: whether each is a weight. */
export function declaredWeights(network: Network): Map<string, boolean> {
  const isParameter = new Map(
    Array.from(signatureOf(network).values(), ({ kind, name }) => [name, kind === "PARAMETER"]),
  );
  // A fusion makes new weights, and names them after the old: "conv.weight_bias".
  const mayBeTrained = (name: string): boolean => isParameter.get(name) ?? /\.|weight|bias/.test(name);
  const [declared, folded] = [new Map<string, boolean>(), foldedSources(network)];
  for (const one of [...network.graph.initializer, ...network.graph.valueInfo]) {
    const [kind, sources] = [noteOf(one, KIND), folded.get(one.name) ?? []];
    if (kind === "PARAMETER" || (sources.length === 1 && isParameter.get(sources[0]))) declared.set(one.name, true);
    else if (kind === "BUFFER" || kind === "CONSTANT_TENSOR") declared.set(one.name, false);
    else if (isParameter.size > 0 && sources.length > 0 && !sources.some(mayBeTrained)) declared.set(one.name, false);
  }
  for (const one of network.graph.initializer)
    if (isSetApart(one)) declared.set(one.name, noteOf(one, VERDICT) === "true");
  return declared;
}

export function withVerdict(proto: TensorProto, isTrained: boolean): TensorProto {
  return withNote(proto, VERDICT, String(isTrained));
}

export function isSetApart(proto: TensorProto): boolean {
  return noteOf(proto, VERDICT) !== undefined;
}

/** PyTorch's TorchScript exporter gives a name of the user's to nothing but a module's own tensors. */
export function namesOnlyState({ model, graph }: Network): boolean {
  return model.producerName === "pytorch" && graph.node.some(({ name }) => name.startsWith("/"));
}
