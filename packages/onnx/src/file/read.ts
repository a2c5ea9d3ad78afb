import { readFile, stat } from "node:fs/promises";
import { fromBinary } from "@bufbuild/protobuf";
import { NodegradError } from "@nodegrad/base/internal";
import {
  type AttributeProto,
  type GraphProto,
  type ModelProto,
  ModelProtoSchema,
  type SparseTensorProto,
  type TensorProto,
} from "onnx-buf";
import { type Home, isExternal, locationOf, readExternalData } from "./external.js";
import { inlined } from "./functions.js";
import { hoisted } from "./hoist.js";
import { sorted } from "./order.js";
import { badFile, changed, domainOf, labelOf, makeAttribute, nodesWithin, WHERE } from "./protos.js";
import { checkTensor, densified } from "./tensors.js";

/** Protocol buffers end here. */
const MOST_FILE_BYTES = 2 ** 31 - 1;
const OLDEST_OPSET = 7;
/** Protocol buffers nest 100 messages, and a subgraph takes three. */
const DEEPEST_GRAPH = 30;
/** For all sparse tensors together. */
const MOST_DENSIFIED_BYTES = 2 ** 30;

export async function readBytes(path: string): Promise<Uint8Array> {
  const unreadable = (cause: Error): never => {
    throw badFile(`cannot read ${path}: ${cause.message}.`, { cause });
  };
  const found = await stat(path).catch(unreadable);
  if (!found.isFile()) throw badFile(`${path} is not a file. Name the .onnx file itself.`);
  if (found.size <= MOST_FILE_BYTES) return readFile(path).catch(unreadable);
  const problem = `${path} has ${found.size} bytes, and an ONNX file holds 2 GiB. Larger models use external data.`;
  throw new NodegradError("TOO_LARGE", WHERE, problem);
}

/**
 * A checked model, with its nodes in order, its functions inlined, and all data dense and in memory.
 * `dataFiles` are the files that external data came from.
 */
export async function readModel(
  bytes: Uint8Array,
  name: string,
  home: Home | undefined,
): Promise<{ model: ModelProto; dataFiles: string[] }> {
  const [parsed, graph] = parse(bytes, name);
  const parts = partsOf(parsed, graph);
  for (const tensor of parts.tensors) if (!isExternal(tensor)) checkTensor(tensor);
  const dataFiles = await readExternalData(parts.tensors.filter(isExternal), home);
  densify(parts);
  const model = inlined(parsed, graph);
  checkOpsets(model, model.graph ?? graph);
  return { model: changed(model, { graph: hoisted(sorted(model.graph ?? graph)) }), dataFiles };
}

/** The files that a model keeps its data in, as it names them. */
export async function dataLocationsOf(path: string): Promise<string[]> {
  const { tensors } = partsOf(...parse(await readBytes(path), path));
  return [...new Set(tensors.filter(isExternal).map(locationOf))];
}

