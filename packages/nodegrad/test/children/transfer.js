// Takes a buffer away in each way that JavaScript has, while another thread computes the step that uses it.
import { Linear, ones, SGD, Trainer, tensor } from "nodegrad";

const [ROWS, WIDTH] = [1024, 256];
const post = (array) => structuredClone(array, { transfer: [array.buffer] });
const stream = (array) => new ReadableStream({ type: "bytes", start: (controller) => controller.enqueue(array) });

/** A first step always leaves this thread, and the loss is traced just before that. */
async function stepWhile(x, disturb, rows = ROWS) {
  const model = new Linear(WIDTH, rows / 4);
  model.weight.assign(1 / WIDTH);
  model.bias.assign(0);
  const loss = (batch) => {
    setImmediate(() => {
      disturb(model);
      globalThis.gc();
    });
    return model.forward(batch.x).square().mean();
  };
  const trainer = new Trainer({ model, loss, optimizer: new SGD({ learningRate: 1 }) });
  const outcome = await trainer.fit([{ x }], { progress: false }).then(
    () => "finished",
    ({ code }) => code,
  );
  return [outcome, model.bias.max().item() * (rows / 4)];
}

const resizable = new ArrayBuffer(ROWS * WIDTH * 4, { maxByteLength: ROWS * WIDTH * 4 });
const shrinking = tensor(new Float32Array(resizable).fill(1), { shape: [ROWS, WIDTH], copy: false });
const [known, unseen] = [ones([ROWS, WIDTH]), ones([ROWS, WIDTH])];
const elements = known.data();
// Each has a shape of its own, so that no earlier timing keeps it on this thread.
console.log(
  JSON.stringify({
    shrunk: await stepWhile(shrinking, () => resizable.resize(0), 256),
    posted: await stepWhile(known, () => post(elements), 512),
    streamed: await stepWhile(unseen, () => stream(unseen.data()), 1024),
    // Long enough that it cannot be over before this thread has had a turn.
    weight: await stepWhile(ones([16 * ROWS, WIDTH]), ({ weight }) => post(weight.data()), 2048),
  }),
);
