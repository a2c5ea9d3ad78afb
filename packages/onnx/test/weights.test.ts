import { loadOnnx } from "@nodegrad/onnx";
import { compile, ones, tensor, valueAndGrad } from "@nodegrad/tensor";
import { describe, expect, onTestFinished, test, vi } from "vitest";
import { elementsOf, expectClose, expectError, expectRejection } from "../../../test-support/expect.js";
import { build, graph, node, port, stored } from "./build.js";
import { modelAt, runAsStranger, save } from "./stranger.js";

const pathsOf = (model) => [...model.parameters().keys()];
const gradsOf = (model, inputs) => {
  const { grads } = valueAndGrad(model, () => model.forward(inputs).y.sum())();
  return Object.fromEntries([...grads].map(([path, gradient]) => [path, elementsOf(gradient)]));
};
const constant = (name, shape, values, dtype) =>
  node("Constant", [], name, { value: { tensor: stored("", shape, values, dtype) } });
const fileOf = (shape, nodes, initializers = [], more = {}) =>
  build({ inputs: [port("x", shape)], outputs: [port("y")], nodes, initializers, ...more });

function catchWarnings() {
  const spy = vi.spyOn(process, "emitWarning").mockImplementation(() => {});
  onTestFinished(() => spy.mockRestore());
  return spy;
}

