import { NodegradError } from "@nodegrad/base/internal";
import { commonDType, countOf, ops, scalar, type Value } from "@nodegrad/graph/internal";
import type { LoraHost, LoraSettings } from "@nodegrad/layers/internal";
import { parameter, rand, type Tensor, zeros } from "@nodegrad/tensor";
import { compose, untraced } from "@nodegrad/tensor/internal";
import type { NodeProto } from "onnx-buf";
import { attributeOf, changed, FreshNames, makeNode, nodesWithin, typeOf } from "../file/protos.js";
import type { Network } from "../network.js";
import { type Adapter, adapterNames, isWeightIn, type Parts, pathsOf } from "../parts.js";
import { identitiesOf } from "../weights/aliases.js";
import { headPaths, headsOf, namesakeOf, productsOf, tablesOf } from "../weights/heads.js";
import { withOwnWeight } from "./ties.js";

const WHERE = "addLora";
const PRODUCT = /MatMul|Gemm|Attention/;

/** For each path of a weight with two or more axes, that weight's own name. */
function matricesIn(parts: Parts): Map<string, string> {
  const { network, tensors } = parts;
  const [identities, isWeight] = [identitiesOf(network), isWeightIn(parts)];
  const isMatrix = (name: string): boolean =>
    network.constants.has(name) &&
    isWeight(name) &&
    (tensors.get(name) as Tensor).shape.filter((size) => size > 1).length >= 2;
  const roots = Array.from(pathsOf(parts), ([path, name]) => [path, identities.get(name) ?? name] as const);
  return new Map(roots.filter(([, root]) => isMatrix(root)));
}

/** The linear layers are the products' weights, but for an output layer that is tied to a table. */
export function adaptablePaths(parts: Parts): Pick<LoraHost, "weights" | "linear" | "adapted"> {
  const { network, adapters } = parts;
  const [roots, identities] = [matricesIn(parts), identitiesOf(network)];
  const tables = tablesOf(network, isWeightIn(parts));
  const multiplied = [...nodesWithin(network.graph.node)]
    .filter(({ opType }) => PRODUCT.test(opType))
    .map(({ input }) => identities.get(input[1]) ?? input[1]);
  return {
    weights: [...roots.keys()],
    linear: [...new Set(multiplied)].filter((name) => roots.has(name) && !tables.has(name)),
    adapted: [...adapters.keys()],
  };
}

/** Each chosen matrix or kernel W becomes W + scale B A. A is [rank, in], and B is [out, rank] and zeros. */
export function withAdapters(parts: Parts, chosen: readonly string[], settings: LoraSettings): Parts {
  const [{ network }, isWeight, roots, paths] = [parts, isWeightIn(parts), matricesIn(parts), pathsOf(parts)];
  // As in PEFT, an adapter belongs to one layer, so the two layers of a tie get a weight each.
  const [heads, products] = [headsOf(network, isWeight), productsOf(network)];
  const meant = new Map(heads.flatMap((head) => headPaths(head).map((path) => [path, head])));
  for (const [table, lookup] of tablesOf(network, isWeight)) {
    const namesake = namesakeOf(table, lookup, products);
    if (namesake && isWeight(namesake.root)) meant.set(table, namesake);
  }
  const rootOf = (path: string): string => meant.get(path)?.root ?? (roots.get(path) as string);
  const touched = new Set(Array.from(chosen, rootOf));
  const taken = [...touched].find((name) =>
    adapterNames(name).some((own) => paths.has(own) || network.constants.has(own)),
  );
  if (taken !== undefined) throw new NodegradError("INVALID_ARGUMENT", WHERE, `"${taken}" has an adapter already.`);

  let next = parts;
  const [ownWeights, ties] = [new Map<NodeProto | undefined, string>(), new Map<string, Adapter["tie"]>()];
  for (const one of heads.filter(({ root }) => touched.has(root))) {
    const made = one.link && next.tensors.has(one.link.output[0]) ? one.link.output[0] : undefined;
    const [apart, head] = made ? [next, made] : withOwnWeight(next, one);
    next = apart;
    ownWeights.set(one.product, head);
    for (const name of [one.root, head])
      ties.set(name, { table: one.root, head, isTransposed: one.link !== undefined });
  }
  const transposed = inputsFirst(next.network);
  for (const name of new Set(Array.from(chosen, (path) => ownWeights.get(meant.get(path)?.product) ?? rootOf(path)))) {
    next = withAdapter(next, name, { ...settings, tie: ties.get(name) }, transposed);
  }
  return next;
}

