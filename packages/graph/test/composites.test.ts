import { fromBinary } from "@bufbuild/protobuf";
import { EXPORT, optimize, PLAIN_CPU, planComputation } from "@nodegrad/graph/compiler";
import { gradients, ops, recur, resultsOf } from "@nodegrad/graph/internal";
import { ModelProtoSchema } from "onnx-buf";
import { expect, test } from "vitest";
import { expectGraph, floats, of, opsIn } from "./graphs.js";

const attended = (query, key, value) => ops.attention("test", { query, key, value, causal: true, dropout: 0 });

test("attention is one node, and so is its gradient for the inputs that need one", () => {
  const [query, key, value] = [floats(2, 4), floats(3, 4), floats(3, 5)];
  expectGraph(
    gradients(ops.sum(attended(query, key, value)), [query, value]),
    `%0 = input : float32 [2, 4]
     %1 = input : float32 [3, 4]
     %2 = input : float32 [3, 5]
     %3 = attention(%0, %1, %2) {causal:true,scale:0.5,dropout:0,names:[]} : float32 [2, 5]
     %4 = stopGradient(%3.0) : float32 [2, 5]
     %5 = reshape(1) : float32 [1, 1]
     %6 = broadcastTo(%5) : float32 [2, 5]
     %7 = attentionBackward(%0, %1, %2, %4, %6) {forward:{causal:true,scale:0.5,dropout:0,names:[]},wanted:[true,false,true],given:[true]} : float32 [2, 4], float32 [3, 5]
     return %7.0, %7.1`,
  );
});

const CELL = { kind: "gru", gates: "rzn", linearBeforeReset: true };
const recurred = (x) =>
  recur(CELL, { x, inputWeight: floats(6, 4), hiddenWeight: floats(6, 2), state: [floats(3, 2)], reverse: false })
    .output;

test.each([
  ["normalization", (x) => ops.layerNorm(x, [4], {}, 1e-5)],
  ["normalization", (x) => ops.batchNorm(x, {}, 1e-5)[0]],
  ["dropout", (x) => ops.dropout(x, of("int32", 3), 0.5, x.shape)],
  [
    "softmaxCrossEntropy",
    (x) => ops.crossEntropy(x, of("int32", 2, 4), { reduction: "sum", ignoreIndex: -1, labelSmoothing: 0 }),
  ],
  ["recurrence", recurred],
])("%s stays whole until it is decomposed", (name, build) => {
  const x = floats(2, 3, 4);
  const roots = gradients(ops.sum(build(x)), [x]);
  const own = (values) => opsIn(values).filter((op) => op.startsWith(name));
  expect(own(roots)).toEqual([name, `${name}Backward`]);
  expect(own(optimize(roots, PLAIN_CPU))).toEqual([]);
});

test("a backward node reuses its forward node's decomposition", () => {
  const inputs = [floats(2, 4), floats(3, 4), floats(3, 5)];
  const output = attended(...inputs);
  const names = opsIn(optimize([output, ...gradients(ops.sum(output), inputs)], { optimize: [] }));
  expect(names.filter((name) => name === "softmax")).toHaveLength(1);
});

test("a backend can take a composite, and lower its several results to one kernel", () => {
  const x = floats(2, 4);
  const [node] = ops.layerNorm(x, [4], {}, 1e-5).inputs;
  const backend = {
    ...PLAIN_CPU,
    composites: { normalization: resultsOf },
    lowerings: { normalization: (onnx, { inputs }) => onnx.nodeWithOutputs(3, "Norm", inputs) },
  };
  const { compute } = planComputation({ inputs: [x], outputs: resultsOf(node), writes: [] }, backend);
  const nodes = fromBinary(ModelProtoSchema, compute[0].model).graph.node;
  expect(nodes.map(({ opType, output }) => [opType, output])).toEqual([["Norm", ["out0", "out1", "out2"]]]);
});

test("an export gets ONNX's own GRU, and a plan one cell for each step", () => {
  const roots = [recurred(floats(5, 3, 4))];
  expect(opsIn(optimize(roots, PLAIN_CPU)).filter((name) => name === "cellTanh")).toHaveLength(5);
  expect(opsIn(optimize(roots, EXPORT))).not.toContain("cellTanh");
});
