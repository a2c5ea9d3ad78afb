import { readFileSync } from "node:fs";
import { join } from "node:path";
import { loadAdapter, loadPretrained, saveAdapter, savePretrained } from "@nodegrad/models";
import { loadOnnx, saveOnnx } from "@nodegrad/onnx";
import { AdamW } from "@nodegrad/optimizers";
import { loadSafetensors } from "@nodegrad/tensor";
import { isFrozen } from "@nodegrad/tensor/internal";
import { Trainer } from "@nodegrad/train";
import { describe, expect, test } from "vitest";
import { expectClose, expectRejection } from "../../../test-support/expect.js";
import { temporaryFolder } from "../../../test-support/folder.js";
import {
  ADAPTERS,
  expectDigest,
  expectOutputs,
  inputsOf,
  loadTiny,
  outputsOf,
  writeAdapter,
  writeModel,
} from "./tiny.js";

const jsonIn = (folder, name) => JSON.parse(readFileSync(join(folder, name), "utf8"));

describe.each(Object.keys(ADAPTERS))("PEFT's adapter on %s", (name) => {
  const { case: base, logits, shapes } = ADAPTERS[name];
  const adapted = async () => loadAdapter(await writeAdapter(name), await loadTiny(base));
  const expectLogits = (model) => expectDigest(outputsOf(model, inputsOf(base)).logits, logits);

  test("gives PEFT's logits, also merged and saved", async () => {
    const [model, folder] = [await adapted(), temporaryFolder()];
    expectLogits(model);
    await savePretrained(folder, model);
    expectLogits(await loadPretrained(folder));
    expectLogits(model);
    expectLogits(model.mergeLora());
    expect([...model.parameters().keys()].filter((path) => path.includes("lora"))).toEqual([]);
  });

  test("is written with PEFT's keys", async () => {
    const [model, folder] = [await adapted(), temporaryFolder()];
    await saveAdapter(folder, model);
    const { tensors } = await loadSafetensors(join(folder, "adapter_model.safetensors"));
    expect(Object.fromEntries(Array.from(tensors, ([key, { shape }]) => [key, shape]))).toEqual(shapes);
    expectLogits(await loadAdapter(folder, (await loadTiny(base)).addLora("all-linear")));
  });
});

test("merging into a tied head unties it, and the config says so", async () => {
  const [model, folder] = [
    await loadAdapter(await writeAdapter("a tied head"), await loadTiny("llama, causal")),
    temporaryFolder(),
  ];
  const table = model.parameters().get("model.embed_tokens.weight").clone();
  await savePretrained(folder, model.mergeLora());
  expect(model.parameters().get("model.embed_tokens.weight").toArray()).toEqual(table.toArray());
  expect(jsonIn(folder, "config.json").tie_word_embeddings).toBe(false);
});

test("T5 keeps its scale when its head is untied", async () => {
  const [model, folder, inputs] = [await loadTiny("t5, generation"), temporaryFolder(), inputsOf("t5, generation")];
  model.addLora("lm_head").parameters().get("lm_head.weight.loraB").assign(0.1);
  await savePretrained(folder, model);
  expect(jsonIn(folder, "config.json")).toMatchObject({ tie_word_embeddings: false, scale_decoder_outputs: false });
  expectClose((await loadPretrained(folder)).forward(inputs).logits, model.forward(inputs).logits);
});

test("all-linear leaves the output layer out", async () => {
  const paths = [...(await loadTiny("llama, causal")).addLora("all-linear").parameters().keys()];
  const ofPeft = Object.keys(ADAPTERS["all linear layers"].shapes).map((key) =>
    key.replace("base_model.model.", "").replace(/lora_(.)\.weight/, "weight.lora$1"),
  );
  expect(paths.filter((path) => path.includes("lora")).sort()).toEqual(ofPeft.sort());
});

