import {
  copyFileSync,
  linkSync,
  mkdirSync,
  readdirSync,
  readFileSync,
  statSync,
  symlinkSync,
  writeFileSync,
} from "node:fs";
import { dirname, join } from "node:path";
import { Linear, Module } from "@nodegrad/layers";
import { loadOnnx, saveOnnx } from "@nodegrad/onnx";
import { randn, tensor } from "@nodegrad/tensor";
import { describe, expect, test } from "vitest";
import { expectClose, expectRejection } from "../../../test-support/expect.js";
import { statesDuring } from "../../../test-support/files.js";
import { temporaryFolder } from "../../../test-support/folder.js";
import { build, decode, node, port, stored } from "./build.js";
import { expectRight, MODELS, modelPath, readCase } from "./reference-models.js";
import { modelAt, runAsStranger, save } from "./stranger.js";

/** y = x w, where w is 2 KiB of one value. */
const product = (value, model = {}) =>
  build({
    inputs: [port("x", ["batch size", 1])],
    outputs: [port("y", ["batch size", 512])],
    initializers: [stored("w", [1, 512], Array(512).fill(value))],
    nodes: [node("MatMul", ["x", "w"], "y")],
    model,
  });
const weightIn = async (path) => (await runAsStranger(path, { x: tensor([[1]]) })).y.toArray()[0][511];
const doubled = (model) => model.loadState({ w: model.state().get("w").mul(2) });

test.each(readdirSync(MODELS))("%s is written back as it was, and then with its new weights", async (name) => {
  const model = await loadOnnx(modelPath(name));
  const { inputs, output } = await readCase(name);
  const [before, after] = [modelAt(modelPath(name)), modelAt(await save(model))];
  expect({ ...after, graph: undefined }).toEqual({ ...before, graph: undefined });
  expect([after.graph.input, after.graph.output]).toEqual([before.graph.input, before.graph.output]);
  expect(after.graph.node.map((one) => one.name)).toEqual(before.graph.node.map((one) => one.name));

  for (const weight of model.parameters().values()) weight.assign(weight.mul(1.25));
  const changed = (await runAsStranger(await save(model), inputs)).output;
  expectRight(changed, model.forward(inputs).output);
  expect(() => expectRight(changed, output)).toThrow();
});

test("nothing but the weights changes", async () => {
  const notes = {
    docString: "About",
    producerName: "them",
    modelVersion: 7n,
    metadataProps: [{ key: "k", value: "v" }],
  };
  expect(modelAt(await save(doubled(await loadOnnx(product(1, notes)))))).toEqual(decode(product(2, notes)));
});

test("the weights are those at the call, in the file's dtype", async () => {
  const model = (await loadOnnx(product(1))).cast("float16");
  const pending = save(model);
  doubled(model);
  expect(await weightIn(await pending)).toBe(1);
});

