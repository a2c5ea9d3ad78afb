// PopART's tests of SGD, under their own numbers. Every true gradient is 1, and there are three updates.
import { constant, GradientAccumulator, SGD } from "@nodegrad/optimizers";
import { gradientSumsFor } from "@nodegrad/optimizers/internal";
import { compile, tensor, valueAndGrad } from "@nodegrad/tensor";
import { describe, expect, test } from "vitest";
import { eagerly, mapValues } from "./problem.js";

/** An array gives one value for each update. */
function optionsAt(step, options) {
  return mapValues(options, (value, name) => {
    if (name === "groups") return value.map((group) => optionsAt(step, group));
    return Array.isArray(value) ? value[step] : value;
  });
}

/** Each way makes one update from `replicas` × `accumulation` micro-batches. */
const WAYS = {
  "added one by one": ({ model, optimizer, gradients, accumulation, replicas, reduction, wrap }) => {
    const accumulator = new GradientAccumulator(model, optimizer, { reduction });
    const [add, apply] = [wrap(() => accumulator.add(gradients(), { scaled: true })), wrap(() => accumulator.apply())];
    return () => {
      for (let index = 0; index < accumulation * replicas; index++) add();
      apply();
    };
  },
  "summed by each replica": ({ model, optimizer, gradients, accumulation, replicas, wrap }) =>
    wrap(() => {
      const total = (count, part) =>
        Array.from({ length: count }, part).reduce((a, b) => mapValues(a, (value, path) => value.add(b[path])));
      const widened = () =>
        mapValues(gradients(), (g, path) => g.cast(gradientSumsFor(optimizer).bufferFor(path, model[path]).dtype));
      optimizer.update(
        model,
        total(replicas, () => total(accumulation, widened)),
        { scaled: true },
      );
    }),
};

function run(way, options, harness = {}) {
  const { weights = [100, 200], steps = 3, dtype = "float32", ...others } = harness;
  const model = Object.fromEntries(weights.map((value, index) => [`w${index}`, tensor(value, { dtype })]));
  const optimizer = new SGD(optionsAt(0, options));
  const loss = () => Object.values(model).reduce((a, b) => a.add(b), tensor(Math.PI, { dtype }));
  const gradients = () => valueAndGrad(model, () => optimizer.scaleLoss(loss().abs()))().grads;
  const defaults = { accumulation: 1, replicas: 1, reduction: "sum", wrap: compile };
  const update = WAYS[way]({ model, optimizer, gradients, ...defaults, ...others });
  for (let step = 0; step < steps; step++) {
    optimizer.set(optionsAt(step, options));
    update();
  }
  return Object.values(model).map((weight) => weight.item());
}

function expectWithin(actual, expected, tolerance) {
  const worst = Math.max(...expected.map((value, index) => Math.abs(actual[index] - value)));
  expect(worst, `${actual} against ${expected}`).toBeLessThanOrEqual(tolerance);
}

const SCALED = { learningRate: 0.25, momentum: 1, velocityScaling: 14.15, lossScaling: 0.15 };
const CHANGING = {
  weightDecay: [0.4, 0.15, 0.03],
  momentum: [0.6, 0.35, 0.83],
  dampening: [0.1, 0.45, 0.13],
  learningRate: [0.2, 0.55, 0.25],
  lossScaling: [10, 8, 6],
};
const NESTEROV = { nesterov: true, dampening: 0 };

const own = (parameters, weightDecay, momentum, learningRate, velocityScaling) => ({
  parameters,
  weightDecay,
  momentum,
  learningRate,
  velocityScaling,
});
const T3 = { weightDecay: 0.1, momentum: 0.3, dampening: 0.4, learningRate: [0.2, 0.2, 0.3] };
const T5 = { ...CHANGING, velocityScaling: [3, 6, 9] };
const T6 = {
  learningRate: 0.1,
  momentum: 0.5,
  dampening: 0.2,
  lossScaling: 600,
  groups: [own("w0", 0.2, 0.85, [0.7, 0.6, 0.4], 0.01), own("w1", 0.3, [0.9, 0.6, 0.5], [1, 0.9, 0.8], 0.1)],
};
const t9 = (lossScaling, velocityScaling) => ({
  ...T6,
  dampening: 0.05,
  lossScaling,
  groups: [
    own("w0", 0.02, 0.6, [0.7, 0.64, 0.32], 0.35),
    own("w1", 0.05, [0.9, 0.8, 0.7], [1, 0.64, 0.8], velocityScaling),
  ],
});
const TEN = { accumulation: 5, replicas: 2 };