test.each([
  ["bert, masked", "bert, texts", "all-linear", ["bert.pooler.dense", "classifier"]],
  ["resnet", "resnet, images", "convolution", undefined],
])("a new head on %s trains with the adapters, and travels with them", async (base, like, which, whole) => {
  const [from, folder, { labels: _, ...inputs }] = [await writeModel(base), temporaryFolder(), inputsOf(like)];
  const model = (await loadPretrained(from, { labels: ["no", "yes"] })).addLora(which, { dropout: 0.1 });
  const trainer = new Trainer({
    model,
    optimizer: new AdamW({ learningRate: 0.02 }),
    loss: (batch) => model.forward(batch).loss,
  });
  const losses = Array.from({ length: 20 }, () => trainer.step(inputsOf(like)));
  expect(losses.at(-1)).toBeLessThan(losses[0] / 2);
  const trained = [...model.parameters()].filter(([path, x]) => !isFrozen(x) && !path.includes("lora"));
  expect(trained.every(([path]) => /pooler|classifier/.test(path))).toBe(true);

  await saveAdapter(folder, model);
  if (whole)
    expect(jsonIn(folder, "adapter_config.json")).toMatchObject({ modules_to_save: whole, task_type: "SEQ_CLS" });
  const [again, expected] = [
    await loadAdapter(folder, await loadPretrained(from, { labels: 2 })),
    model.forward(inputs).logits,
  ];
  expectClose(again.forward(inputs).logits, expected);
  await saveOnnx(join(folder, "model.onnx"), model);
  expectClose((await loadOnnx(join(folder, "model.onnx"))).forward(inputs).logits, expected, 1e-4);
});

const KEY = "base_model.model.model.layers.0.mlp.up_proj.lora_A.weight";

test.each([
  [{ shapes: { [KEY.replace("layers.0", "layers.7")]: [2, 16] } }, "STATE_MISMATCH", /layers\.7.*is not in the model/],
  [{ shapes: { [KEY]: [2, 15] } }, "STATE_MISMATCH", /up_proj" do not fit/],
  [{ config: { use_dora: true } }, "UNSUPPORTED", /use_dora/],
  [{ config: { peft_type: "IA3" } }, "UNSUPPORTED", /peft_type "IA3"/],
  [{ config: { init_lora_weights: "pissa" } }, "UNSUPPORTED", /init_lora_weights/],
])("an adapter with %j is refused, and nothing changes", async (changes, code, message) => {
  const model = await loadTiny("llama, causal");
  await expectRejection(loadAdapter(await writeAdapter("all linear layers", changes), model), code, message);
  expectOutputs(model, "llama, causal");
  expect([...model.parameters().values()].some(isFrozen)).toBe(false);
});

describe("an adapter loses nothing", () => {
  const NAME = "llama, causal";
  const logitsOf = (model) => outputsOf(model, inputsOf(NAME)).logits;
  const step = (model) =>
    new Trainer({
      model,
      optimizer: new AdamW({ learningRate: 0.05 }),
      loss: (batch) => model.forward(batch).loss,
    }).step(inputsOf(NAME));

  test("of what was trained or merged before it, and the next one takes all of it away", async () => {
    const [model, folder] = [await loadTiny(NAME), temporaryFolder()];
    step(model);
    step(model.addLora("all-linear"));
    step(model.mergeLora().addLora("q_proj"));
    await saveAdapter(folder, model);
    const again = await loadAdapter(folder, await loadTiny(NAME));
    expectClose(logitsOf(again), logitsOf(model));
    await loadAdapter(await writeAdapter("all linear layers"), again);
    expectDigest(logitsOf(again), ADAPTERS["all linear layers"].logits);
  });

  test("by sharing a folder with its merged model", async () => {
    const [model, first, second] = [(await loadTiny(NAME)).addLora("all-linear"), temporaryFolder(), temporaryFolder()];
    await Promise.all([saveAdapter(first, model), savePretrained(second, model)]);
    await expectRejection(savePretrained(first, model), "INVALID_ARGUMENT", /holds an adapter/);
    await expectRejection(saveAdapter(second, model), "INVALID_ARGUMENT", /holds a whole model/);
  });

  test("of a new head that was frozen with the rest", async () => {
    const model = (await loadTiny("bert", { labels: 5 })).freeze().addLora("all-linear");
    expect(isFrozen(model.parameters().get("classifier.weight"))).toBe(false);
  });
});