describe("finding weights", () => {
  test("one in a Constant node is trained and written back there, while shapes and epsilons stay", async () => {
    const model = await loadOnnx(
      fileOf(
        [1, 1, 1, 1],
        [
          constant("w", [1, 1, 1, 1], [2]),
          constant("shape", [1], [1], "int64"),
          constant("small", [], [0.25]),
          node("Conv", ["x", "w"], "convolved"),
          node("Reshape", ["convolved", "shape"], "flat"),
          node("Add", ["flat", "small"], "y"),
        ],
      ),
    );
    const x = tensor([[[[3]]]]);
    expect(model.training).toBe(false);
    expect(gradsOf(model, x)).toEqual({ w: [3] });
    model.loadState({ w: tensor([[[[5]]]]) });
    const path = await save(model);
    expect(modelAt(path).graph.initializer).toEqual([]);
    expect((await runAsStranger(path, { x })).y.toArray()).toEqual([15.25]);
  });

  test.each([
    ["a bias", "Add", "fc.bias", [2], [0, 0], true],
    ["a scale without a name", "Mul", "onnx::Mul_7", [2], [1, 1], true],
    ["learned positions", "Add", "pos_embed", [2, 2], [0.1, -0.3, 0.2, 0.7], true],
    ["a learned temperature", "Mul", "logit_scale", [], [2.5], true],
    ["an epsilon", "Add", "val_3", [], [1e-5], false],
    ["attention's factor", "Mul", "/attention/Constant_output_0", [1], [0.125], false],
    ["an additive mask", "Add", "val_4", [2, 2], [0, -1e9, 0, 0], false],
    ["a triangular mask", "Mul", "attn.bias", [2, 2], [1, 0, 1, 1], false],
    ["the pixels' mean", "Sub", "mean", [2], [0.485, 0.456], false],
    ["their deviation, without a name", "Div", "12", [2], [0.229, 0.224], false],
    ["a divisor of the input under any name", "Div", "stem.spread", [2], [0.229, 0.224], false],
    ["a factor for each feature of the input, without a name", "Mul", "onnx::Mul_7", [2], [4.4, 4.5], false],
    ["learned positions with a short name", "Add", "stem.pe", [2, 2], [0.1, -0.3, 0.2, 0.7], true],
  ])("%s", async (_, type, name, shape, values, isWeight) => {
    const model = await loadOnnx(fileOf([2, 2], [node(type, ["x", name], "y")], [stored(name, shape, values)]));
    expect(pathsOf(model)).toEqual(isWeight ? [name] : []);
  });

  const table = (rows, entry) => Array.from({ length: rows * 8 }, (_, at) => entry(Math.floor(at / 8), at % 8));
  const wave = (position, column, width = 8) =>
    Math[column % 2 ? "cos" : "sin"](position / 100 ** ((column - (column % 2)) / width));
  test.each([
    ["sinusoids", table(12, wave), false],
    ["sinusoids with a row for padding", table(12, (row, column) => (row === 1 ? 0 : wave(row, column))), false],
    ["the cosines of rotary positions", table(12, (row, column) => Math.cos(row / 10 ** (column % 4))), false],
    ["sinusoids for a plane", table(12, (at, column) => wave(column < 4 ? at % 4 : at >> 2, column % 4, 4)), false],
    ["sinusoids that were trained", table(12, (row, column) => wave(row, column) + Math.sin(row * row) / 300), true],
    ["a table that starts at zeros", table(12, () => 0), true],
  ])("%s", async (_, values, isWeight) => {
    const file = fileOf([12, 8], [node("Add", ["x", "stem.places"], "y")], [stored("stem.places", [12, 8], values)]);
    expect(pathsOf(await loadOnnx(file))).toEqual(isWeight ? ["stem.places"] : []);
  });

  test.each([
    ["pytorch", [0, 0, 1]],
    ["tf2onnx", [2, 0, 1]],
  ])("a row of zeros in an embedding from %s gets the gradient %j", async (producerName, gradient) => {
    const nodes = [node("Gather", ["table", "x"], "y")];
    const more = { inputs: [port("x", [3], "int64")], model: { producerName } };
    const model = await loadOnnx(fileOf([3], nodes, [stored("table", [3, 1], [0, 4, 5])], more));
    expect(gradsOf(model, tensor([0, 2, 0], { dtype: "int64" }))).toEqual({ table: gradient });
  });

  test("a Scan trains the matrices that it scans, and the bias that it hands on", async () => {
    const body = graph({
      inputs: [port("h"), port("kept"), port("matrix")],
      outputs: [port("next"), port("same")],
      nodes: [
        node("MatMul", ["h", "matrix"], "product"),
        node("Unsqueeze", ["kept", "first"], "row"),
        node("Add", ["product", "row"], "next"),
        node("Identity", ["kept"], "same"),
      ],
    });
    const nodes = [node("Scan", ["x", "val_1", "val_2"], ["y", "end"], { num_scan_inputs: 1, body: { graph: body } })];
    const constants = [
      stored("val_1", [1], [5]),
      stored("val_2", [2, 1, 1], [2, 3]),
      stored("first", [1], [0], "int64"),
    ];
    // y = (7 a + c) b + c
    expect(gradsOf(await loadOnnx(fileOf([1, 1], nodes, constants)), tensor([[7]]))).toEqual({
      val_1: [4],
      val_2: [21, 19],
    });
  });

  test("one behind a transpose and a cast is a weight, and a bound is not", async () => {
    const nodes = [
      node("Transpose", ["w"], "turned"),
      node("Cast", ["turned"], "narrow", { to: 1 }),
      node("MatMul", ["x", "narrow"], "product"),
      node("Clip", ["product", "", "most"], "y"),
    ];
    const model = await loadOnnx(
      fileOf([1, 2], nodes, [stored("w", [1, 2], [1, 1], "float64"), stored("most", [], [6])]),
    );
    expect(gradsOf(model, tensor([[2, 3]]))).toEqual({ w: [2, 3] });
  });

  test("the options overrule the judgement", async () => {
    const nodes = [node("Sub", ["x", "mean"], "centred"), node("Mul", ["centred", "gamma"], "y")];
    const file = fileOf([1, 2], nodes, [stored("mean", [2], [1, 2]), stored("gamma", [2], [3, 4])]);
    const model = await loadOnnx(file, { weights: "mean", constants: /gam/ });
    expect(gradsOf(model, ones([1, 2]))).toEqual({ mean: [-3, -4] });
    await expectRejection(loadOnnx(file, { weights: "men" }), "INVALID_ARGUMENT", /such as "mean", "gamma"/);
  });

  test("an initializer that is also listed as an input is a weight", async () => {
    const more = { opset: 9, model: { irVersion: 3n }, inputs: [port("x", [1, 1]), port("w", [1, 1])] };
    const model = await loadOnnx(fileOf([1, 1], [node("MatMul", ["x", "w"], "y")], [stored("w", [1, 1], [2])], more));
    expect(model.inputs.map(({ name }) => name)).toEqual(["x"]);
    expect(gradsOf(model, tensor([[3]]))).toEqual({ w: [3] });
  });

  test("an If on a shape is folded, and the weights in its branches are trained", async () => {
    const branch = (value) =>
      graph({
        nodes: [node("MatMul", ["x", "w"], "result")],
        initializers: [stored("w", [1, 1], [value])],
        outputs: [port("result")],
      });
    const nodes = [
      node("Shape", ["x"], "rows", { end: 1 }),
      node("Equal", ["rows", "one"], "single"),
      node("If", ["single"], "y", { then_branch: { graph: branch(2) }, else_branch: { graph: branch(5) } }),
    ];
    const more = { outputs: [port("y", ["rows", 1])] };
    const model = await loadOnnx(fileOf(["rows", 1], nodes, [stored("one", [1], [1], "int64")], more));
    const [single, several] = [tensor([[3]]), tensor([[3], [4]])];
    expect(Object.values(gradsOf(model, single))).toEqual([[3], [0]]);
    expect(Object.values(gradsOf(model, several))).toEqual([[0], [7]]);

    for (const weight of model.parameters().values()) weight.assign(weight.add(1));
    const path = await save(model);
    expect((await runAsStranger(path, { x: single })).y.toArray()).toEqual([[9]]);
    expect((await runAsStranger(path, { x: several })).y.toArray()).toEqual([[18], [24]]);
  });

  test("a shape that only the runtime can work out from constants is computed while tracing", async () => {
    const nodes = [
      node("ai.onnx.ml.Scaler", ["half"], "whole", { scale: { floats: [2] }, offset: { floats: [0] } }),
      node("Cast", ["whole"], "shape", { to: 7 }),
      node("Reshape", ["x", "shape"], "rows"),
      node("MatMul", ["rows", "w"], "y"),
    ];
    const constants = [stored("half", [2], [1, 0.5]), stored("w", [1, 1], [2])];
    const model = await loadOnnx(fileOf([2], nodes, constants, { domains: { "ai.onnx.ml": 3 } }));
    expect(model.forward(tensor([3, 4])).y.toArray()).toEqual([[6], [8]]);
    expect(gradsOf(model, tensor([3, 4]))).toEqual({ w: [7] });
  });

  test("a shape that depends on an input's elements is read at each call, and refused under compile", async () => {
    const nodes = [node("Reshape", ["x", "shape"], "y")];
    const model = await loadOnnx(fileOf([2], nodes, [], { inputs: [port("x", [2]), port("shape", [2], "int64")] }));
    const reshaped = (shape) => model.forward({ x: tensor([3, 4]), shape }).y;
    const [row, column] = [tensor(BigInt64Array.of(1n, 2n)), tensor(BigInt64Array.of(2n, 1n))];
    expect([row, column].map((shape) => reshaped(shape).toArray())).toEqual([[[3, 4]], [[3], [4]]]);
    expectError(() => compile(reshaped)(row), "TRACED_VALUE", /"\/y" \(Reshape\) needs the elements of "shape"/);
  });

  test("local functions are inlined, with their attributes", async () => {
    const dense = {
      domain: "local",
      name: "Dense",
      input: ["a", "b"],
      output: ["c"],
      attribute: ["factor"],
      opsetImport: [{ version: 18n }],
      node: [node("Gemm", ["a", "b"], "c", { alpha: { ref: "factor", type: 1 } })],
    };
    const nodes = [
      node("local.Dense", ["x", "first"], "hidden", { factor: { float: 10 } }),
      node("local.Dense", ["hidden", "second"], "y"),
    ];
    const weights = [stored("first", [1, 1], [2]), stored("second", [1, 1], [3])];
    const model = await loadOnnx(
      fileOf([1, 1], nodes, weights, { domains: { local: 1 }, model: { functions: [dense] } }),
    );
    const x = tensor([[5]]);
    expect(gradsOf(model, x)).toEqual({ first: [150], second: [100] });
    expect((await runAsStranger(await save(model), { x })).y.toArray()).toEqual([[300]]);
  });

  test("names are data", async () => {
    const file = build({
      inputs: [port("__proto__", [1, 1])],
      outputs: [port("constructor", [1, 1])],
      initializers: [stored("forward", [1, 1], [2]), stored("a b/ü..0", [1, 1], [3])],
      nodes: [
        node("MatMul", ["__proto__", "forward"], "toString"),
        node("MatMul", ["toString", "a b/ü..0"], "constructor"),
      ],
    });
    const model = await loadOnnx(await save(await loadOnnx(file)));
    const inputs = Object.fromEntries([["__proto__", tensor([[5]])]]);
    expect(pathsOf(model)).toEqual(["forward", "a b/ü..0"]);
    expect(model.forward(inputs).constructor.toArray()).toEqual([[30]]);
    expectError(() => model.forward({}), "INVALID_ARGUMENT", /"__proto__" is missing/);
    const cut = model.setOutputs(["__proto__", "toString"]).forward(inputs);
    expect(Object.keys(cut)).toEqual(["__proto__", "toString"]);
  });
});

