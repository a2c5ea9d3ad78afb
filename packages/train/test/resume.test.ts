import { DataLoader } from "@nodegrad/data";
import { BatchNorm1d, Dropout, Linear, Sequential } from "@nodegrad/layers";
import { SGD } from "@nodegrad/optimizers";
import { manualSeed, parameter, randn, tensor } from "@nodegrad/tensor";
import { Trainer } from "@nodegrad/train";
import { expect, test } from "vitest";
import { expectRejection } from "../../../test-support/expect.js";
import { temporaryFolder } from "../../../test-support/folder.js";

function setUp(seed = 3, listed = (model) => model) {
  manualSeed(seed);
  const model = new Sequential(new Linear(3, 3), new BatchNorm1d(3), new Dropout(0.3));
  const loss = ({ x }) => model.forward(x).sub(x).square().mean();
  const trainer = new Trainer({ model: listed(model), optimizer: new SGD({ learningRate: 0.1 }), loss });
  const loader = (options = {}) => new DataLoader({ x: randn([12, 3]) }, { batchSize: 4, shuffle: true, ...options });
  return { trainer, loader };
}

const lossesOf = (history) => history.map(({ loss, validation }) => [loss, validation?.loss]);

/** `script` gives the data and more options, as each start of the process would. */
async function run(script, folder, stopAt, listed) {
  const { trainer, loader } = setUp(3, listed);
  const [{ data, ...options }, stop] = [script(loader, trainer), new AbortController()];
  const onStep = ({ step }) => step === stopAt && stop.abort();
  const checkpoint = { folder, resume: true };
  return lossesOf(await trainer.fit(data, { epochs: 3, signal: stop.signal, onStep, checkpoint, ...options }));
}

const SCRIPTS = {
  "an async generator over two loaders": (loader) => {
    const [first, second] = [loader({ batchSize: 6 }), loader({ batchSize: 12 })];
    return {
      async *data() {
        yield* first;
        yield* second;
      },
    };
  },
  "loaders that take turns": (loader) => {
    const both = [loader(), loader()];
    return { data: (epoch) => both[epoch % 2] };
  },
  "an endless iterator": (loader) => {
    const own = loader({ batchSize: 6 });
    const endless = (function* () {
      for (;;) yield* own;
    })();
    return { data: () => [0, 1, 2].map(() => endless.next().value) };
  },
  "a validation loader that shuffles, and that a callback uses too": (loader, trainer) => {
    const validation = loader({ batchSize: 5, dropLast: true });
    return { data: loader(), validation, onEpoch: () => trainer.evaluate(validation) };
  },
};

test.each(Object.keys(SCRIPTS))("a resumed run equals an unbroken one, with %s", async (name) => {
  const whole = await run(SCRIPTS[name], temporaryFolder());
  for (const stopAt of [3, 4]) {
    const folder = temporaryFolder();
    await expect(run(SCRIPTS[name], folder, stopAt)).rejects.toThrow(/abort/i);
    expect(await run(SCRIPTS[name], folder)).toEqual(whole);
  }
  const folder = temporaryFolder();
  await run((...args) => ({ ...SCRIPTS[name](...args), epochs: 1 }), folder);
  expect(await run(SCRIPTS[name], folder)).toEqual(whole);
});

test("running statistics are saved when the Trainer is given model.parameters()", async () => {
  const script = (loader) => ({ data: loader(), validation: loader() });
  const [folder, listed] = [temporaryFolder(), (model) => Object.fromEntries(model.parameters())];
  await expect(run(script, folder, 5, listed)).rejects.toThrow(/abort/i);
  expect(await run(script, folder, undefined, listed)).toEqual(await run(script, temporaryFolder()));
});

test("data that comes in another order is refused in mid-epoch, unless that is asked for", async () => {
  let turn = 0;
  const script = (loader) => {
    const batches = [...loader()];
    return { data: () => (turn++ === 0 ? batches : batches.toReversed()) };
  };
  const folder = temporaryFolder();
  await expect(run(script, folder, 1)).rejects.toThrow(/abort/i);
  await expectRejection(run(script, folder), "STATE_MISMATCH", "first batch is now another");
  const inexact = (loader) => ({ ...script(loader), checkpoint: { folder, resume: "inexact" } });
  expect(await run(inexact, folder)).toHaveLength(3);
});

