import { NodegradError } from "@nodegrad/base/internal";
import { OPSET, type OpsetRange } from "@nodegrad/graph/internal";
import type { NodeProto, TensorProto } from "onnx-buf";
import {
  attributeOf,
  changed,
  domainOf,
  labelOf,
  makeAttribute,
  makeNode,
  mapSubgraphs,
  WHERE,
} from "../file/protos.js";
import { makeTensor } from "../file/tensors.js";

// An opaque node shares a model with our own ops, and a model has one opset. Most ops mean the same in every
// opset from their own on. These are the others.

/** The last opset before each change from 18 on that alters a meaning. */
const LAST_UNCHANGED: ReadonlyMap<string, number> = new Map([
  ["DFT", 19],
  ["GridSample", 19],
  ["GroupNormalization", 20],
]);

/** The versions of its domain in which an upgraded node keeps its meaning. */
export function opsetRangeOf(node: NodeProto, opset: number): OpsetRange {
  if (domainOf(node) !== "") return { least: opset, most: opset };
  const last = LAST_UNCHANGED.get(node.opType);
  return { least: Math.max(opset, OPSET), most: last && opset <= last ? last : Number.POSITIVE_INFINITY };
}

/** Nodes that do in our opset what a node did in an older one. `fresh` gives an unused name. */
export function upgraded(original: NodeProto, opset: number, fresh: () => string): NodeProto[] {
  if (opset >= OPSET) return [original];
  let node = mapSubgraphs(original, (graph) =>
    changed(graph, { node: graph.node.flatMap((inner) => upgraded(inner, opset, fresh)) }),
  );
  if (domainOf(node) !== "") return [node];
  const before: NodeProto[] = [];
  const add = (type: string, inputs: string[], attributes?: Parameters<typeof makeNode>[3]): string =>
    before[before.push(makeNode(type, inputs, [fresh()], attributes)) - 1].output[0];
  const constant = (tensor: TensorProto): string => add("Constant", [], { value: { tensor } });
  const vector = (values: readonly (number | bigint)[], dtype: "int64" | "float32"): string =>
    constant(makeTensor(values, { shape: [values.length], dtype }));
  const without = (name: string): void => {
    node = changed(node, { attribute: node.attribute.filter((attribute) => attribute.name !== name) });
  };
  const byDefault = (name: string, value: string | number): void => {
    if (!attributeOf(node, name)) node = changed(node, { attribute: [...node.attribute, makeAttribute(name, value)] });
  };
  const setInput = (index: number, name: string): void => {
    const input = Array.from({ length: Math.max(index + 1, node.input.length) }, (_, i) => node.input[i] ?? "");
    node = changed(node, { input: input.with(index, name) });
  };
  /** An attribute that became an input. */
  const move = (name: string, index: number, kind: "ints" | "int" | "float"): void => {
    const attribute = attributeOf(node, name);
    if (attribute === undefined) return;
    without(name);
    if (kind !== "float") setInput(index, vector(kind === "ints" ? attribute.ints : [attribute.i], "int64"));
    else
      setInput(
        index,
        add("CastLike", [constant(makeTensor([attribute.f], { shape: [], dtype: "float32" })), node.input[0]]),
      );
  };

  const type = node.opType;
  if (type.startsWith("Reduce") || type === "Squeeze" || type === "Unsqueeze") move("axes", 1, "ints");
  else if (type === "Slice")
    for (const [index, name] of ["starts", "ends", "axes"].entries()) move(name, index + 1, "ints");
  else if (type === "TopK") move("k", 1, "int");
  else if (type === "Dropout") move("ratio", 1, "float");
  else if (type === "Scatter") node = changed(node, { opType: "ScatterElements" });
  else if (type === "RoiAlign" && opset < 16) byDefault("coordinate_transformation_mode", "output_half_pixel");
  else if (type === "Clip") {
    move("min", 1, "float");
    move("max", 2, "float");
  } else if (type === "Pad") {
    move("pads", 1, "ints");
    move("value", 2, "float");
  } else if (type === "Split") {
    move("split", 1, "ints");
    if (!node.input[1]) byDefault("num_outputs", node.output.length);
  } else if (type === "Upsample" || (type === "Resize" && opset < 11)) {
    const scales = node.input[1] ?? vector(attributeOf(node, "scales")?.floats ?? [], "float32");
    without("scales");
    node = changed(node, { opType: "Resize", input: [node.input[0], "", scales] });
    byDefault("coordinate_transformation_mode", "asymmetric");
    if (type === "Resize" && new TextDecoder().decode(attributeOf(node, "mode")?.s) !== "linear") {
      // The runtime rounded up as it shrank an axis, and down as it enlarged one. Each now takes a node.
      const [shrinking, enlarging] = ["Min", "Max"].map((bound) => add(bound, [scales, vector([1], "float32")]));
      const rule = { coordinate_transformation_mode: "asymmetric", nearest_mode: "ceil" };
      node = changed(node, { input: [add("Resize", [node.input[0], "", shrinking], rule), "", enlarging] });
    }
    byDefault("nearest_mode", "floor");
  } else if (["Softmax", "LogSoftmax", "Hardmax"].includes(type) && opset < 13) {
    const rows = add("Flatten", node.input, { axis: Number(attributeOf(node, "axis")?.i ?? 1) });
    const result = add(type, [rows], { axis: 1 });
    node = makeNode("Reshape", [result, add("Shape", node.input)], node.output, { allowzero: 1 });
  } else if (type === "BatchNormalization" && opset < 14) {
    if (node.output.length > 1 || attributeOf(node, "spatial")?.i === 0n) {
      const problem = `the node ${labelOf(node)} has a form that opset ${opset} allowed and later ones do not.`;
      throw new NodegradError("UNSUPPORTED", WHERE, `${problem} Export the model in evaluation mode.`);
    }
    without("spatial");
  }
  return [...before, node];
}
