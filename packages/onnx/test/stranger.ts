import { readFileSync } from "node:fs";
import { join } from "node:path";
import { saveOnnx } from "@nodegrad/onnx";
import { tensor } from "@nodegrad/tensor";
import * as ort from "onnxruntime-node";
import { temporaryFolder } from "../../../test-support/folder.js";
import { decode } from "./build.js";

/** Writes a model into a folder that is removed after the test, and gives its path. */
export async function save(model, options) {
  const path = join(temporaryFolder(), "new folder", "model.onnx");
  await saveOnnx(path, model, options);
  return path;
}

/** With nothing of ours: the stock package and its own tensors. */
export async function runAsStranger(file, inputs) {
  const session = await ort.InferenceSession.create(file, { logSeverityLevel: 4 });
  const feeds = Object.entries(inputs).map(([name, x]) => [
    name,
    new ort.Tensor(x.dtype, x.copyTo("cpu").data(), x.shape),
  ]);
  const results = Object.entries(await session.run(Object.fromEntries(feeds)));
  await session.release();
  return Object.fromEntries(results.map(([name, { data, dims }]) => [name, tensor(data, { shape: dims })]));
}

export const modelAt = (path) => decode(new Uint8Array(readFileSync(path)));

export const sizesOf = ({ type }) =>
  type.value.value.shape.dim.map(({ value }) => (value.case === "dimValue" ? Number(value.value) : value.value));