test("an option that the script changes wins, and one that a callback changed is kept", async () => {
  const folder = temporaryFolder();
  // The gradient is 1, so each step subtracts the rate.
  const script = async (learningRate, epochs) => {
    const [w, optimizer] = [parameter(tensor([0])), new SGD({ learningRate })];
    const trainer = new Trainer({ model: { w }, optimizer, loss: () => w.sum() });
    const onEpoch = () => optimizer.set({ learningRate: optimizer.learningRate / 2 });
    await trainer.fit([{}], { epochs, onEpoch, checkpoint: { folder, resume: true } });
    return w.item();
  };
  expect(await script(8, 1)).toBe(-8);
  expect(await script(8, 2)).toBe(-12);
  expect(await script(100, 3)).toBe(-112);
  expect(await script(100, 4)).toBe(-162);
});

test("keepBest is refused if the checkpoint lacks the best epoch's weights", async () => {
  const [w, checkpoint] = [parameter(tensor([1])), { folder: temporaryFolder(), resume: true }];
  const trainer = new Trainer({ model: { w }, optimizer: new SGD({ learningRate: 2 }), loss: () => w.square().sum() });
  await trainer.fit([{}], { epochs: 2, checkpoint });
  await expectRejection(trainer.fit([{}], { epochs: 3, checkpoint, keepBest: true }), "STATE_MISMATCH", "epoch 1");
});

test("seeded runs that overlap each repeat, whatever else draws meanwhile", async () => {
  const start = async (seed) => {
    const { trainer, loader } = setUp(seed);
    const own = loader();
    const data = async function* () {
      for (const { x } of own) yield { x: x.add(await new Promise(setImmediate).then(() => randn([4, 3]))) };
    };
    return lossesOf(await trainer.fit(data, { epochs: 2 }));
  };
  const alone = [await start(1), await start(2)];
  const noise = setInterval(() => randn([1]));
  expect(await Promise.all([start(1), start(2)]).finally(() => clearInterval(noise))).toEqual(alone);
});

test("steps of two seeded Trainers can alternate, and a later seed reaches a Trainer", () => {
  const batch = {
    x: tensor([
      [1, 2, 3],
      [3, 0, 1],
      [2, 2, 0],
    ]),
  };
  const alone = [1, 2].map((seed) => {
    const { trainer } = setUp(seed);
    return [trainer.step(batch), trainer.step(batch)];
  });
  const [a, b] = [setUp(1).trainer, setUp(2).trainer];
  expect([a, b, a, b].map((trainer) => trainer.step(batch))).toEqual(
    [0, 1].flatMap((at) => alone.map((run) => run[at])),
  );
  const [same, other] = [
    [9, 9],
    [9, 10],
  ].map((seeds) =>
    seeds.map((seed) => {
      const { trainer } = setUp(1);
      manualSeed(seed);
      return trainer.step(batch);
    }),
  );
  expect(same[0]).toBe(same[1]);
  expect(other[0]).not.toBe(other[1]);
});

test("one seed reaches all the Trainers that were made before it", () => {
  const batch = { x: tensor([1, 2, 3, 3, 0, 1, 2, 2, 0], { shape: [3, 3] }) };
  const [first, second] = [1, 2].map((earlier) => {
    const model = new Sequential(new Dropout(), new Linear(3, 1, { bias: false }));
    for (const weight of model.parameters().values()) weight.assign(tensor([[1, 10, 100]]));
    manualSeed(earlier);
    const loss = ({ x }) => model.forward(x).mean();
    const trainers = [0, 0].map((learningRate) => new Trainer({ model, optimizer: new SGD({ learningRate }), loss }));
    return [7, 7].map((seed) => {
      manualSeed(seed);
      return trainers.map((trainer) => trainer.step(batch));
    });
  });
  expect([...first, ...second]).toEqual(Array(4).fill(first[0]));
});

test("a Trainer keeps its seed when a run that was seeded earlier ends", async () => {
  const lossOfLater = async (earlierSeed) => {
    const earlier = setUp();
    const data = earlier.loader();
    manualSeed(earlierSeed);
    const running = earlier.trainer.fit(data);
    const { trainer, loader } = setUp(8);
    const own = loader({ seed: 1 });
    await running;
    return lossesOf(await trainer.fit(own));
  };
  expect(await lossOfLater(1)).toEqual(await lossOfLater(2));
});