const LOOKALIKES: readonly (readonly [start: RegExp, what: string])[] = [
  [/^$/, "is empty. Download it again"],
  [/^version https:\/\/git-lfs/, "is a Git LFS pointer, not the model. Run `git lfs pull`"],
  [/^\s*<(!doctype|html|\?xml)/i, "is a web page. Download the raw file, not the page that shows it"],
  [/^PK.{2}[^a-z]/s, "is a zip archive, such as a PyTorch checkpoint. Export the model to ONNX first"],
  [/^.{8}\{\s*"/s, "is a safetensors file, which has weights and no graph. Read it with loadSafetensors"],
  [/^\s*[[{]\s*"/, "is JSON text"],
  [/^.{4}ORTM/s, "is in ONNX Runtime's own format. Load the original .onnx file"],
  [/^GGUF/, "is a GGUF file. Load an ONNX export of the model"],
];

function parse(bytes: Uint8Array, name: string): [ModelProto, GraphProto] {
  let cause: unknown;
  try {
    const model = fromBinary(ModelProtoSchema, bytes);
    if (model.graph) return [model, model.graph];
  } catch (error) {
    cause = error;
  }
  const start = String.fromCharCode(...bytes.subarray(0, 64));
  const lookalike = LOOKALIKES.find(([pattern]) => pattern.test(start));
  const what =
    lookalike?.[1] ?? `is cut short, damaged or not ONNX (${bytes.length} bytes). Download or export it again`;
  throw badFile(`${name} ${what}.`, { cause });
}

interface Parts {
  readonly graphs: GraphProto[];
  readonly attributes: AttributeProto[];
  readonly tensors: TensorProto[];
}

function partsOf(model: ModelProto, main: GraphProto): Parts {
  const parts: Parts = { graphs: [], attributes: [], tensors: [] };
  const visitSparse = ({ values, indices }: SparseTensorProto): void => {
    for (const tensor of [values, indices]) if (tensor) parts.tensors.push(tensor);
  };
  const visitAttribute = (attribute: AttributeProto, depth: number): void => {
    const { t, tensors, sparseTensor, g, graphs } = attribute;
    parts.attributes.push(attribute);
    for (const tensor of t ? [t, ...tensors] : tensors) parts.tensors.push(tensor);
    if (sparseTensor) visitSparse(sparseTensor);
    for (const graph of g ? [g, ...graphs] : graphs) visitGraph(graph, depth + 1);
  };
  const visitGraph = (graph: GraphProto, depth: number): void => {
    if (depth > DEEPEST_GRAPH) {
      throw new NodegradError("TOO_LARGE", WHERE, `the model's graphs are nested more than ${DEEPEST_GRAPH} deep.`);
    }
    checkDistinct("initializers", graph.initializer);
    checkDistinct("inputs", graph.input);
    parts.graphs.push(graph);
    for (const tensor of graph.initializer) parts.tensors.push(tensor);
    graph.sparseInitializer.forEach(visitSparse);
    for (const node of graph.node) for (const attribute of node.attribute) visitAttribute(attribute, depth);
  };
  visitGraph(main, 0);
  for (const { node, attributeProto } of model.functions) {
    for (const attribute of attributeProto.concat(node.flatMap((one) => one.attribute))) visitAttribute(attribute, 0);
  }
  return parts;
}

function checkDistinct(kind: string, items: readonly { readonly name: string }[]): void {
  const seen = new Set<string>();
  const twice = items.find(({ name }) => seen.size === seen.add(name).size);
  if (twice) throw badFile(`two ${kind} are named ${JSON.stringify(twice.name)}.`);
}

function densify({ graphs, attributes }: Parts): void {
  let left = MOST_DENSIFIED_BYTES;
  const dense = (sparse: SparseTensorProto): TensorProto => {
    const tensor = densified(sparse, left);
    left -= tensor.rawData.length;
    return tensor;
  };
  for (const graph of graphs)
    for (const sparse of graph.sparseInitializer.splice(0)) graph.initializer.push(dense(sparse));
  for (const attribute of attributes) {
    if (attribute.name !== "sparse_value" || !attribute.sparseTensor) continue;
    Object.assign(attribute, makeAttribute("value", { tensor: dense(attribute.sparseTensor) }));
    attribute.sparseTensor = undefined;
  }
}

function checkOpsets(model: ModelProto, graph: GraphProto): void {
  const versions = new Map(model.opsetImport.map((one) => [domainOf(one), Number(one.version)]));
  if (versions.size === 0) throw badFile("the model names no opset. It is cut short or damaged.");
  if (graph.output.length === 0) throw badFile("the graph has no outputs.");
  for (const node of nodesWithin(graph.node)) {
    const version = versions.get(domainOf(node));
    if (version === undefined) {
      throw badFile(`the node ${labelOf(node)} is of the domain "${node.domain}", which the model does not import.`);
    }
    if (domainOf(node) === "" && version < OLDEST_OPSET) {
      const problem = `the model has opset ${version}, and the oldest that can be read is ${OLDEST_OPSET}.`;
      throw new NodegradError("UNSUPPORTED", WHERE, `${problem} Raise it with ONNX's version converter.`);
    }
  }
}