describe("what PyTorch's exporters tell", () => {
  const notes = (entries) => Object.entries(entries).map(([key, value]) => ({ key, value }));
  const kind = (value) => notes({ "pkg.torch.export.graph_signature.InputSpec.kind": value });
  const foldedFrom = (value) => notes({ "pkg.onnxscript.optimizer.folded_from": value });

  test("the dynamo exporter's parameters are trained and its buffers are not, folded ones too", async () => {
    const signature = "p_t: PARAMETER target='t'\np_s: PARAMETER target='s'\nb_basis: BUFFER target='basis'";
    const file = fileOf(
      [1, 2],
      [
        node("MatMul", ["x", "val_3"], "spectrum"),
        node("Add", ["spectrum", "table"], "placed"),
        node("Div", ["placed", "t"], "cooled"),
        node("Mul", ["cooled", "exp"], "y"),
      ],
      [
        { ...stored("val_3", [2, 2], [1, 2, 3, 4]), metadataProps: foldedFrom("['basis', 'val_2']") },
        stored("table", [2], [0.5, 1.5]),
        stored("t", [], [2]),
        { ...stored("exp", [], [3]), metadataProps: foldedFrom("['s']") },
      ],
      {
        metadataProps: notes({ "pkg.torch.export.ExportedProgram.graph_signature": signature }),
        valueInfo: [
          { name: "table", metadataProps: kind("BUFFER") },
          { name: "t", metadataProps: kind("PARAMETER") },
        ],
      },
    );
    // The sum is 12 exp / t.
    expect(gradsOf(await loadOnnx(file), ones([1, 2]))).toEqual({ t: [-9], exp: [6] });
    expect(pathsOf(await loadOnnx(file, { weights: "table", constants: "t" }))).toEqual(["table", "exp"]);
  });

  test.each([
    ["positions that were computed in forward are fixed", "['arange', 'sin', 'val_0']", []],
    ["a bias that a fusion made is trained", "['conv.weight_bias', 'val_0']", ["cat"]],
  ])("%s", async (_, sources, paths) => {
    const table = { ...stored("cat", [2, 2], [0, 1, 0.84, 0.54]), metadataProps: foldedFrom(sources) };
    const metadataProps = notes({ "pkg.torch.export.ExportedProgram.graph_signature": "p_w: PARAMETER target='w'" });
    const file = fileOf([2, 2], [node("Add", ["x", "cat"], "y")], [table], { metadataProps });
    expect(pathsOf(await loadOnnx(file))).toEqual(paths);
  });

  test("the TorchScript exporter's named numbers are trained, and a table that it traced is not", async () => {
    const table = "/mlp/Constant_output_0";
    const nodes = [
      constant(table, [1, 2], [2, 3]),
      node("MatMul", [table, "fc.weight"], "offset"),
      node("Pow", ["x", "p"], "raised"),
      node("Mul", ["raised", "alpha"], "scaled"),
      node("Add", ["scaled", "offset"], "y"),
    ];
    const weights = [stored("fc.weight", [2, 1], [1, 1]), stored("p", [1], [3]), stored("alpha", [], [0.5])];
    const model = await loadOnnx(fileOf([1, 1], nodes, weights, { model: { producerName: "pytorch" } }));
    expect(gradsOf(model, tensor([[2]]))).toEqual({
      "fc.weight": [2, 3],
      p: [expect.closeTo(4 * Math.LN2, 5)],
      alpha: [8],
    });
  });
});

