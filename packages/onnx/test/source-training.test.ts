import { readFileSync } from "node:fs";
import { Module } from "@nodegrad/layers";
import { loadOnnx } from "@nodegrad/onnx";
import { AdamW, SGD } from "@nodegrad/optimizers";
import { manualSeed, randn, tensor } from "@nodegrad/tensor";
import { Trainer } from "@nodegrad/train";
import { beforeEach, describe, expect, test } from "vitest";
import { elementsOf, expectClose, expectError } from "../../../test-support/expect.js";
import { runAsStranger, save } from "./stranger.js";

// The models and their frameworks' losses are from tools/python/make_trained_models.py.

beforeEach(() => manualSeed(0));

const beside = (name) => new URL(`fixtures/trained/${name}`, import.meta.url);
const jsonAt = (name) => JSON.parse(readFileSync(beside(name), "utf8"));
const outputOf = (model, x) => Object.values(model.forward({ x }))[0];

async function caseOf(name) {
  const { x, dtype, losses } = jsonAt(`${name}.json`);
  return { model: await loadOnnx(beside(`${name}.onnx`)), x: tensor(x, { dtype }), losses };
}

const trainerOf = (model, optimizer = new SGD({ learningRate: 0.05 })) =>
  new Trainer({ model, optimizer, loss: ({ x }) => outputOf(model, x).sub(0.5).square().mean() });
const expectLoss = (actual, expected) => expect(Math.abs(actual / expected - 1)).toBeLessThan(1e-5);

describe.each(["torchscript", "dynamo", "keras"])("a file from %s", (exporter) => {
  test.each(["language", "signal"])("trains the %s model as its framework does, also after saving", async (kind) => {
    const { model, x, losses } = await caseOf(`${kind}-${exporter}`);
    expect(model.merged).toEqual([]);
    expectLoss(trainerOf(model).step({ x }), losses[0]);
    const again = await loadOnnx(await save(model));
    expect(new Set(again.parameters().keys())).toEqual(new Set(model.parameters().keys()));
    const trainer = trainerOf(again);
    for (const loss of losses.slice(1)) expectLoss(trainer.step({ x }), loss);
  });
});

test("programs that mend the ties themselves get the same model", async () => {
  const { model } = await caseOf("language-torchscript");
  const before = [...model.parameters()];
  model.untie().untie("second.weight").tie("embed.weight", "lm_head.MatMul");
  expect([...model.parameters()]).toEqual(before);
});

test("ties that were changed by hand stay so in a saved file", async () => {
  const { model } = await caseOf("language-dynamo");
  model.untie("lm_head.MatMul").tie("first.weight", "second.weight");
  const again = await loadOnnx(await save(model));
  expect(new Set(again.parameters().keys())).toEqual(new Set(model.parameters().keys()));
});

describe.each(["torchscript", "dynamo"])("an adapter on one side of a tie from %s", (exporter) => {
  /** The looked-up rows, and what the output layer makes of fixed states. */
  const sidesOf = (model, x) => {
    const [lookup, head] = [model.nodes.find(({ type }) => type === "Gather"), model.nodes.at(-1)];
    const names = { rows: lookup.outputs[0], matrix: head.inputs[1] };
    const { rows, matrix } = model.clone().mergeLora().setOutputs(names).forward(x);
    return [rows, matrix].map(elementsOf);
  };
  const adapt = (model, which) => {
    for (const [path, matrix] of model.addLora(which, { rank: 2 }).parameters()) {
      if (path.endsWith("loraB")) matrix.assign(randn(matrix.shape));
    }
    return model;
  };

  test.each([
    [/lm_head/, 1],
    ["lm_head.weight", 1],
    ["embed", 0],
  ])("%s leaves the other alone, merged and saved too", async (which, side) => {
    const { model, x } = await caseOf(`language-${exporter}`);
    const before = sidesOf(model, x);
    const path = await save(adapt(model, which));
    expectClose((await runAsStranger(path, { x })).y, outputOf(model, x));
    for (const one of [model, adapt(await loadOnnx(path), which === "embed" ? which : /lm_head/)]) {
      const after = sidesOf(one, x);
      expect(after[1 - side]).toEqual(before[1 - side]);
      expect(after[side]).not.toEqual(before[side]);
    }
  });
});

describe("a checkpoint of version 1, which has other weights", () => {
  const losses = jsonAt("checkpoints-v1/losses.json");
  const restored = async (folder, name, prepare = () => {}) => {
    const { model, x } = await caseOf(name);
    prepare(model);
    const trainer = trainerOf(model, new AdamW({ learningRate: 0.02 }));
    // So that the restore has to undo a step, and to replace a compiled one.
    trainer.step({ x });
    await trainer.restore(beside(`checkpoints-v1/${folder}`));
    return { model, x, trainer };
  };

  test.each([
    ["language", "language-dynamo"],
    ["signal", "signal-keras"],
  ])("%s gives the same numbers, trains on, and is saved whole", async (folder, name) => {
    const { model, x, trainer } = await restored(folder, name);
    expectLoss(trainer.step({ x }), losses[folder][0]);
    expect(trainer.step({ x })).toBeLessThan(losses[folder][0]);
    const holder = Object.assign(new Module(), { inner: (await caseOf(name)).model });
    holder.loadState(Object.assign(new Module(), { inner: model }).state());
    expectClose(outputOf(holder.inner, x), outputOf(model, x));
    expectClose(Object.values(await runAsStranger(await save(model), { x }))[0], outputOf(model, x));
  });

  test.each([
    ["adapted", "language-dynamo", (model) => model.addLora(/lm_head/, { rank: 2, alpha: 4 })],
    ["tied-adapted", "language-torchscript", (model) => model.addLora("embed", { rank: 2 })],
  ])("%s gives the same numbers", async (folder, name, prepare) => {
    const { x, trainer } = await restored(folder, name, prepare);
    expectLoss(trainer.step({ x }), losses[folder][0]);
    expect(trainer.step({ x })).toBeLessThan(losses[folder][0]);
  });

  test("leaves the model as it was if it does not fit", async () => {
    const [{ model: old }, { model }] = [
      await restored("language", "language-dynamo"),
      await caseOf("language-dynamo"),
    ];
    const [state, before] = [old.state(), [...model.state().keys()]];
    state.delete("mix.bias");
    expectError(() => model.loadState(state), "STATE_MISMATCH", /"mix.bias" is missing/);
    expect([...model.state().keys()]).toEqual(before);
  });
});