describe("external data", () => {
  test("is written beside the model, read again, and replaced without leftovers", async () => {
    const path = await save(await loadOnnx(product(3)), { externalData: true });
    expect(statSync(path).size).toBeLessThan(512);
    expect(await weightIn(path)).toBe(3);
    await saveOnnx(path, doubled(await loadOnnx(path)), { externalData: true, overwriteSource: true });
    expect(await weightIn(path)).toBe(6);
    expect(readdirSync(dirname(path)).sort()).toEqual(["model.onnx", "model.onnx_data"]);
  });

  test("fits its model wherever a save is killed, and the next save clears what that left", async () => {
    const path = await save(await loadOnnx(product(3)), { externalData: true });
    const other = build({
      inputs: [port("x", ["batch size", 1])],
      outputs: [port("y", ["batch size", 512])],
      initializers: [stored("b", [1, 512], Array(512).fill(10)), stored("w", [1, 512], Array(512).fill(5))],
      nodes: [node("MatMul", ["x", "w"], "h"), node("Sub", ["h", "b"], "y")],
    });
    const saveOther = async (to) => saveOnnx(to, await loadOnnx(other), { externalData: true });
    const seen = new Set();
    for (const folder of await statesDuring(dirname(path), () => saveOther(path))) {
      seen.add(await weightIn(join(folder, "model.onnx")));
      await saveOther(join(folder, "model.onnx"));
      expect(
        readdirSync(folder)
          .filter((name) => !name.endsWith(".partial"))
          .sort(),
      ).toEqual(["model.onnx", "model.onnx_data"]);
    }
    expect([...seen]).toEqual([3, -5]);
  });

  test.each([
    [true, true],
    [true, false],
    [false, true],
  ])("of two saves the later stays (outside: %s, %s)", async (...outside) => {
    const path = await save(await loadOnnx(product(1)), { externalData: true });
    const models = [await loadOnnx(product(2)), await loadOnnx(product(3))];
    await Promise.all(models.map((model, index) => saveOnnx(path, model, { externalData: outside[index] })));
    expect(await weightIn(path)).toBe(3);
  });

  test.skipIf(process.platform === "win32").each([false, true])(
    "follows a link to the model (stale data by the link: %s)",
    async (isStale) => {
      const path = await save(await loadOnnx(product(1)), { externalData: true });
      const link = join(temporaryFolder(), "latest.onnx");
      symlinkSync(path, link);
      if (isStale) copyFileSync(`${path}_data`, join(dirname(link), "model.onnx_data"));
      await saveOnnx(link, await loadOnnx(product(2)), { externalData: true });
      expect([await weightIn(path), await weightIn(await save(await loadOnnx(link)))]).toEqual([2, 2]);
    },
  );

  test("moves inside when it is small enough, and is found for bytes in dataFolder", async () => {
    const path = await save(await loadOnnx(product(3)), { externalData: true });
    const inside = await save(await loadOnnx(readFileSync(path), { dataFolder: dirname(path) }));
    expect(readdirSync(dirname(inside))).toEqual(["model.onnx"]);
    expect(await weightIn(inside)).toBe(3);
  });

  test("serves a traced model too", async () => {
    const [model, x] = [new Linear(32, 16), randn([3, 32])];
    const path = await save(model, { inputs: { x }, externalData: true });
    expect(statSync(`${path}_data`).size).toBe(32 * 16 * 4);
    expectClose((await runAsStranger(path, { x })).output, model.forward(x));
  });
});

describe("the source", () => {
  async function loaded() {
    const source = join(temporaryFolder(), "model.onnx");
    writeFileSync(source, product(1));
    return { source, folder: dirname(source), model: doubled(await loadOnnx(source)) };
  }
  const expectRefusal = (saving) => expectRejection(saving, "INVALID_ARGUMENT", /was loaded from.*overwriteSource/);

  test("is kept, by any name and from inside another module, unless that is asked for", async () => {
    const { source, folder, model } = await loaded();
    linkSync(source, join(folder, "link.onnx"));
    const outer = Object.assign(new Module(), { inner: model.clone(), forward: (x) => outer.inner.forward(x) });
    await expectRefusal(saveOnnx(`${folder}/./model.onnx`, model));
    await expectRefusal(saveOnnx(join(folder, "link.onnx"), model));
    await expectRefusal(saveOnnx(source, outer, { inputs: { x: tensor([[1]]) } }));
    expect(await weightIn(source)).toBe(1);
    await saveOnnx(source, model, { overwriteSource: true });
    expect(await weightIn(source)).toBe(2);
  });

  test("keeps its external data too", async () => {
    const first = await save(await loadOnnx(product(3)), { externalData: true });
    const renamed = join(dirname(first), "renamed.onnx");
    copyFileSync(first, renamed);
    await expectRefusal(saveOnnx(first, doubled(await loadOnnx(renamed)), { externalData: true }));
    expect(await weightIn(renamed)).toBe(3);
  });

  test.each([false, true])("a failed write leaves nothing behind (external data: %s)", async (externalData) => {
    const { folder, model } = await loaded();
    mkdirSync(join(folder, "taken"));
    await expectRejection(saveOnnx(join(folder, "taken"), model, { externalData }), "WRITE_FAILED", /cannot write/);
    expect(readdirSync(folder).sort()).toEqual(["model.onnx", "taken"]);
  });
});
