import { optimize, PLAIN_CPU } from "@nodegrad/graph/compiler";
import { recur, recurrentKernel, topologicalOrder } from "@nodegrad/graph/internal";
import { GRU, LSTM } from "@nodegrad/layers";
import {
  compile,
  concat,
  grad,
  manualSeed,
  ones,
  parameter,
  randn,
  tensor,
  valueAndGrad,
  where,
  zeros,
} from "@nodegrad/tensor";
import { composeAll, configureExecution } from "@nodegrad/tensor/internal";
import { beforeEach, describe, expect, onTestFinished, test } from "vitest";
import { elementsOf, expectClose, expectError } from "../../../test-support/expect.js";

beforeEach(() => manualSeed(0));

const counts = (...lengths) => tensor(lengths, { dtype: "int64" });
const STACKED = { layers: 2, bidirectional: true };

describe.each([
  ["LSTM", LSTM],
  ["GRU", GRU],
])("%s", (name, Layer) => {
  test("starts uniform within ±1/√hiddenSize", () => {
    for (const weight of new Layer(3, 64, STACKED).parameters().values()) {
      expect(weight.abs().max().item()).toBeLessThanOrEqual(1 / 8);
      expect(weight.min().item()).toBeLessThan(-0.11);
      expect(weight.max().item()).toBeGreaterThan(0.11);
    }
  });

  test("a long sequence gives the same outputs and gradients in pieces", () => {
    const [layer, x] = [new Layer(3, 4), randn([2, 70, 3])];
    const whole = () => layer.forward(x).output;
    const inPieces = () => {
      const { output, ...state } = layer.forward(x.narrow(1, 0, 30));
      return concat([output, layer.forward(x.narrow(1, 30, 40), state).output], 1);
    };
    expectClose(inPieces(), whole());
    const upstream = randn([2, 70, 4]);
    const [actual, expected] = [whole, inPieces].map(
      (run) => valueAndGrad(layer, () => run().mul(upstream).sum())().grads,
    );
    for (const [path, gradient] of expected) expectClose(actual.get(path), gradient);
  });

  test("NaN in the padding reaches no output and no gradient", () => {
    const [layer, x, lengths] = [new Layer(3, 4, STACKED), randn([2, 4, 3]), counts(2, 3)];
    const isReal = tensor([0, 1, 2, 3]).less(lengths.unsqueeze(1)).unsqueeze(2);
    const loss = (input) => layer.forward(input, { lengths }).output.square().sum();
    const everything = (input) => [
      ...Object.values(layer.forward(input, { lengths })),
      ...valueAndGrad(layer, loss)(input).grads.values(),
      grad(loss)(input),
    ];
    const [clean, spoilt] = [x, where(isReal, x, Number.NaN)].map((input) => compile(everything)(input));
    for (const [index, expected] of clean.entries()) expectClose(spoilt[index], expected, 0);
    expect(where(isReal, 0, spoilt[0]).abs().sum().item()).toBe(0);
  });

  test("NaN in a real step is not hidden", () => {
    const [layer, x] = [new Layer(1, 9), tensor([[[1], [Number.NaN], [1]]])];
    const forward = (input) => layer.forward(input).output;
    for (const run of [forward, compile(forward)]) expect(run(x).isNaN().sum(2).toArray()).toEqual([[0, 9, 9]]);
  });

  test("a compiled function reads and checks the lengths at every call", () => {
    const [layer, x] = [new Layer(3, 4, STACKED), randn([2, 4, 3])];
    const forward = (lengths) => layer.forward(x, { lengths }).hidden;
    const compiled = compile(forward);
    for (const lengths of [counts(4, 2), counts(1, 3)]) {
      const alone = elementsOf(lengths).map((n, row) => layer.forward(x.narrow(0, row, 1).narrow(1, 0, n)).hidden);
      expectClose(compiled(lengths), concat(alone));
    }
    for (const bad of [0, -1, 5, 2 ** 32 + 1]) {
      const message = `${name}: length ${bad} at position 1 is outside 1 to 4`;
      for (const run of [forward, compiled]) expectError(() => run(counts(2, bad)), "INDEX_OUT_OF_RANGE", message);
    }
  });

  test("dropout acts between layers, in training mode", () => {
    const x = randn([2, 4, 3]);
    const layer = new Layer(3, 8, { layers: 2, dropout: 0.5 });
    const plain = new Layer(3, 8, { layers: 2 }).loadState(layer.state()).forward(x);
    const { output, hidden } = layer.forward(x);
    expectClose(hidden.select(1, 0), plain.hidden.select(1, 0));
    expect(output.equal(plain.output).logicalOr(output.equal(0)).any().item()).toBe(0);
    expectClose(layer.eval().forward(x).output, plain.output);
  });

  test("a long sequence gives what the runtime's own kernel does", () => {
    const [layer, x, lengths] = [new Layer(3, 4, { bidirectional: true }), randn([2, 70, 3]), counts(70, 23)];
    const onCpu = layer
      .clone()
      .to("cpu")
      .forward(x.copyTo("cpu"), { lengths: lengths.copyTo("cpu") });
    expectClose(compile(() => layer.forward(x, { lengths: lengths.copyTo("cpu") }).output)(), onCpu.output);
  });

  test("a step of training takes two products, and the rest are shared by all steps", () => {
    const layer = new Layer(3, 4);
    onTestFinished(() => configureExecution());
    const productsFor = (steps) => {
      const x = randn([2, steps, 3]);
      let outputs = [];
      configureExecution({ onCompile: (computation) => ({ outputs } = computation) });
      valueAndGrad(layer, () => layer.forward(x).output.sum())();
      return topologicalOrder(optimize(outputs, PLAIN_CPU)).filter(({ op }) => op.name === "matmul").length;
    };
    expect(productsFor(13) - productsFor(3)).toBe(20);
  });

  test("float16 is computed in float32", () => {
    const [narrow, x] = [new Layer(3, 4), randn([2, 5, 3]).cast("float16")];
    const wide = narrow.clone();
    for (const [path, weight] of wide.parameters()) {
      narrow[path] = parameter(weight.cast("float16"));
      weight.assign(narrow[path].cast("float32"));
    }
    const { output } = narrow.forward(x);
    expect(output.dtype).toBe("float16");
    expectClose(output, wide.forward(x.cast("float32")).output.cast("float16"), 0);
    expect(grad((input) => narrow.forward(input).output.sum())(x).dtype).toBe("float16");
  });

  test("an empty batch gives empty results", () => {
    const { output, hidden } = new Layer(3, 4, STACKED).forward(zeros([0, 5, 3]));
    expect([output.shape, hidden.shape]).toEqual([
      [0, 5, 8],
      [0, 4, 4],
    ]);
  });
});

