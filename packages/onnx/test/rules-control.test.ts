import { loadOnnx } from "@nodegrad/onnx";
import { grad, manualSeed, tensor } from "@nodegrad/tensor";
import { describe, expect, test } from "vitest";
import { graph, node, port } from "./build.js";
import {
  exactly,
  expectOutputs,
  expectOutputsAndGradients,
  fed,
  float,
  floats,
  givesAsRuntime,
  ints,
  modelOf,
  single,
} from "./rules.js";

const body = (nodes, inputs, outputs) => ({
  graph: graph({ nodes, inputs, outputs: outputs.map((name) => ({ name })) }),
});
const check = (...parts) => expectOutputsAndGradients(modelOf(...parts));

function gradientOf(model, tensors, name = "x0") {
  return grad((x) => Object.values(model.forward({ ...tensors, [name]: x }))[0].sum())(tensors[name]);
}

describe("control flow", () => {
  const ROUND = [port("i", [], "int64"), port("go", [], "bool"), port("h", [2, 2])];
  const STEP = [
    node("MatMul", ["h", "w"], "product"),
    node("Tanh", ["product"], "next"),
    node("Neg", ["next"], "kept"),
  ];

  test("a Loop with a count", () => {
    const rounds = body([...STEP, node("Identity", ["go"], "again")], ROUND, ["again", "next", "kept"]);
    const loop = node("Loop", ["count", "", "x"], ["y", "all"], { body: rounds });
    return check([loop], { x: [2, 2], w: [2, 2], count: ints([3], []) }, ["y", "all"]);
  });

  test("a Loop with a condition", () => {
    const rounds = body([...STEP, node("Less", ["i", "last"], "again")], ROUND, ["again", "next", "kept"]);
    const loop = node("Loop", ["", "yes", "x"], ["y", "all"], { body: rounds });
    return check([loop], { x: [2, 2], w: [2, 2], yes: ints([1], [], "bool"), last: ints([2], []) }, ["y", "all"]);
  });

  test("a Scan along other axes and backward", () => {
    const nodes = [
      node("Mul", ["h", "entry"], "product"),
      node("Sin", ["product"], "next"),
      node("Neg", ["next"], "kept"),
    ];
    const scan = node("Scan", ["start", "x"], ["y", "all"], {
      body: body(nodes, [port("h", [2]), port("entry", [2])], ["next", "kept"]),
      num_scan_inputs: 1,
      scan_input_axes: [1],
      scan_input_directions: [1],
      scan_output_axes: [-1],
      scan_output_directions: [1],
    });
    return check([scan], { start: [2], x: [2, 3] }, ["y", "all"]);
  });

  test("an If on a size", () => {
    const branches = {
      then_branch: body([node("Sin", ["x"], "a")], [], ["a"]),
      else_branch: body([node("Exp", ["x"], "b")], [], ["b"]),
    };
    const nodes = [
      node("Size", ["x"], "size"),
      node("Less", ["size", "few"], "isSmall"),
      node("If", ["isSmall"], "y", branches),
    ];
    return check(nodes, { x: [2, 3], few: ints([4], []) }, ["y"]);
  });

  test("sequences are split, changed, mapped and joined", () => {
    const nodes = [
      node("SplitToSequence", ["x"], "rows", { keepdims: 0 }),
      node("SequenceAt", ["rows", "back"], "row"),
      node("SequenceErase", ["rows"], "fewer"),
      node("SequenceInsert", ["fewer", "row", "back"], "more"),
      node("SequenceMap", ["more", "w"], "mapped", {
        body: body([node("Mul", ["a", "b"], "c")], [port("a", [2]), port("b", [2])], ["c"]),
      }),
      node("ConcatFromSequence", ["mapped"], "y", { axis: -1, new_axis: 1 }),
      node("SequenceLength", ["mapped"], "length"),
    ];
    nodes[4].attribute[0].g.output = [port("c", [2])];
    return check(nodes, { x: [4, 2], w: [2], back: ints([-2], []) }, ["y", "length"]);
  });
});