export function withAdapter(
  parts: Parts,
  name: string,
  { rank, ...adapter }: Omit<Adapter, "isTransposed"> & { readonly rank: number },
  transposed: ReadonlySet<string> = inputsFirst(parts.network),
): Parts {
  const { shape, dtype: own, device } = parts.tensors.get(name) as Tensor;
  const isTransposed = shape.length === 2 && transposed.has(name);
  const [outputs, inputs] = isTransposed ? shape.toReversed() : [shape[0], countOf(shape.slice(1))];
  const type = { dtype: commonDType(own, "float32"), device };
  const [a, b] = adapterNames(name);
  const tensors = new Map(parts.tensors)
    .set(a, parameter(rand([rank, inputs], type).mul(2).sub(1).div(Math.sqrt(inputs))))
    .set(b, parameter(zeros([outputs, rank], type)));
  return { ...parts, tensors, adapters: new Map(parts.adapters).set(name, { ...adapter, isTransposed }) };
}

/** The weights that are laid out as [in, out]. */
function inputsFirst(network: Network): Set<string> {
  const identities = identitiesOf(network);
  const names = [...nodesWithin(network.graph.node)].flatMap((node) => {
    if (node.opType === "Gather") return node.input[0];
    return PRODUCT.test(node.opType) && !attributeOf(node, "transB")?.i ? node.input[1] : [];
  });
  return new Set(names.map((name) => identities.get(name) ?? name));
}

function adapted(weight: Value, a: Value, b: Value, { scale, isTransposed }: Adapter): Value {
  const dtype = commonDType(a.dtype, "float32");
  const change = ops.mul(ops.matmul(ops.cast(b, dtype), ops.cast(a, dtype)), scale);
  const laidOut = isTransposed ? ops.transpose(change, 0, 1) : ops.reshape(change, weight.shape);
  return ops.cast(ops.add(weight, laidOut), weight.dtype);
}

/** The parts without adapters, whose changes are in new weights. */
export function withoutAdapters(parts: Parts): Parts {
  const tensors = new Map(parts.tensors);
  for (const [name, adapter] of parts.adapters) {
    const operands = [name, ...adapterNames(name)].map((own) => parts.tensors.get(own) as Tensor);
    const build = ([weight, a, b]: Value[]): Value => adapted(weight, a, b, adapter);
    tensors.set(
      name,
      untraced(() => compose("mergeLora", operands, adapter, build, { exact: true })),
    );
    for (const own of adapterNames(name)) tensors.delete(own);
  }
  return { ...parts, tensors, adapters: new Map() };
}

/**
 * Brings the adapters into a run: it changes `values`, and gives the network to interpret. A product computes
 * x W + (x Aᵀ) Bᵀ, which needs no gradient of W's size. Any other use reads the adapted weight.
 */
export function applyAdapters({ network, adapters }: Parts, values: Map<string, Value>, training: boolean): Network {
  if (adapters.size === 0) return network;
  const fresh = new FreshNames(network.graph);
  const identities = identitiesOf(network);
  const named = (value: Value): string => {
    const name = fresh.like("lora");
    values.set(name, value);
    return name;
  };
  const factors = new Map<string, readonly string[]>();
  for (const [name, adapter] of adapters) {
    const [weight, a, b] = [name, ...adapterNames(name)].map((own) => values.get(own) as Value);
    const thin = [a, ops.mul(b, adapter.scale)].map((matrix) => ops.cast(ops.transpose(matrix, 0, 1), weight.dtype));
    if (weight.rank === 2) factors.set(name, [weight, ...thin].map(named));
    values.set(name, adapted(weight, a, b, adapter));
  }
  const node = network.graph.node.flatMap((product) => {
    const name = identities.get(product.input[1]) ?? product.input[1];
    const [weight, down, up] = factors.get(name) ?? [];
    if (weight === undefined || !isPlainProduct(product, adapters.get(name) as Adapter)) return product;
    const [base, low, change, dropped] = [0, 1, 2, 3].map(() => fresh.like("lora"));
    const rate = training ? adapters.get(name)?.dropout : 0;
    const settings = rate ? [scalar(rate, "float32"), scalar(1, "bool")].map(named) : [];
    return [
      changed(product, { input: product.input.with(1, weight), output: [base] }),
      ...(rate ? [makeNode("Dropout", [product.input[0], ...settings], [dropped])] : []),
      makeNode("MatMul", [rate ? dropped : product.input[0], down], [low]),
      makeNode("MatMul", [low, up], [change]),
      makeNode("Add", [base, change], product.output),
    ];
  });
  return network.with({ node });
}

function isPlainProduct(node: NodeProto, { isTransposed }: Adapter): boolean {
  if (typeOf(node) !== "Gemm") return typeOf(node) === "MatMul" && isTransposed;
  const isScaled = (attributeOf(node, "alpha")?.f ?? 1) !== 1;
  return !isScaled && !attributeOf(node, "transA")?.i && !attributeOf(node, "transB")?.i === isTransposed;
}
