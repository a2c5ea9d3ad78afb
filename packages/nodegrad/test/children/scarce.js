// Under a limit on address space: each way of asking for too much, and then a step that fits.
import { Linear, ones, SGD, Trainer, zeros } from "nodegrad";

const codeOf = async (attempt) => {
  try {
    await attempt();
  } catch ({ code }) {
    return code;
  }
};
const model = new Linear(1, 4099);
model.weight.assign(0);
model.bias.assign(1);
const loss = ({ x }) => model.forward(x).square().mean();
const trainer = new Trainer({ model, loss, optimizer: new SGD({ learningRate: 0.1 }) });
const huge = { x: ones([250_007, 1]) };
const codes = [
  await codeOf(() => zeros([2 ** 30])),
  await codeOf(() => trainer.step(huge)),
  await codeOf(() => trainer.fit([huge], { progress: false })),
  await codeOf(() => zeros([2 ** 22, 1, 1, 1, 1, 1, 1, 1, 1, 1, 1, 1, 1, 1, 1, 1, 1, 1, 1, 1]).toArray()),
];
console.log(JSON.stringify({ codes, loss: trainer.step({ x: ones([2, 1]) }) }));