test.each([
  { kind: "lstm", gates: "iofg" },
  { kind: "gru", gates: "zrn", linearBeforeReset: true },
  { kind: "gru", gates: "zrn", linearBeforeReset: false },
])("the cell %o is ONNX's", (cell) => {
  const rows = 2 * cell.gates.length;
  const shapes = [[4, 3, 5], [rows, 5], [rows, 2], [rows], [rows], [3, 2], [3, 2]];
  const operands = [tensor([4, 1, 2], { dtype: "int32" }), ...shapes.map((shape) => randn(shape).mul(0.5))];
  const run = (how, tensors) =>
    composeAll("cell", tensors, ([lengths, x, inputWeight, hiddenWeight, inputBias, hiddenBias, h, c]) => {
      const [biases, state] = [[inputBias, hiddenBias], cell.kind === "lstm" ? [h, c] : [h]];
      const result = how(cell, { x, inputWeight, hiddenWeight, biases, state, lengths, reverse: true });
      return [result.output, ...result.state];
    });
  const expected = run(
    recurrentKernel,
    operands.map((operand) => operand.copyTo("cpu")),
  );
  for (const [index, actual] of run(recur, operands).entries()) expectClose(actual, expected[index]);

  // The kernel has no gradient to compare with, so central differences stand in.
  const [lengths, ...point] = operands.map((operand, index) => (index ? operand.cast("float64") : operand));
  const loss = (variables) =>
    run(recur, [lengths, ...variables])[0]
      .sin()
      .sum();
  for (const [index, gradient] of grad(loss)(point).entries()) {
    const direction = randn(gradient.shape, { dtype: "float64" });
    const at = (step) => loss(point.with(index, point[index].add(direction.mul(step)))).item();
    expect(gradient.mul(direction).sum().item()).toBeCloseTo((at(1e-6) - at(-1e-6)) / 2e-6, 7);
  }
});

const forward = (inputs, x = ones([2, 5, 3])) => new LSTM(3, 4).forward(x, inputs);

test.each([
  [() => new LSTM(3, 0), "INVALID_ARGUMENT", "LSTM: hiddenSize must be a whole number of at least 1, but is 0"],
  [() => new GRU(3, 4, { numLayers: 2 }), "INVALID_ARGUMENT", 'GRU: unknown option "numLayers"'],
  [() => new GRU(3, 4, { dropout: 2 }), "INVALID_ARGUMENT", "GRU: dropout must be"],
  [() => new GRU(3, 4).forward(ones([2, 5, 3]), { cell: ones([2, 1, 4]) }), "INVALID_ARGUMENT", 'option "cell"'],
  [() => forward({}, ones([5, 3])), "SHAPE_MISMATCH", /is \[5, 3\], but must be \[batch, steps, 3\].*unsqueeze/],
  [() => forward({}, ones([2, 0, 3])), "SHAPE_MISMATCH", "at least one step"],
  [() => forward({}, ones([2, 5, 3], { dtype: "int32" })), "DTYPE_MISMATCH", "LSTM: the input must be floating"],
  [() => forward({}, ones([2, 5, 3], { dtype: "float64" })), "DTYPE_MISMATCH", "is float64 [2, 5, 3] and the weight"],
  [() => forward({ cell: ones([1, 2, 4]) }), "SHAPE_MISMATCH", /cell is \[1, 2, 4\].*\[2, 1, 4\].*batch comes first/],
  [() => forward({ lengths: [5, 5] }), "INVALID_ARGUMENT", "LSTM: lengths: expected a Tensor"],
  [() => forward({ lengths: counts(5) }), "SHAPE_MISMATCH", "lengths is [1], but needs one entry for each sequence"],
  [() => forward({ lengths: tensor([5, 5]) }), "DTYPE_MISMATCH", "the lengths must be integers"],
])("mistake %# is explained", expectError);
