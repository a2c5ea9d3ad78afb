import { NodegradError } from "@nodegrad/base/internal";
import type { FunctionProto, GraphProto, ModelProto, NodeProto } from "onnx-buf";
import {
  attributeOf,
  badFile,
  changed,
  domainOf,
  FreshNames,
  labelOf,
  makeNode,
  mapSubgraphs,
  nodesWithin,
  renamed,
  WHERE,
} from "./protos.js";

const MOST_NODES = 1_000_000;
const DEEPEST_CALL = 100;

function keyOf(domain: string, name: string, overload: string): string {
  return JSON.stringify([domainOf({ domain }), name, overload]);
}

/** The model with the body of each of its own functions in the place of every call. */
export function inlined(model: ModelProto, graph: GraphProto): ModelProto {
  if (model.functions.length === 0) return model;
  const functions = new Map(model.functions.map((one) => [keyOf(one.domain, one.name, one.overload), one]));
  const calleeOf = (node: NodeProto): FunctionProto | undefined =>
    functions.get(keyOf(node.domain, node.opType, node.overload));
  checkGrowth(graph, calleeOf);

  const names = new FreshNames(graph);
  let count = 0;
  const expand = (nodes: readonly NodeProto[], depth: number): NodeProto[] =>
    nodes.flatMap((node) => {
      // A graph that is passed as an attribute is copied for each use, which the count beforehand does not see.
      if (++count > 2 * MOST_NODES || depth > DEEPEST_CALL) throw tooManyNodes();
      const callee = calleeOf(node);
      if (callee) return expand(bodyFor(node, callee, names), depth + 1);
      return mapSubgraphs(node, (inner) => changed(inner, { node: expand(inner.node, depth) }));
    });
  const node = expand(graph.node, 0);

  // ONNX demands that a function's ops mean the same in the model's opsets, so those win.
  const used = new Set(["", ...Array.from(nodesWithin(node), domainOf)]);
  const imports = [...model.functions.flatMap(({ opsetImport }) => opsetImport), ...model.opsetImport];
  const opsetImport = [...new Map(imports.map((one) => [domainOf(one), one])).values()];
  return changed(model, {
    graph: changed(graph, { node }),
    functions: [],
    opsetImport: opsetImport.filter((one) => used.has(domainOf(one))),
  });
}

function tooManyNodes(): NodegradError {
  const problem = `the model's functions unfold to more than ${MOST_NODES} nodes, or ${DEEPEST_CALL} calls deep.`;
  return new NodegradError("TOO_LARGE", WHERE, problem);
}

/** A few functions that each call the next twice would fill any memory, so the nodes are counted first. */
function checkGrowth(graph: GraphProto, calleeOf: (node: NodeProto) => FunctionProto | undefined): void {
  const sizes = new Map<FunctionProto, number>();
  const sizeOf = (nodes: readonly NodeProto[], callers: readonly FunctionProto[]): number => {
    let size = 0;
    for (const node of nodesWithin(nodes)) {
      const callee = calleeOf(node);
      if (callee && callers.includes(callee)) throw badFile(`the function "${callee.name}" calls itself.`);
      if (callers.length > DEEPEST_CALL) throw tooManyNodes();
      if (callee && !sizes.has(callee)) sizes.set(callee, sizeOf(callee.node, [...callers, callee]));
      size += 1 + ((callee && sizes.get(callee)) ?? 0);
    }
    return size;
  };
  if (sizeOf(graph.node, []) > MOST_NODES) throw tooManyNodes();
}

function bodyFor(call: NodeProto, callee: FunctionProto, names: FreshNames): NodeProto[] {
  if (call.input.length > callee.input.length || call.output.length > callee.output.length) {
    throw badFile(`the node ${labelOf(call)} has more inputs or outputs than its function.`);
  }
  const scope = call.name || call.opType;
  const actual = new Map(callee.input.map((name, index) => [name, call.input[index] ?? ""]));
  const copies: NodeProto[] = [];
  for (const [index, name] of call.output.entries()) {
    const earlier = actual.get(callee.output[index]);
    if (name && earlier === undefined) actual.set(callee.output[index], name);
    else if (name && earlier) copies.push(makeNode("Identity", [earlier], [name]));
  }
  const rename = (name: string): string => {
    if (!actual.has(name)) actual.set(name, names.like(`${scope}/${name}`));
    return actual.get(name) as string;
  };
  const bind = (node: NodeProto): NodeProto => {
    const inner = mapSubgraphs(node, (graph) => changed(graph, { node: graph.node.map(bind) }));
    const attribute = inner.attribute.flatMap((own) => {
      if (!own.refAttrName) return own;
      const given =
        attributeOf(call, own.refAttrName) ?? callee.attributeProto.find(({ name }) => name === own.refAttrName);
      return given ? changed(given, { name: own.name }) : [];
    });
    return changed(inner, { attribute, name: node.name && names.like(`${scope}/${node.name}`) });
  };
  return callee.node.map((node) => bind(renamed(node, rename))).concat(copies);
}
