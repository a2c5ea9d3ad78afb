// The compiler never makes a bad call, so these are made from its good ones.

import { Memory, Session } from "@nodegrad/runtime";
import { compose, withContext } from "@nodegrad/tensor/internal";
import {
  BatchNorm2d,
  compile,
  conv2d,
  crossEntropy,
  embedding,
  LSTM,
  layerNorm,
  maxPool2d,
  rand,
  scaledDotProductAttention,
} from "nodegrad";
import { expect, test } from "vitest";
import { cpuBackend, lowerComputation, planComputation } from "../../../graph/dist/compiler.js";
import {
  byteLengthOf,
  DTYPES,
  input,
  ops,
  resultsOf,
  sumOfAll,
  topologicalOrder,
  Value,
} from "../../../graph/dist/internal.js";
import { drawsFor, LIBRARIES, withGradients } from "./agree.js";

const { floats, integers, integer, pick } = drawsFor(1);
const backend = cpuBackend({ threads: 2, hasBfloat16: false });

/** One node for each kernel. */
function goodCalls() {
  const [norm, lstm, ids] = [new BatchNorm2d(5), new LSTM(4, 3), integers([2, 5], 0, 2)];
  const cached = [
    floats([2, 4, 5]),
    floats([2, 2, 2, 5]),
    floats([3, 2, 2, 2, 5]),
    integers([1], 2, 2),
    integers([2], 0, 1),
  ];
  const step = withGradients((images, filters, table) => {
    const x = layerNorm(embedding(ids, table), 4).add(rand([2, 5, 4]));
    const { output } = lstm.forward(scaledDotProductAttention(x, x, x, { dropout: 0.1, segments: ids }));
    const head = compose("test", [x.reshape([10, 4]), table, ids.flatten()], undefined, (values) =>
      ops.linearCrossEntropy(...values, { reduction: "none", ignoreIndex: -100 }),
    );
    const next = compose("test", cached, undefined, (values) => ops.cachedAttention(values, { scale: 1, window: 2 }));
    return [maxPool2d(norm.forward(conv2d(images, filters)), 2), crossEntropy(output.transpose(1, 2), ids), head, next];
  });
  const calls = new Map();
  const onCompile = (computation) => {
    const roots = backend.fuse(
      lowerComputation({ ...computation, outputs: [sumOfAll(computation.outputs)] }, backend).outputs,
      false,
    );
    for (const node of topologicalOrder(roots)) if (node.op.name.endsWith("Kernel")) calls.set(node.op.name, node);
  };
  withContext({ onCompile }, () => compile(step)([floats([2, 5, 6, 6]), floats([5, 5, 3, 3]), floats([3, 4])]));
  return calls;
}

/** On inputs of zeros. It gives the error's message, if there was one. */
function attempt(library, { op, attributes }, types, words) {
  const inputs = types.map((type) => input(type, undefined));
  const outputs = resultsOf(new Value(op, inputs, { ...attributes, words }));
  const [stage] = planComputation(
    { inputs, outputs, writes: [] },
    { ...backend, optimize: [], lower: [], fuse: undefined },
  ).compute;
  const ports = (all) => all.map(({ name, shape, dtype }) => ({ name, shape, elementType: DTYPES[dtype].onnx }));
  const memories = (all) => all.map((port) => new Memory(new Uint8Array(new ArrayBuffer(byteLengthOf(port)))));
  const session = new Session(stage.model, {
    inputs: ports(stage.inputs),
    outputs: ports(stage.outputs),
    library,
    optimize: false,
  });
  try {
    session.run(memories(stage.inputs), memories(stage.outputs));
    return undefined;
  } catch (error) {
    return error.message;
  } finally {
    session.release();
  }
}

const CALLS = goodCalls();
const REFUSAL = /refused its job: (?!the driver|more threads)|out of memory/;

test("every kernel is tried", () => expect(CALLS.size).toBe(22));

test.each([...CALLS.keys()])("%s refuses tensors and settings that do not fit", (name) => {
  const node = CALLS.get(name);
  const [types, { words }] = [node.inputs, node.attributes];
  for (const { path } of LIBRARIES) {
    expect(attempt(path, node, types, words)).toBeUndefined();
    expect(attempt(path, node, types, words.slice(0, -1))).toMatch(REFUSAL);
    expect(attempt(path, node, types.slice(0, -1), words)).toMatch(REFUSAL);
    expect(attempt(path, node, types.with(0, { shape: [0], dtype: types[0].dtype }), words)).toMatch(REFUSAL);
    expect(
      attempt(
        path,
        node,
        types.with(0, { shape: types[0].shape, dtype: "int64" }).with(-1, { shape: [1], dtype: "int64" }),
        words,
      ),
    ).toMatch(REFUSAL);
    // Another setting may be valid too. What counts is that the process lives, and that the sanitizer is silent.
    for (const at of words.keys()) {
      if (words.length > 24 && integer(0, words.length) > 24) continue;
      const garbled = words.with(at, pick([0, 1, words[at] + 1, 2 * words[at], 2 ** 30, 2 ** 32, 2 ** 50]));
      expect(attempt(path, node, types, garbled) ?? "refused its job: no", `${garbled}`).toMatch(REFUSAL);
    }
  }
});
