import {
  BatchNorm2d,
  Conv2d,
  Embedding,
  Flatten,
  Linear,
  LSTM,
  Module,
  ReLU,
  Sequential,
  TransformerBlock,
} from "@nodegrad/layers";
import { SGD } from "@nodegrad/optimizers";
import { formatGraph, manualSeed, rand, randn, valueAndGrad } from "@nodegrad/tensor";
import { Trainer } from "@nodegrad/train";
import { expect, test } from "vitest";
import { expectClose } from "../../../test-support/expect.js";

const times = (count, make) => Array.from({ length: count }, make).flat();

class Recurrent extends Module {
  lstm = new LSTM(8, 8);
  forward(x) {
    return x.add(this.lstm.forward(x).output);
  }
}

const MODELS = {
  transformer: [
    () => [
      new Embedding(9, 8, { sparse: true }),
      ...times(5, () => new TransformerBlock(8, 2, { feedForward: 16, dropout: 0.2 })),
    ],
    (length) => rand([4, length]).mul(9).cast("int64"),
  ],
  "batch norm": [
    () => [
      ...times(6, () => [new Conv2d(5, 5, 3, { padding: 1, bias: false }), new BatchNorm2d(5), new ReLU()]),
      new Flatten(),
      new Linear(80, 2),
    ],
    (batch) => randn([batch, 5, 4, 4]),
  ],
  recurrent: [() => times(6, () => new Recurrent()), (length) => randn([4, length, 8])],
};

test.each(Object.keys(MODELS).flatMap((name) => [1, 2].map((accumulation) => [name, accumulation])))(
  "%s, in %i parts, trains to the same weights",
  (name, accumulation) => {
    const [layers, input] = MODELS[name];
    const [plain, lean] = [false, true].map((gradientCheckpointing) => {
      manualSeed(3);
      const model = new Sequential(...layers());
      const loss = ({ x }) => model.forward(x).sin().mean();
      const trainer = new Trainer({
        model,
        optimizer: new SGD({ learningRate: 0.5 }),
        loss,
        accumulation,
        gradientCheckpointing,
      });
      for (const size of [6, 4, 7]) trainer.step({ x: input(size) });
      return model.state();
    });
    for (const [path, weight] of plain) expectClose(lean.get(path), weight, 1e-4);
  },
);

test("most of the forward pass is computed twice, and none of it more often", () => {
  const model = new Sequential(...times(16, () => new TransformerBlock(8, 2, { feedForward: 16, dropout: 0 })));
  const [plain, lean] = [false, true].map((gradientCheckpointing) => {
    const step = valueAndGrad(model, (x) => model.forward(x).sum(), { gradientCheckpointing });
    return formatGraph(step, [randn([2, 5, 8])]).match(/= attention\b/g).length;
  });
  expect(plain).toBe(16);
  expect(lean).toBeGreaterThan(27);
  expect(lean).toBeLessThan(32);
});