const CASES = ["separate", "combined"].flatMap((accumulator) => Object.keys(WAYS).map((way) => [accumulator, way]));

describe.each(CASES)("%s, %s", (accumulator, way) => {
  test.each([
    ["1_0", mapValues({ learningRate: 0.25, momentum: 1 }, constant), {}, 1.5, 2.25, 1e-5],
    ["1_1", mapValues(SCALED, constant), {}, 1.5, 2.25, 1e-5],
    ["1_2", SCALED, {}, 1.5, 2.25, 1e-5],
    ["1_7 in float16", { ...SCALED, velocityScaling: 14.5 }, { accumulation: 5, dtype: "float16" }, 7.5, 11.25, 1e-5],
    ["1_7, and 1_8 on one replica", SCALED, { accumulation: 5 }, 7.5, 11.25, 0],
    ["1_8", SCALED, TEN, 15, 22.5, 0],
    ["1_8, eagerly", SCALED, { ...TEN, wrap: eagerly }, 15, 22.5, 0],
    ["1_10", SCALED, { replicas: 2 }, 3, 4.5, 1e-5],
  ])("%s", (_, options, harness, fall, nesterovFall, tolerance) => {
    expectWithin(run(way, { ...options, accumulator }, harness), [100 - fall, 200 - fall], tolerance);
    const nesterov = run(way, { ...options, accumulator, nesterov: true }, harness);
    expectWithin(nesterov, [100 - nesterovFall, 200 - nesterovFall], tolerance);
  });

  test.each([
    ["1_3", T3, {}, [94.289131, 189.097432], [94.289131, 189.097432]],
    ["1_3 N", { ...T3, ...NESTEROV }, {}, [89.715884, 180.366688], [89.715884, 180.366688]],
    ["1_4", { ...CHANGING, velocityScaling: 3 }, {}, [55.406674, 111.849071], [75.885991, 152.809244]],
    ["1_4 N", { ...CHANGING, ...NESTEROV }, {}, [60.095164, 121.838164], [67.341758, 136.44447]],
    ["1_5", T5, {}, [74.132207, 149.132606], [81.767571, 164.405755]],
    ["1_5 N", { ...T5, ...NESTEROV }, {}, [69.245022, 140.058365], [71.157162, 143.947213]],
    ["1_6", T6, {}, [55.947363, 23.736742], [55.947363, 46.71959]],
    ["1_6 N", { ...T6, ...NESTEROV }, {}, [29.16155, -9.994208], [29.16155, 3.235472]],
    ["1_9", t9(0.2, 0.25), TEN, [73.441372, 122.325203], [73.441372, 127.374795]],
    ["1_9 N", { ...t9(1, 1), ...NESTEROV }, TEN, [63.746525, 93.18857], [63.746525, 96.948538]],
  ])("%s", (_, options, harness, combined, separate) => {
    expectWithin(run(way, { ...options, accumulator }, harness), { combined, separate }[accumulator], 1e-4);
  });

  test.each([
    [{ learningRate: 0.1, lossScaling: 10 }, { learningRate: [0.2, 0.5] }, [99.8, 199.3, 299.8]],
    [{ learningRate: 2, lossScaling: 20 }, { learningRate: 4, weightDecay: 0.125 }, [96, 44, 296]],
  ])("cpp_0, without momentum: %j", (options, specific, expected) => {
    const all = { ...options, accumulator, groups: [{ parameters: "w1", ...specific }] };
    expectWithin(run(way, all, { weights: [100, 200, 300], steps: 2 }), expected, 1e-4);
  });

  test("py_1: constants and changeable values agree over ten steps", () => {
    const options = { ...T3, learningRate: 0.05, velocityScaling: 3, lossScaling: 10 };
    const [folded, changeable] = [mapValues(options, constant), options].map((values) =>
      run(way, { ...values, accumulator }, { steps: 10 }),
    );
    expectWithin(folded, changeable, 1e-4);
  });

  test("dampening also acts without momentum", () => {
    expect(run(way, { learningRate: 1, dampening: 0.75, accumulator })).toEqual([99.25, 199.25]);
  });
});

test.each(["separate", "combined"])("a mean follows the intended rule, with Nesterov too: %s", (accumulator) => {
  const mean = (nesterov) =>
    run("added one by one", { ...SCALED, accumulator, nesterov }, { ...TEN, reduction: "mean" });
  expectWithin([...mean(false), ...mean(true)], [98.5, 198.5, 97.75, 197.75], 1e-5);
});
