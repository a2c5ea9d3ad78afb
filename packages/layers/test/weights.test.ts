import { join } from "node:path";
import { BatchNorm1d, Embedding, Linear, Module } from "@nodegrad/layers";
import { full, loadSafetensors, ones, randn, saveSafetensors, tensor } from "@nodegrad/tensor";
import { expect, test } from "vitest";
import { expectRejection } from "../../../test-support/expect.js";
import { temporaryFolder } from "../../../test-support/folder.js";

class Tied extends Module {
  tokenTable = new Embedding(3, 2);
  norm = new BatchNorm1d(2, { affine: false });
  head = Object.assign(new Linear(2, 3, { bias: false }), { weight: this.tokenTable.weight });
}

const valuesOf = (model) => Array.from(model.state(), ([path, value]) => [path, value.toArray()]);

/** With the names that PyTorch gives. */
async function fileOf(tensors) {
  const path = join(temporaryFolder(), "model.safetensors");
  const statistics = {
    "norm.running_mean": tensor([1, 2]),
    "norm.running_var": tensor([3, 4]),
    "norm.num_batches_tracked": tensor(7n),
  };
  await saveSafetensors(path, { ...statistics, ...tensors });
  return path;
}

test("weights are saved as they were at the call, a shared one once, and load in place", async () => {
  const [model, other, path] = [new Tied(), new Tied(), join(temporaryFolder(), "model.safetensors")];
  model.norm.forward(randn([4, 2]));
  const [before, live] = [valuesOf(model), other.head.weight];
  const saving = model.saveWeights(path, { metadata: { epoch: "3" } });
  model.head.weight.assign(0);
  await saving;
  const { tensors, metadata } = await loadSafetensors(path);
  expect([tensors.size, metadata]).toEqual([4, { epoch: "3" }]);
  expect(valuesOf(await other.loadWeights(path))).toEqual(before);
  expect(other.tokenTable.weight).toBe(live);
});

test.each([[["token_table.weight"]], [["head.weight"]], [["tokenTable.weight", "head.weight"]]])(
  "a tied weight loads from %j",
  async (paths) => {
    const file = await fileOf(Object.fromEntries(paths.map((path) => [path, full([3, 2], 5)])));
    expect(valuesOf(await new Tied().loadWeights(file))).toEqual([
      ["tokenTable.weight", Array(3).fill([5, 5])],
      ["norm.runningMean", [1, 2]],
      ["norm.runningVar", [3, 4]],
      ["norm.numBatchesTracked", 7],
    ]);
  },
);

test.each([
  [
    () => ({
      "head.bias": ones([3]),
      "norm.running_var": ones([3]),
      "norm.running_mean": ones([2], { dtype: "int32" }),
    }),
    'loadWeights: "head.bias" is not in the model; "tokenTable.weight" is missing; "norm.running_mean" is int32 [2] and should be float32 [2]; "norm.running_var" is float32 [3] and should be float32 [2].',
  ],
  [
    () => ({ "head.weight": ones([3, 2]), "tokenTable.weight": full([3, 2], 2) }),
    '"head.weight" and "tokenTable.weight" differ, but are one tensor in the model',
  ],
])("a file that does not match changes nothing: %#", async (tensors, message) => {
  const model = new Tied();
  const before = valuesOf(model);
  await expectRejection(model.loadWeights(await fileOf(tensors())), "STATE_MISMATCH", message);
  expect(valuesOf(model)).toEqual(before);
});