describe("batch norm", () => {
  const x = () => tensor([[1], [2], [6]]);
  const normalizing = (options) =>
    loadOnnx(
      fileOf(
        ["rows", 1],
        [
          node("BatchNormalization", ["x", "g", "b", "m", "v"], "y", {
            epsilon: { float: 0 },
            momentum: { float: 0.75 },
          }),
        ],
        Object.entries({ g: 2, b: 1, m: 2, v: 4 }).map(([name, value]) => stored(name, [1], [value])),
      ),
      options,
    );
  const statisticsOf = (model) => ["m", "v"].map((name) => model.state().get(name).item());

  test("keeps its stored statistics, in training mode too", async () => {
    const model = (await normalizing()).train();
    expectClose(model.forward(x()).y, tensor([[0], [1], [5]]));
    expect(gradsOf(model, x())).toEqual({ g: [1.5], b: [3] });
    expect(statisticsOf(model)).toEqual([2, 4]);
  });

  test("if asked, uses the batch's in training mode, and its updated ones are written", async () => {
    const model = await normalizing({ updateBatchNorm: true });
    expectClose(model.forward(x()).y, tensor([[0], [1], [5]]));
    // The mean is 3, and the variance 14/3, or 7 without bias.
    expectClose(
      model.train().forward(x()).y,
      x()
        .sub(3)
        .div(Math.sqrt(14 / 3))
        .mul(2)
        .add(1),
    );
    expectClose(tensor(statisticsOf(model)), tensor([0.75 * 2 + 0.25 * 3, 0.75 * 4 + 0.25 * 7]));
    const { y } = await runAsStranger(await save(model), { x: x() });
    expectClose(y, x().sub(2.25).div(Math.sqrt(4.75)).mul(2).add(1));
  });

  test("a file from training mode follows the module's mode, and is saved for evaluation", async () => {
    const attributes = { epsilon: { float: 0 }, momentum: { float: 0.75 }, training_mode: 1 };
    const nodes = [
      node("BatchNormalization", ["x", "g", "b", "m", "v"], ["normal", "mean", "variance"], attributes),
      node("Dropout", ["normal", "", "yes"], "y"),
    ];
    const constants = Object.entries({ g: 2, b: 1, m: 2, v: 4 }).map(([name, value]) => stored(name, [1], [value]));
    const model = await loadOnnx(fileOf(["rows", 1], nodes, [...constants, stored("yes", [], [1], "bool")]));
    expectClose(model.forward(x()).y, tensor([[0], [1], [5]]));
    expectClose((await runAsStranger(await save(model), { x: x() })).y, tensor([[0], [1], [5]]));
    model.train().forward(x());
    expect(statisticsOf(model)[0]).toBe(0.75 * 2 + 0.25 * 3);
  });

  test.each([
    ["behind Identity nodes", ["g", "b", "m", "v"]],
    ["under one name", ["g", "b", "b", "g"]],
  ])("statistics that were merged with weights %s do not move with them", async (_, names) => {
    const nodes = [
      node("Identity", ["b"], "m"),
      node("Identity", ["g"], "v"),
      node("BatchNormalization", ["x", ...names], "y", { epsilon: { float: 0 } }),
    ];
    const model = await loadOnnx(fileOf(["rows", 1], nodes, [stored("g", [1], [1]), stored("b", [1], [0])]));
    expect(gradsOf(model, x())).toEqual({ g: [9], b: [3] });
    for (const weight of model.parameters().values()) weight.assign(weight.add(3));
    expectClose((await runAsStranger(await save(model), { x: x() })).y, x().mul(4).add(3));
  });
});

