import { readFileSync } from "node:fs";
import { join } from "node:path";
import { loadPretrained, savePretrained } from "@nodegrad/models";
import { saveOnnx } from "@nodegrad/onnx";
import { loadSafetensors, tensor, valueAndGrad } from "@nodegrad/tensor";
import { InferenceSession, Tensor } from "onnxruntime-node";
import { describe, expect, test } from "vitest";
import { expectClose } from "../../../test-support/expect.js";
import { temporaryFolder } from "../../../test-support/folder.js";
import { CASES, expectDigest, expectOutputs, inputsOf, loadTiny, noise, outputsOf } from "./tiny.js";

describe.each(Object.keys(CASES))("%s", (name) => {
  const { config, outputs, tensors, training } = CASES[name];

  test("has the outputs and the gradients of transformers", async () => {
    const model = await loadTiny(name);
    expect(model.training).toBe(false);
    if (training) model.train();
    expectOutputs(model, name);
    const { grads } = valueAndGrad(model, () => {
      const found = outputsOf(model, inputsOf(name));
      const terms = Object.keys(outputs).map((key) => found[key].mul(noise(key, found[key].shape)).sum());
      return found.loss ?? terms.reduce((a, b) => a.add(b));
    })();
    const trained = Object.keys(tensors).filter((key) => !/running_|num_batches|encoder.embed_positions/.test(key));
    const floor = 1e-6 * Math.max(...trained.map((key) => tensors[key][1][0]));
    expect([...grads.keys()].sort()).toEqual(trained.sort());
    for (const key of trained) expectDigest(grads.get(key), tensors[key][1], key, floor);
  });

  test("is saved under the names that transformers gave it", async () => {
    const [model, folder] = [await loadTiny(name), temporaryFolder()];
    await savePretrained(folder, model);
    const saved = await loadSafetensors(join(folder, "model.safetensors"));
    expect([[...saved.tensors.keys()].sort(), saved.metadata]).toEqual([Object.keys(tensors).sort(), { format: "pt" }]);
    expect(JSON.parse(readFileSync(join(folder, "config.json"), "utf8"))).toMatchObject(config);
    const again = await loadPretrained(folder);
    expectOutputs(training ? again.train() : again, name);
  });

  test("runs as ONNX at other sizes", async () => {
    const [model, path] = [await loadTiny(name), join(temporaryFolder(), "model.onnx")];
    await saveOnnx(path, model);
    const given = {
      ...inputsOf(name),
      decoder_input_ids: tensor([
        [4n, 5n],
        [4n, 9n],
      ]),
    };
    const entries = model.inputs.map(({ name, shape }) => {
      const sizes = shape.map((size, axis) => (typeof size === "number" ? size : (given[name]?.shape[axis] ?? 0)));
      if (name === "pixel_values") return [name, noise(name, sizes)];
      return [name, given[name] ?? given.input_ids.mul(0).add(name === "attention_mask" ? 1 : 0)];
    });
    const session = await InferenceSession.create(path);
    const results = await session.run(
      Object.fromEntries(entries.map(([key, x]) => [key, new Tensor(x.dtype, x.data(), x.shape)])),
    );
    for (const [key, expected] of Object.entries(model.forward(Object.fromEntries(entries))))
      expectClose(tensor(results[key].data, { shape: results[key].dims }), expected, 1e-4);
    await session.release();
  });
});