describe("quantization", () => {
  const int8 = (values, shape) => ints(values, shape, "int8");
  givesAsRuntime("QuantizeLinear", [exactly([-99, -0.25, 0.25, 0.75, 1, 999]), floats([0.5], [])]);
  givesAsRuntime("QuantizeLinear", [[2, 3], floats([0.01, 0.1]), int8([3, -2])], { axis: 0 });
  givesAsRuntime(
    "DequantizeLinear",
    [fed([1, 2, 3, -4, 5, 6], [2, 3], "int8"), floats([1, 2, 3, 4], [2, 2]), int8([1, 0, 2, -1], [2, 2])],
    { block_size: 2 },
  );

  const inputs = { x0: exactly([-70, -0.3, 0.8, 62, 70]), scale: floats([0.5], []), zero: int8([1], []) };
  const quantize = node("QuantizeLinear", ["x0", "scale", "zero"], "q");

  test("a gradient passes straight through a pair, but for what saturates", async () => {
    const made = modelOf([quantize, node("DequantizeLinear", ["q", "scale", "zero"], "y")], inputs, ["y"]);
    await expectOutputs(made);
    // As torch.fake_quantize_per_tensor_affine(x, 0.5, 1, -128, 127) has it.
    expect(gradientOf(await loadOnnx(made.bytes), made.tensors).toArray()).toEqual([0, 1, 1, 1, 0]);
  });

  test("a gradient through the integers themselves is refused by name", async () => {
    const made = modelOf([quantize, node("Cast", ["q"], "y", { to: 1 })], inputs, ["y"]);
    const model = await loadOnnx(made.bytes);
    expect(() => gradientOf(model, made.tensors)).toThrow('"/q" (QuantizeLinear)');
  });
});

describe("files that were exported in training mode", () => {
  test("Dropout drops its share anew at each call, and the gradient follows the mask", async () => {
    const x = exactly(Array(4000).fill(3));
    const { bytes, tensors } = single("Dropout", [x, floats([0.25], []), ints([1], [], "bool")]);
    const model = (await loadOnnx(bytes)).train();
    manualSeed(1);
    const [first, second] = [0, 1].map(() => model.forward(tensors).y0.toArray());
    expect(new Set(first)).toEqual(new Set([0, 4]));
    // Four standard deviations of a binomial count.
    expect(Math.abs(first.filter((value) => value === 0).length - 1000)).toBeLessThan(4 * Math.sqrt(750));
    expect(second).not.toEqual(first);
    manualSeed(1);
    expect(gradientOf(model, tensors).mul(3).toArray()).toEqual(first);
  });

  test("BatchNormalization takes the batch's statistics", () => {
    const inputs = [[3, 2, 2], [2], [2], exactly([0.3, -0.2]), exactly([0.5, 2])];
    return expectOutputs(
      single("BatchNormalization", inputs, { training_mode: 1, momentum: float(0.7) }, { outputs: [true, true, true] }),
    );
  });
});

test("float16 is not rounded between two nodes, as in the runtime", async () => {
  const nodes = [
    node("Cast", ["x"], "half", { to: 10 }),
    node("Exp", ["half"], "power"),
    node("Log", ["power"], "back"),
    node("Cast", ["back"], "y", { to: 1 }),
  ];
  const { bytes } = modelOf(nodes, { x: [1] }, ["y"]);
  expect((await loadOnnx(bytes)).forward({ x: tensor([20]) }).y.item()).toBe(20);
});

describe("what a rule does not handle", () => {
  test("an unknown attribute leaves the node to the runtime, which names it", async () => {
    const { bytes, tensors } = single("Relu", [[3]], { ceiling: float(1) });
    const model = await loadOnnx(bytes);
    expect(() => model.forward(tensors)).toThrow(/"\/y0" \(Relu\).*ceiling/s);
  });

  test("a declined node still runs, and stops a gradient by name", async () => {
    const made = single("Celu", [[4]], { alpha: float(-1) });
    await expectOutputs(made);
    const model = await loadOnnx(made.bytes);
    expect(() => gradientOf(model, made.tensors)).toThrow('cannot train through 1 node: "/y0" (Celu)');
  });

  test.each([
    [
      "Conv",
      [
        [1, 1, 4, 4],
        [1, 1, 2, 2],
      ],
      { strides: [1] },
      "[1] as strides, which needs 2 numbers",
    ],
    ["MaxPool", [[1, 1, 4]], {}, "needs kernel_shape"],
    ["Einsum", [[2, 2]], { equation: "ij->ik" }, '"ij->ik", which does not fit'],
    ["Pad", [[2, 2], ints([1, 1])], {}, "2 pads for 2 axes"],
    ["ScatterND", [[3], fed([3], [1, 1]), [1]], {}, "index 3"],
    ["RNN", [[2, 1, 1], [1, 1, 1], [1, 1, 1], null, fed([3], [1], "int32")], { hidden_size: 1 }, "the length 3"],
  ])("a bad %s is an error that names its cause", async (type, inputs, attributes, cause) => {
    const { bytes, tensors } = single(type, inputs, attributes);
    await expect(async () => (await loadOnnx(bytes)).forward(tensors)).rejects.toThrow(cause);
  });
});