describe("ties", () => {
  const x = () => tensor([[5]]);
  /** y = x a b, where the exporter found b equal to a. */
  const merged = () =>
    loadOnnx(
      fileOf(
        [1, 1],
        [node("Identity", ["a"], "b"), node("MatMul", ["x", "a"], "hidden"), node("MatMul", ["hidden", "b"], "y")],
        [stored("a", [1, 1], [2])],
      ),
    );

  test("merged weights are trained as one, with one warning", async () => {
    const [model, warnings] = [await merged(), catchWarnings()];
    expect(model.merged).toEqual([["a", "b"]]);
    model.forward(x());
    expect(warnings).not.toHaveBeenCalled();
    expect([gradsOf(model, x()), gradsOf(model, x())]).toEqual([{ a: [20] }, { a: [20] }]);
    expect(warnings).toHaveBeenCalledOnce();
    expect(warnings.mock.calls[0][0]).toMatch(/"a" = "b".*untie\(\)/);
  });

  test("untie sets them apart, in the file too", async () => {
    const [model, warnings] = [(await merged()).untie(), catchWarnings()];
    expect(gradsOf(model, x())).toEqual({ a: [10], b: [10] });
    model
      .parameters()
      .get("b")
      .assign(tensor([[3]]));
    expect((await runAsStranger(await save(model), { x: x() })).y.toArray()).toEqual([[30]]);
    expect(warnings).not.toHaveBeenCalled();
  });

  test("tie confirms one, and freezing by the second name holds for both", async () => {
    const [model, warnings] = [(await merged()).tie("a", "b"), catchWarnings()];
    expect(gradsOf(model, x())).toEqual({ a: [20] });
    expect(warnings).not.toHaveBeenCalled();
    expect(model.freeze("b").summary()).toMatch(/frozen/);
  });

  test("an embedding is tied to the transposed copy that the exporter made of it, and untied again", async () => {
    const model = await loadOnnx(
      build({
        inputs: [port("ids", [1], "int64")],
        outputs: [port("y", [1, 3])],
        initializers: [stored("table", [3, 2], [1, 2, 3, 4, 5, 6]), stored("head", [2, 3], [1, 3, 5, 2, 4, 6])],
        nodes: [node("Gather", ["table", "ids"], "row"), node("MatMul", ["row", "head"], "y")],
      }),
    );
    const ids = tensor([1], { dtype: "int64" });
    // Every row gets the looked-up one, [3, 4], and that one also gets the columns' sums, [9, 12].
    expect(gradsOf(model.tie("table", "head"), ids)).toEqual({ table: [3, 4, 12, 16, 3, 4] });
    const path = await save(model);
    expect(modelAt(path).graph.initializer).toHaveLength(1);
    expect((await runAsStranger(path, { ids })).y.toArray()).toEqual([[11, 25, 39]]);
    expect(gradsOf(model.untie("head"), ids)).toEqual({ table: [0, 0, 9, 12, 0, 0], head: [3, 3, 3, 4, 4, 4] });
  });

  test("weights that do not fit are not tied, and one with a single use is not untied", async () => {
    const nodes = [node("MatMul", ["x", "a"], "hidden"), node("MatMul", ["hidden", "b"], "y")];
    const model = await loadOnnx(
      fileOf([1, 1], nodes, [stored("a", [1, 2], [1, 2]), stored("b", [2, 2], [1, 2, 3, 4])]),
    );
    expectError(() => model.tie("a", "b"), "SHAPE_MISMATCH", /"a" is float32.*"b" is/);
    expectError(() => model.tie("a", "c"), "INVALID_ARGUMENT", /that of a weight/);
    expectError(() => model.untie("a"), "INVALID_ARGUMENT", /tied to nothing/);
  });
});
