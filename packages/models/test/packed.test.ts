// Frozen weights stay in the file's bfloat16, or quantized, and are float32 to all who read them.
import { join } from "node:path";
import { loadPretrained, savePretrained } from "@nodegrad/models";
import { loadOnnx, saveOnnx } from "@nodegrad/onnx";
import { SGD } from "@nodegrad/optimizers";
import { loadSafetensors, manualSeed, tensor } from "@nodegrad/tensor";
import { viewOf } from "@nodegrad/tensor/internal";
import { Trainer } from "@nodegrad/train";
import { expect, test } from "vitest";
import { elementsOf, expectClose } from "../../../test-support/expect.js";
import { temporaryFolder } from "../../../test-support/folder.js";
import { writeLanguageModel } from "../../../test-support/language.js";

const PATH = "model.layers.0.mlp.down_proj.weight";
const input_ids = tensor([[70, 80, 90, 100, 110, 120, 130, 140, 150, 160]], { dtype: "int64" });
const batch = { input_ids, labels: input_ids };
const packingOf = (model, path = PATH) => viewOf(model.parameters().get(path)).storage.packed?.packing;
const trainerFor = (model) =>
  new Trainer({ model, optimizer: new SGD({ learningRate: 0.01 }), loss: (given) => model.forward(given).loss });

async function withTwin(quantize) {
  const [model, folder] = [await loadPretrained(await writeLanguageModel(), { quantize }), temporaryFolder()];
  await savePretrained(folder, model);
  return [model, await loadPretrained(folder)];
}

test.each([
  [undefined, 0],
  ["int8", 1 / 254],
  ["int4", 1 / 15],
])("with quantize %s, each weight is within half a step", async (quantize, share) => {
  const folder = await writeLanguageModel();
  const original = elementsOf((await loadSafetensors(join(folder, "model.safetensors"))).tensors.get(PATH));
  const model = await loadPretrained(folder, { quantize });
  const errors = elementsOf(model.parameters().get(PATH)).map((value, at) => Math.abs(value - original[at]));
  // Scales are rounded up to bfloat16.
  expect(Math.max(...errors)).toBeLessThanOrEqual(share * Math.max(...original.map(Math.abs)) * (1 + 2 ** -6));
  expect([packingOf(model), packingOf(model, "model.embed_tokens.weight")]).toEqual([
    quantize ?? "bfloat16",
    quantize ? "int8" : "bfloat16",
  ]);
});

test.each([undefined, "int8", "int4"])(
  "LoRA on %s weights trains as on their floats, and leaves them packed",
  async (quantize) => {
    const models = await withTwin(quantize);
    const losses = [];
    for (const model of models) {
      manualSeed(1);
      const trainer = trainerFor(model.addLora("all-linear"));
      const folder = temporaryFolder();
      await trainer.fit([batch, batch], { keepBest: true, checkpoint: { folder } });
      await trainer.restore(folder);
      losses.push(trainer.step(batch));
    }
    expect(losses[0]).toBeCloseTo(losses[1], 4);
    const path = join(temporaryFolder(), "model.onnx");
    await saveOnnx(path, models[0]);
    const { logits } = (await loadOnnx(path)).forward({
      input_ids,
      attention_mask: input_ids.greater(0).cast("int64"),
    });
    expectClose(logits, models[1].forward(input_ids).logits, 1e-4);
    expect(models.map((model) => packingOf(model))).toEqual([quantize ?? "bfloat16", undefined]);
  },
);

test("weights that train or are written to become float32, and compiled code follows", async () => {
  const [model, twin] = await withTwin();
  const [copy, before] = [model.clone(), model.forward(input_ids).logits];
  for (const each of [model, twin]) trainerFor(each).step(batch);
  expectClose(model.parameters().get(PATH), twin.parameters().get(PATH), 1e-6);
  expectClose(model.forward(input_ids).logits, twin.forward(input_ids).logits);
  expectClose(copy.forward(input_ids).logits, before);
  copy.parameters().get(PATH).slice(0, 1).assign(1e-3);
  copy.parameters().get("model.embed_tokens.weight").data().fill(0);
  expect(elementsOf(copy.parameters().get(PATH))[0]).toBe(Math.fround(1e-3));
  expect(copy.forward(input_ids).logits.abs().max().item()).toBe(0);
});
